"""What a tokenizer's files may ask for. docs/loading.md has the same table.

They are anyone's files, so each limit stops a small one from taking much time or memory. All are
far above any real tokenizer.
"""

from toksmith.errors import UnsupportedError

# Files, in bytes
LARGEST_FILE = 512 << 20
LARGEST_SIDECARS = 64 << 20
"""In all. These and SentencePiece's files can take thirty times their size once parsed."""
LARGEST_SENTENCEPIECE = 64 << 20
LARGEST_GGUF_METADATA = 256 << 20

# Their structure
DEEPEST_STEPS = 32
DEEPEST_GGUF_ARRAYS = 8
MOST_GGUF_KEYS = 65_536
MOST_GGUF_VALUES = 8_000_000

# The vocabulary
MAX_ID = 2_000_000
"""The largest id that a tokenizer may have. The kernel packs three ids into 64 bits."""
MOST_MERGES = MAX_ID
MOST_UNLISTED_TOKENS = 65_536
"""Those that a file only counts, as T5's sentinels are."""
LONGEST_TOKEN = 1024
"""An added token's bytes, which bound the work at each place and what a safe cut must look at."""
MOST_ADDED_BY_NORMALIZING = 2_000_000
"""In bytes, to all the added tokens together. Each byte can become a node of a trie."""
LONGEST_PIECE = 2048
"""In bytes, for a piece that is searched for: that can take this many steps from each place."""
LONG_PIECE, MOST_LONG_SIZES = 128, 600
"""In characters, for BPE that joins any pair: each piece is tried cut at every other's size."""

# Steps
MOST_STEPS = 100
MOST_SLOTS = 10_000
LONGEST_INSERTION = 1024
"""In bytes: what a step puts in a text at one place."""
MOST_GROWTH, MOST_GROWTH_IN_DECODING = 10_000, 1_000
"""How many times as long a row of steps could make a text."""
LONGEST_PADDING = 1 << 24

# Patterns
LONGEST_PATTERN = 10_000
DEEPEST_PATTERN = 20
"""Of groups and brackets, one inside another."""
MOST_REPEATS = 1_000
"""The largest number in `{n,m}`."""
MOST_RANGES = 50_000
"""Of characters, with repeats unrolled. `\\p{L}` has 677, and GPT-4o's pattern 11,000."""
FULL_PATTERNS = 4
"""All of a tokenizer's patterns may come to this many of the longest, and of the largest."""
SPARE_SECONDS, SECONDS_PER_CHARACTER = 1.0, 50e-6
"""Matching may take both, in processor time. Ordinary patterns need about 1 µs a character."""


def check_limit(count: int, limit: int, what: str) -> int:
    """`count`, unless it is above the limit. `what` is a plural, such as "merges"."""
    if count > limit:
        raise UnsupportedError(
            f"{count:,} {what} are above the limit of {limit:,}. Make the tokenizer smaller. "
            "If it came from a file and is not that large, the file is damaged: get a new copy."
        )
    return count


def check_id(token_id: int) -> int:
    """Every reader calls this before it allocates a table of ids, or makes an id a dict's key.

    Huge numbers can be chosen to share one hash, and a dict of them takes quadratic time.
    """
    if token_id > MAX_ID:
        raise UnsupportedError(
            f"the id {token_id:,} is above the limit: toksmith supports ids up to {MAX_ID:,}. "
            "If the vocabulary is not that large, the file is damaged: get a new copy."
        )
    return token_id
