import random
from itertools import combinations, pairwise, product

from toksmith.spec import _merges as merges

WORDS = ["".join(letters) for size in range(1, 8) for letters in product("ab", repeat=size)]
WORDS += ["a" * size for size in range(8, 25)]


def merged(word, rank):
    """BPE as it is defined: join the best pair, the leftmost such, until none is left."""
    parts = list(word)
    while found := [
        (r, i) for i, pair in enumerate(pairwise(parts)) if (r := rank(pair)) is not None
    ]:
        i = min(found)[1]
        parts[i : i + 2] = [parts[i] + parts[i + 1]]
    return parts


def by_ranks(ranks):
    return [merged(word, lambda pair: ranks.get("".join(pair))) for word in WORDS]


def by_list(pairs):
    places = {pair: place for place, pair in enumerate(pairs)}
    return [merged(word, places.get) for word in WORDS]


def random_pieces(rng):
    return rng.sample(WORDS[2:30], rng.randint(2, 16))


def test_merges_from_ranks_in_any_order_follow_the_rank_rule():
    rng = random.Random(0)
    for _ in range(60):
        ranks = {piece: rank for rank, piece in enumerate(random_pieces(rng))}
        assert by_list(merges.merges_from_ranks(ranks)) == by_ranks(ranks)


def test_ties_that_are_called_safe_change_nothing():
    rng = random.Random(1)
    safe = 0
    for _ in range(200):
        ranks = {piece: rng.randrange(8) for piece in random_pieces(rng)}
        pairs = merges.merges_from_ranks(ranks)
        has_ties = len({ranks["".join(pair)] for pair in pairs}) < len(pairs)
        if has_ties and not merges.unsafe_ties(pairs, ranks):
            assert by_list(pairs) == by_ranks(ranks)
            safe += 1
    assert safe > 0


def test_tied_runs_of_one_character_are_safe_whatever_their_lengths():
    for lengths in combinations(range(3, 10), 3):
        ranks = {"ab": 0, "baa": 2} | {"a" * length: 1 for length in (2, *lengths)}
        pairs = merges.merges_from_ranks(ranks)
        assert merges.unsafe_ties(pairs, ranks) == []
        assert by_list(pairs) == by_ranks(ranks)


def test_tied_merges_that_compete_for_a_character_are_not():
    ranks = {"ab": 0, "ba": 0}
    assert merges.unsafe_ties(merges.merges_from_ranks(ranks), ranks) == ["ab", "ba"]


def test_a_list_is_called_equal_to_ranks_only_if_it_is():
    rng = random.Random(2)
    verdicts = set()
    for _ in range(100):
        pieces = random_pieces(rng)
        ranks = {piece: rank for rank, piece in enumerate(pieces)}
        known = {"a", "b", *pieces}
        splits = [(p[:i], p[i:]) for p in pieces for i in range(1, len(p))]
        pairs = [pair for pair in splits if known.issuperset(pair) and rng.random() < 0.8]
        assert by_list(merges.effective_merges(pairs)) == by_list(pairs)
        equal = not merges.merge_disagreements(
            merges.effective_merges(pairs), merges.merges_from_ranks(ranks)
        )
        assert not equal or by_list(pairs) == by_ranks(ranks)
        verdicts.add(equal)
    assert verdicts == {True, False}


def test_a_long_piece_takes_no_time():
    ranks = {"a" * 2**power: power for power in range(17)}
    assert len(merges.merges_from_ranks(ranks)) == 16
