import math
from collections import Counter
from itertools import pairwise
from operator import add


def merge(word, rank_of, product=add):
    """Join the adjacent pair with the lowest rank, the leftmost such, until none has a rank."""
    parts = list(word)
    while places := _best_first(parts, rank_of):
        at = places[0]
        parts[at : at + 2] = [product(parts[at], parts[at + 1])]
    return parts


def _best_first(parts, rank_of):
    ranks = [(rank_of(*pair), at) for at, pair in enumerate(pairwise(parts))]
    return [at for _, at in sorted(rank for rank in ranks if rank[0] is not None)]


def dropout_odds(word, rank_of, dropout):
    """The probability of each result, if every step skips each pair with that probability."""
    odds, all_skipped = Counter(), 1.0
    for at in _best_first(word, rank_of):
        joined = [*word[:at], word[at] + word[at + 1], *word[at + 2 :]]
        for parts, chance in dropout_odds(joined, rank_of, dropout).items():
            odds[parts] += all_skipped * (1 - dropout) * chance
        all_skipped *= dropout
    odds[tuple(word)] += all_skipped
    return odds


def _ids(model):
    return {piece: i for i, piece in enumerate(model.pieces)}


def _byte_pieces(text):
    return [f"<0x{byte:02X}>" for byte in text.encode()]


def by_merges(model, word):
    ids = _ids(model)
    if model.whole_words and word in ids:
        return [ids[word]]
    ranks = {pair: rank for rank, pair in enumerate(model.merges)}
    parts = merge(
        _first_pieces(model, word, ids),
        lambda *pair: ranks.get(pair),
        lambda left, right: left + right[len(model.continuing_prefix) :],
    )
    return [ids[part] for part in parts]


def _first_pieces(model, word, ids):
    pieces, waiting = [], []  # an unknown waits, and bytes overtake it
    for at, character in enumerate(word):
        piece = model.continuing_prefix * (at > 0) + character
        piece += model.end_suffix * (at == len(word) - 1)
        if piece in ids:
            pieces += [*waiting, piece]
            waiting = []
        elif model.byte_fallback and all(byte in ids for byte in _byte_pieces(piece)):
            pieces += _byte_pieces(piece)
        elif model.unknown is not None:
            pieces += [] if model.fuse_unknown else waiting
            waiting = [model.pieces[model.unknown]]
    return pieces + waiting


def by_ranks(model, word):
    ids = _ids(model)
    if word in ids:
        return [ids[word]]
    known = [character for character in word if character in ids]
    return [ids[part] for part in merge(known, lambda left, right: ids.get(left + right))]


def by_scores(model, word):
    ids = _ids(model)
    result = []
    for part in _score_parts(model, word):
        if part in ids and ids[part] not in (
            *model.kinds.control,
            *model.kinds.unused,
            model.unknown,
        ):
            result.append(ids[part])
        elif model.byte_fallback:
            result += [ids[byte] for byte in _byte_pieces(part)]
        elif result[-1:] != [model.unknown]:
            result.append(model.unknown)
    return result


def _score_parts(model, word):
    ids, kinds = _ids(model), model.kinds
    frozen = {model.pieces[i] for i in kinds.user_defined}
    reserved = {*kinds.control, model.unknown}
    if model.byte_fallback:
        reserved.update(ids[f"<0x{byte:02X}>"] for byte in range(256))
    halves = {}

    def rank_of(left, right):
        made = ids.get(left + right)
        if made is None or made in reserved or left in frozen or right in frozen:
            return None
        if made in kinds.unused:
            halves[left + right] = left, right
        return -model.scores[made], -math.copysign(1, model.scores[made])

    def split(part):
        return [end for half in halves[part] for end in split(half)] if part in halves else [part]

    symbols = []
    while word:
        symbols.append(max(filter(word.startswith, frozen), key=len, default=word[0]))
        word = word[len(symbols[-1]) :]
    return [end for part in merge(symbols, rank_of) for end in split(part)]


def learn(words, count):
    """Up to `count` merges, each of the pair that is then the most frequent."""
    ranks = {}
    for _ in range(count):
        split = [merge(word, lambda *pair: ranks.get(pair)) for word in words]
        pairs = Counter(pair for parts in split for pair in pairwise(parts))
        if pairs:
            ranks[pairs.most_common(1)[0][0]] = len(ranks)
    return list(ranks)
