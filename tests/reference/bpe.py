from collections import Counter
from itertools import pairwise


def merge(word, rank_of):
    """Join the adjacent pair with the lowest rank, the leftmost such, until none has a rank."""
    parts = list(word)
    while True:
        ranks = [(rank_of(*pair), at) for at, pair in enumerate(pairwise(parts))]
        ranks = [(rank, at) for rank, at in ranks if rank is not None]
        if not ranks:
            return parts
        _, at = min(ranks)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]


def by_merges(model, word):
    ids = {piece: i for i, piece in enumerate(model.pieces)}
    if model.whole_words and word in ids:
        return [ids[word]]
    ranks = {pair: rank for rank, pair in enumerate(model.merges)}
    known = [character for character in word if character in ids]
    return [ids[part] for part in merge(known, lambda left, right: ranks.get((left, right)))]


def by_ranks(model, word):
    ids = {piece: i for i, piece in enumerate(model.pieces)}
    if word in ids:
        return [ids[word]]
    return [ids[part] for part in merge(word, lambda left, right: ids.get(left + right))]


def learn(words, count):
    """Up to `count` merges, each of the pair that is then the most frequent."""
    ranks = {}
    for _ in range(count):
        split = [merge(word, lambda *pair: ranks.get(pair)) for word in words]
        pairs = Counter(pair for parts in split for pair in pairwise(parts))
        if pairs:
            ranks[pairs.most_common(1)[0][0]] = len(ranks)
    return list(ranks)
