"""The steps of Unigram training, by listing every substring and every segmentation."""

from collections import Counter, defaultdict
from math import inf, prod


def occurrences(words, longest):
    found = Counter()
    for word, count in words.items():
        for start in range(len(word)):
            for end in range(start + 1, min(start + longest, len(word)) + 1):
                found[word[start:end]] += count
    return found


def seeds(words, longest, least_count):
    """The substrings of two or more characters that are not always followed by the same one."""
    counts = occurrences(words, longest)
    outdone = {text[:-1] for text in counts if counts[text] == counts[text[:-1]]}
    return {t for t, n in counts.items() if len(t) > 1 and n >= least_count and t not in outdone}


def segmentations(word, pieces):
    if not word:
        yield []
    for end in range(1, len(word) + 1):
        if word[:end] in pieces:
            yield from ([word[:end], *rest] for rest in segmentations(word[end:], pieces))


def expected_counts(words, probabilities):
    expected = defaultdict(float)
    for word, count in words.items():
        ways = list(segmentations(word, probabilities))
        weights = [prod(map(probabilities.get, way)) for way in ways]
        share = count / sum(weights)
        for way, weight in zip(ways, weights, strict=True):
            for piece in way:
                expected[piece] += share * weight
    return expected


def alternative(piece, scores):
    ways = (way for way in segmentations(piece, scores) if len(way) > 1)
    return max((sum(map(scores.get, way)) for way in ways), default=-inf)
