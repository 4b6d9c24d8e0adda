"""What a tokenizer's files may ask for. docs/loading.md has the same table.

They are anyone's files, so each limit stops a small one from taking much time or memory. All are
far above any real tokenizer.
"""

from toksmith.errors import UnsupportedError

# Files, in bytes
LARGEST_FILE = 512 << 20
LARGEST_SIDECARS = 64 << 20
"""For all the files beside a tokenizer's own, together. These and SentencePiece's files can take
thirty times their size once parsed."""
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
"""The most tokens that a file may give only the number of, as T5's does for its sentinels."""
LONGEST_TOKEN = 1024
"""The most bytes in an added token. This bounds the work at each place, and around a safe cut."""
MOST_ADDED_BY_NORMALIZING = 2_000_000
"""The most bytes that normalizing may add to all the added tokens. Each can be a trie's node."""
LONGEST_PIECE = 2048
"""The most bytes in a piece that is searched for, which can take as many steps from each place."""
LONG_PIECE, MOST_LONG_SIZES = 128, 600
"""The characters that make a piece long, and how many sizes long pieces may have. BPE that joins
any pair tries cutting each piece at the size of every other."""

# Steps
MOST_STEPS = 100
MOST_SLOTS = 10_000
LONGEST_INSERTION = 1024
"""The most bytes that a step may put in a text at one place."""
MOST_GROWTH, MOST_GROWTH_IN_DECODING = 10_000, 1_000
"""How many times as long a sequence of steps could make a text."""
LONGEST_PADDING = 1 << 24

# Patterns
LONGEST_PATTERN = 10_000
"""The most characters in a pattern, both as it stands and with its repeats written out."""
DEEPEST_PATTERN = 20
"""How deep groups and brackets may be nested."""
MOST_REPEATS = 1_000
"""The largest number in `{n,m}`."""
MOST_RANGES = 50_000
"""The most ranges of characters in a pattern's classes. `\\p{L}` has 677, and GPT-4o's 11,000."""
MOST_KINDS = 256
"""The most kinds of character that the patterns may tell apart. GPT-4o's has 20."""
MOST_STATES, MOST_AUTOMATON_STEPS = 4_000, 1_500_000
"""The most states in a pattern's automaton, and the most steps that building it may take."""
MOST_WAYS = 1_000_000
"""A pattern whose automaton is too large is searched for if it can fail in so many ways at most."""
FULL_PATTERNS = 4
"""All of a tokenizer's patterns may come to this many of the longest, and of the largest."""
STEPS_PER_CHARACTER = 1_000
"""How far a pattern that has no automaton may backtrack, on average over a text."""


def check_limit(count: int, limit: int, what: str) -> int:
    """Return `count`, or raise if it is above the limit. `what` is a plural, such as "merges"."""
    if count > limit:
        raise UnsupportedError(
            f"{count:,} {what} are above the limit of {limit:,}. Make the tokenizer smaller. "
            "If it came from a file and is not that large, the file is damaged: get a new copy."
        )
    return count


def check_id(token_id: int) -> int:
    """Return an id, or raise if it is above `MAX_ID`.

    Every reader calls this before it allocates a table of ids, or makes an id a dict's key. Huge
    numbers can be chosen to share one hash, and a dict of them takes quadratic time.
    """
    if token_id > MAX_ID:
        raise UnsupportedError(
            f"the id {token_id:,} is above the limit: toksmith supports ids up to {MAX_ID:,}. "
            "If the vocabulary is not that large, the file is damaged: get a new copy."
        )
    return token_id
