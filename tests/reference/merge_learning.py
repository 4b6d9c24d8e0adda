"""Learning merges as the papers state it: count every pair again before each merge."""

from collections import Counter
from fractions import Fraction
from itertools import pairwise


def learn(words, pieces, most, *, order="frequency", prefix="", least=1, longest=None):
    """`words` are (symbols, count) in the order met. The result is (left, right, count) each."""
    pieces, merges = list(pieces), []

    def product(pair):
        return pair[0] + pair[1].removeprefix(prefix)

    def is_allowed(pair):
        fits = longest is None or len(product(pair).removeprefix(prefix)) <= longest
        return fits and pairs[pair] >= least and product(pair) not in pieces

    def rank(pair):
        if order == "first met":  # `max` keeps the first of equals, and a Counter its order
            return pairs[pair]
        apart = singles[pair[0]] * singles[pair[1]] if order == "likelihood" else 1
        return Fraction(pairs[pair], apart), -pieces.index(pair[0]), -pieces.index(pair[1])

    while len(merges) < most:
        pairs, singles = Counter(), Counter()
        for symbols, count in words:
            for pair in pairwise(symbols):
                pairs[pair] += count
            for symbol in symbols:
                singles[symbol] += count
        best = max(filter(is_allowed, pairs), key=rank, default=None)
        if best is None:
            break
        merges.append((*best, pairs[best]))
        pieces.append(product(best))
        words = [(_joined(symbols, best, product(best)), count) for symbols, count in words]
    return merges


def _joined(symbols, pair, product):
    out, i = [], 0
    while i < len(symbols):
        is_pair = tuple(symbols[i : i + 2]) == pair
        out.append(product if is_pair else symbols[i])
        i += 1 + is_pair
    return out
