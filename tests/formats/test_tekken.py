import base64
import json
import random

import pytest
import tiktoken
from samples import SCANNED, random_text

import toksmith
from toksmith import formats
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import Roles

[PATTERN] = SCANNED["tekken"]
TOKENS = [*(bytes([byte]) for byte in range(256)), b"aa", b" a", b"  ", b"\xc3\xa9", b"ll"]
SPECIALS = [{"rank": i, "token_str": s, "is_control": True} for i, s in enumerate(["<s>", "[A]"])]


def tekken(tokens=TOKENS, special_tokens=None, **config):
    """A file with 30 special tokens, whose last piece is not in use."""
    file = {
        "config": {
            "pattern": PATTERN,
            "num_vocab_tokens": len(TOKENS),
            "default_vocab_size": 30 + len(TOKENS) - 1,
            "default_num_special_tokens": 30,
            "version": "v3",
            **config,
        },
        "vocab": [
            {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
            for rank, token in enumerate(tokens)
        ],
    }
    if special_tokens:
        file["special_tokens"] = special_tokens
    return json.dumps(file, sort_keys=True).encode()


def load(data):
    return toksmith.Tokenizer(formats.read(data, name="any.name"))


def test_ids_are_tiktokens_after_the_special_tokens():
    ranks = {token: rank for rank, token in enumerate(TOKENS[:-1])}
    reference = tiktoken.Encoding("", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})
    tok, rng = load(tekken()), random.Random(0)
    assert tok.vocab_size == 30 + len(ranks)
    for _ in range(100):
        text = random_text(rng)
        ids = [rank + 30 for rank in reference.encode(text)]
        assert tok.encode(text) == [1, *ids]
        assert tok.decode(ids) == text


def test_an_early_file_has_the_built_in_special_tokens():
    tok = load(tekken())
    texts = [tok.id_to_token(i) for i in (3, 11, 19, 20, 29)]
    assert texts == ["[INST]", "<pad>", "[TOOL_CONTENT]", "<SPECIAL_20>", "<SPECIAL_29>"]
    assert tok.spec.config.roles == Roles(bos=1, eos=2, pad=11, unk=0)


def test_listed_special_tokens_are_text_unless_allowed():
    tok = load(tekken(special_tokens=SPECIALS, version="v13"))
    assert tok.encode("[A]<SPECIAL_2>", parse_special=True) == [0, 1, 2]
    assert tok.encode("[A]", add_special=False) == [30 + byte for byte in b"[A]"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tekken()[:-100], "truncated"),
        (tekken(pattern=None), r"config\.pattern"),
        (tekken(version="v11"), "must list its special_tokens"),
        (tekken(special_tokens=SPECIALS * 2), "one each"),
        (tekken(special_tokens=SPECIALS[1:]), "one each"),
        (tekken(TOKENS[:-2]), "asks for 260 pieces, and it lists 259"),
        (tekken(TOKENS[::-1]), "not the bytes"),
        (tekken([*TOKENS[:257], *TOKENS[256:]]), "a piece twice"),
        (tekken().replace(b'"rank": 7,', b'"rank": 8,'), "place 7 has the rank 8"),
        (tekken().replace(b"AA==", b"A!=="), "base64"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_says_what_is_wrong(data, cause):
    with pytest.raises(FormatError, match=f"^any.name: this tekken.json .*{cause}"):
        load(data)


def test_a_huge_number_of_special_tokens_is_refused_at_once():
    with pytest.raises(UnsupportedError, match="supports ids up to"):
        load(tekken(default_num_special_tokens=10**12))
