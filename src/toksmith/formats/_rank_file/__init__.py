"""tiktoken's rank files, which hold a vocabulary and nothing else.

The split pattern and the special tokens come from the caller, or from knowing the file.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.formats._rank_file.known import check_whole, identify
from toksmith.formats._rank_file.lines import read_pieces
from toksmith.formats._ranked import ranked_spec
from toksmith.spec import MAX_ID, Spec


def read(
    data: bytes,
    file_name: str,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
    encoding: str | None,
) -> Spec:
    lines = data.splitlines()
    known = identify(lines, file_name, encoding)
    pieces = read_pieces(lines)
    if pattern is not None:
        check_text(pattern, "pattern= (--pattern)")
    elif known:
        pattern = known.pattern
    else:
        check_whole(lines)
        raise ArgumentError(
            f"a rank file holds no split pattern, and this one, of {len(pieces):,} ranks, is not "
            "OpenAI's, Llama 3's, Llama 4's or Qwen's. Pass its makers' pattern= (--pattern) "
            "and special_tokens= (--special-token). If it should be one of those, it is cut off "
            "or changed: get a new copy."
        )
    if special_tokens is not None:
        _check_special_tokens(special_tokens, pieces)
    else:
        special_tokens = known.special_tokens() if known else {}

    by_id = sorted(special_tokens.items(), key=lambda item: item[1])
    bos = special_tokens.get(known.bos) if known and known.bos else None
    spec = ranked_spec(pieces, pattern, by_id, bos)
    return replace(spec, normalizers=known.normalizers) if known else spec


def check_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise ArgumentTypeError(f"{what} must be a str, not {type(text).__name__}.")
    if not text:
        raise ArgumentError(f"{what} can't be empty.")
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise ArgumentError(f"{what} can't hold a surrogate, as {text!a} does.")
    return text


def _check_special_tokens(special_tokens: object, pieces: Sequence[str | None]) -> None:
    if not isinstance(special_tokens, Mapping):
        raise ArgumentTypeError(
            "special_tokens= takes a mapping from text to id, such as {'<|end|>': 50256}, "
            f"not {type(special_tokens).__name__}."
        )
    for text, token_id in special_tokens.items():
        check_text(text, "a key of special_tokens=")
        what = f"the id of the special token {text!r}"
        if type(token_id) is not int:
            raise ArgumentTypeError(f"{what} must be an int, not {type(token_id).__name__}.")
        if not 0 <= token_id <= MAX_ID:
            raise ArgumentError(f"{what} must be from 0 to {MAX_ID:,}, not {token_id:,}.")
        if token_id < len(pieces) and pieces[token_id] is not None:
            raise ArgumentError(
                f"{what}, {token_id}, is a rank in the file. Choose one from {len(pieces)} on."
            )
