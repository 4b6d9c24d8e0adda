"""Small random BPE vocabularies, and words that try them."""

from reference import bpe

BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))


def random_word(rng, longest, letters="abc"):
    runs = (rng.choice(letters) * rng.choice([1, 1, 1, 2, 3, 40]) for _ in range(longest))
    return "".join(runs)[: rng.randint(1, longest)]


def random_merges(rng, letters="abc"):
    """Learned merges, then often disordered, doubled or thinned, as no trainer would leave them."""
    merges = bpe.learn([random_word(rng, 50, letters) for _ in range(6)], 30)
    pieces = list(dict.fromkeys([*letters, *map("".join, merges)]))
    if rng.random() < 0.7:
        merges += [(a, b) for a in pieces for b in pieces if a + b in pieces and rng.random() < 0.5]
        rng.shuffle(merges)
        del merges[: rng.randint(0, 3)]
    rng.shuffle(pieces)
    return tuple(pieces), tuple(merges)


def words_for(rng, pieces, letters="abc"):
    return [*pieces, *(random_word(rng, size, letters) for size in [9, 17, 33, 70, 300] * 3)]
