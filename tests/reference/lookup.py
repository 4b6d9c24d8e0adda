"""The models that look pieces up. None of these knows of byte fallback or kinds of pieces."""

from itertools import groupby


def longest(ids, text, prefix=""):
    """The longest start of the text that is a piece when put after the prefix, or None."""
    starts = (text[:end] for end in range(len(text), 0, -1))
    return next((start for start in starts if prefix + start in ids), None)


def longest_match(model, word):
    ids = {piece: i for i, piece in enumerate(model.pieces)}
    result = []
    while word:
        part = longest(ids, word) or word[0]
        result.append(ids.get(part, model.unknown))
        word = word[len(part) :]
    return result


def word_piece(model, word):
    ids = {piece: i for i, piece in enumerate(model.pieces)}
    if len(word) > model.max_characters:
        return [model.unknown]
    result = []
    while word:
        prefix = model.continuing_prefix if result else ""
        if (part := longest(ids, word, prefix)) is None:
            return [model.unknown]
        result.append(ids[prefix + part])
        word = word[len(part) :]
    return result


def segmentations(model, word):
    """The ids and the score of every way in which a Unigram model can segment a word."""
    ids = {piece: i for i, piece in enumerate(model.pieces)}

    def paths(rest):
        if not rest:
            yield []
        for part in (rest[:end] for end in range(1, len(rest) + 1)):
            if part in ids or (len(part) == 1 and model.unknown is not None):
                yield from ([part, *others] for others in paths(rest[len(part) :]))

    def fused_ids(path):
        """A run of unknown characters is looked up once more as a whole, as in tokenizers."""
        runs = groupby(path, ids.__contains__)
        parts = (part for known, run in runs for part in (run if known else ["".join(run)]))
        return [ids.get(part, model.unknown) for part in parts]

    def score(part):
        return model.scores[ids[part]] if part in ids else min(model.scores) - 10

    return [(fused_ids(path), sum(map(score, path))) for path in paths(word)]
