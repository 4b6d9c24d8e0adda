"""What a vocabulary's pieces show about the files that they came from.

Training only makes pieces that text can reach. So pieces that nothing can reach show that a file
is cut off, or that a step which the files leave out has been guessed wrongly.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, takewhile

from toksmith.errors import ArgumentError, FormatError
from toksmith.formats._wrong_files import check_text
from toksmith.spec import MergeBPE, Pattern, Split, in_kernel, unspell_each

MANY = 100
"""More pieces than people add to a vocabulary, or take out of its merges, by hand."""

_BRACKETED = re.compile(r"<.*\w.*>|\[.*\w.*\]")
_LONGEST_MERGED = 1024

_FULL_SIZES = {
    "c2ed366dabed2022": 30_522,  # bert-base-uncased
    "011f23424154e208": 28_996,  # bert-base-cased
    "a58e9ef5db5632b4": 21_128,  # bert-base-chinese
    "882c1b36886f8a15": 119_547,  # bert-base-multilingual-cased
    "8a612ee016d75258": 105_879,  # bert-base-multilingual-uncased
    "50669ff19fb71203": 30_527,  # MPNet
    "80a33ddaba61c355": 65_530,  # RWKV's of 2023-04-24
}


def full_size(pieces: Sequence[str | None]) -> int:
    """Return how many ids the published vocabulary that starts so has, or 0 for an unknown one.

    It is known by its pieces from 2,000 on, since people rename BERT's spare ones before those.
    """
    sample = "\n".join(filter(None, pieces[2000:2100]))
    return _FULL_SIZES.get(hashlib.sha256(sample.encode()).hexdigest()[:16], 0)


def merged(model: MergeBPE) -> list[str]:
    """List the piece that each merge makes."""
    return list(map("".join, model.merges))


def lost_merges(
    pieces: Sequence[str | None], made: Sequence[str], added: Collection[str]
) -> list[str]:
    """Find the pieces whose merges have been cut off the end of the list."""
    known = set(pieces)

    def is_plain(piece: str) -> bool:
        return " " not in piece and piece not in added and not _BRACKETED.fullmatch(piece)

    def is_pair(piece: str) -> bool:
        cuts = range(1, len(piece)) if len(piece) <= _LONGEST_MERGED else ()
        return any(piece[:cut] in known and piece[cut:] in known for cut in cuts)

    unmade = [p for p in known.difference(made) if p and len(p) > 1 and is_plain(p)]
    lost = list(filter(is_pair, unmade))
    if not lost or not known.issuperset(made):  # the engine names a merge that makes no piece
        return []
    ids = {piece: i for i, piece in enumerate(pieces)}
    lost.sort(key=ids.__getitem__)
    order = [ids[piece] for piece in dict.fromkeys(made)]
    if not order:  # a list of whole words needs no merges, and many of those are not pairs
        return lost if 10 * len(lost) >= 9 * len(unmade) else []
    last = max(order)
    among = sum(ids[piece] < last for piece in lost)
    # RoBERTa numbers its pieces by frequency. The last line may be a cut one, so it is left out.
    is_in_order = order[:-1] == sorted(order[:-1])
    if among > (MANY if is_in_order else 0):
        return lost
    # Words that were added by hand can follow the merged ones too, but not all of them are pairs.
    after = list(islice(takewhile(is_plain, filter(None, pieces[last + 1 :])), MANY))
    return lost if after and all(map(is_pair, after)) else []


def check_merges(model: MergeBPE, added: Collection[str]) -> None:
    """Refuse a well-formed file that was made from a small part of a list of merges.

    Such a file is not cut off itself, so fewer missing merges are taken to be its maker's choice.
    """
    size = len(model.pieces)
    most = max(size // 4, 10 * MANY)
    for stride in (32 * MANY, MANY) if len(model.merges) >= size - most else ():
        made = in_kernel(model.pieces).ids_of(map("".join, model.merges[::stride]))
        if made and made[-1] >= size - most:
            return
    if len(lost := lost_merges(model.pieces, merged(model), added)) > most:
        raise FormatError(
            f"its list of merges is cut off: no merge makes {some(lost)}. Get a new copy. If you "
            "dropped the merges on purpose, drop those pieces from the vocabulary too."
        )


def cut_by(splits: Iterable[Split], made: Iterable[str]) -> list[str]:
    """Find the texts of a byte-level model's merged pieces that one of these steps cuts."""
    from toksmith._engine import cutter_for

    # Most pieces are ASCII letters after a space, which none of the guessed patterns cuts.
    others = [p for p in made if not ((word := p.removeprefix("Ġ")).isascii() and word.isalpha())]
    texts = [data.decode(errors="replace") for data in unspell_each(others) if data]
    cutters = [cutter_for(split) for split in splits]
    return [
        text
        for text in texts
        if "\ufffd" not in text and not all(cutter.may_hold(text) for cutter in cutters)
    ]


def wrong_split(split: str, pieces: Sequence[str], other_way: str) -> ArgumentError:
    return ArgumentError(
        f"it holds no split pattern, and {split} is not the one, since that would cut "
        f"{some(pieces)}. Pass its makers' pattern= (--pattern), or {other_way}."
    )


def given_split(pattern: object) -> Split:
    """Make the splitter for a caller's `pattern=`. The text between its matches is kept."""
    return Split(Pattern(check_text(pattern, "pattern= (--pattern)"), "tiktoken"))


def words_among(pieces: Iterable[str | None]) -> list[str]:
    """Keep the pieces that stand for text, which "[CLS]", "[unused1]" and "<s>" don't."""
    return [p for p in pieces if p and not (p[0] in "<[" and _BRACKETED.fullmatch(p))]


def capitalized(words: Sequence[str]) -> list[str]:
    """Return the pieces with capitals, if they are too many to come from lower-cased text."""
    found = [word for word in words if word != word.lower()]
    if len(found) < 2:
        return []
    return found if 20 * len(found) >= sum(word != word.swapcase() for word in words) else []


def accented(words: Sequence[str]) -> list[str]:
    """Return the pieces that have accents, if they are more than a few added by hand."""
    found = [
        word
        for word in words
        if not word.isascii()
        and (
            not unicodedata.is_normalized("NFD", word)
            or "Mn" in map(unicodedata.category, word.lstrip("#")[:1])
        )
    ]
    letters = sum(len(word) == 1 for word in found)
    return found if letters >= 5 or len(found) >= max(2, len(words) // 100) else []


def some(pieces: Sequence[str]) -> str:
    """Count the pieces and give examples, for a message."""
    examples = " and ".join(repr(piece[:40]) for piece in dict.fromkeys([pieces[0], pieces[-1]]))
    return f"{len(pieces):,} of its pieces, such as {examples}"
