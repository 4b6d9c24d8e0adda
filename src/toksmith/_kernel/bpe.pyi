from array import array

def bpe_tables(
    pieces: list[bytes | None], merges: array[int] | None, whole_words: bool, /
) -> dict[str, bytes]:
    """`merges` holds two ids a merge. Without it, a pair ranks as the id of what it makes."""
