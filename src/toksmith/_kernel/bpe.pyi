from array import array

def bpe_tables(
    pieces: list[bytes | None], merges: array[int] | None, whole_words: bool, /
) -> dict[str, bytes]:
    """`merges` holds two ids a merge. Without it, a pair ranks as the id of what it makes."""

def listed_merge_tables(
    pieces: list[bytes | None], merges: array[int], prefix_size: int, /
) -> dict[str, bytes]:
    """For BPE over characters. A merge's right piece loses its first `prefix_size` bytes."""

def ranked_merge_tables(
    pieces: list[bytes | None], ranks: array[int], kept: list[bytes | None], /
) -> dict[str, bytes]:
    """The same, where any two pieces that spell a third merge with that one's rank.

    `kept` has, by id, the pieces that a word can get with no merge. No seam lies inside one.
    """
