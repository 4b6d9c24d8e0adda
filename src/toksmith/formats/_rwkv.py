"""RWKV's vocabulary: lines of an id, a Python literal and the literal's length in bytes.

RWKV's own code evaluates each literal. Here one is matched by a pattern, and nothing is run.
"""

import re
from functools import partial

from toksmith._support import check_id
from toksmith.formats._evidence import full_size
from toksmith.formats._wrong_files import damaged_file
from toksmith.spec import ALPHABET, AddedToken, ByteLevel, Config, LongestMatch, Roles, Spec, spell

_LINE = re.compile(
    r"""(?P<id>[0-9]{1,10}) (?P<bytes>b?)(?P<quote>['"])"""
    r"""(?P<body>(?:(?!(?P=quote))[^\\]|\\[\\'"abfnrtvxuU0-3])++)"""
    r"(?P=quote) (?P<length>[0-9]{1,10})"
)
_END_OF_TEXT = AddedToken("<|endoftext|>", 0, special=True)
_damaged = partial(damaged_file, "RWKV vocabulary")


def read(data: bytes, file_name: str) -> Spec:
    by_id: dict[int, str] = {}
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            token_id, token = _parse(line.strip().decode())
        except ValueError:
            raise _damaged(
                f"line {number}, {line[:60]!r}, is not an id, a string and its length in bytes"
            ) from None
        if check_id(token_id) in by_id:
            raise _damaged(f"line {number} repeats the id {token_id}")
        by_id[token_id] = spell(token)

    distinct = set(by_id.values())
    if len(distinct) < len(by_id):
        raise _damaged("it lists a piece twice")
    if not distinct.issuperset(ALPHABET):
        raise _damaged("not every byte has a line, so some texts have no ids")

    # A file cut at a line end is still valid. Only its name or its start can give that away.
    pieces = tuple(map(by_id.get, range(max(by_id) + 1)))
    full = 65_530 if file_name == "rwkv_vocab_v20230424.txt" else full_size(pieces)
    if len(pieces) < full:
        raise _damaged(f"it has {len(pieces) - 1:,} of the {full - 1:,} pieces that were published")

    has_end = _END_OF_TEXT.id not in by_id
    return Spec(
        added_tokens=(_END_OF_TEXT,) if has_end else (),
        splitters=(ByteLevel(),),
        model=LongestMatch(pieces),
        decoders=(ByteLevel(),),
        config=Config(Roles(eos=_END_OF_TEXT.id if has_end else None)),
    )


def _parse(line: str) -> tuple[int, bytes]:
    found = _LINE.fullmatch(line)
    if found is None:
        raise ValueError(line)
    text = found["body"].encode("latin-1", "backslashreplace").decode("unicode_escape")
    token = text.encode("latin-1" if found["bytes"] else "utf-8")
    if len(token) != int(found["length"]):
        raise ValueError(line)
    return int(found["id"]), token
