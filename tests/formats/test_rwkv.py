import ast
import json
import random

import pytest
from samples import random_text

import toksmith
from toksmith import formats
from toksmith.errors import FormatError, ToksmithError, UnsupportedError
from toksmith.spec import Fuse, LongestMatch, Spec

TOKENS = [
    *map(chr, range(128)),
    *(bytes([byte]) for byte in range(128, 256)),
    *("aa", "aaaa", " a", "'s", "'\"", "\\n", "\r\n", "' 1", "é", "\xa0", "\u200b", "\U000e0100"),
    *("中", b"\xe4\xb8", b"\xad ", "\u2028", "\\é"),
]


def as_bytes(token):
    return token.encode() if isinstance(token, str) else token


LINES = "".join(f"{i} {t!r} {len(as_bytes(t))}\r\n" for i, t in enumerate(TOKENS, 1))


def load(lines, name="any.name"):
    return toksmith.Tokenizer(formats.read(lines.encode(), name=name))


def greedy(ids, data):
    longest, start = max(map(len, ids)), 0
    while start < len(data):
        prefixes = (data[start : start + size] for size in range(longest, 0, -1))
        piece = next(prefix for prefix in prefixes if prefix in ids)
        yield ids[piece]
        start += len(piece)


def test_each_literal_means_what_it_does_in_python():
    tok = load(LINES)
    for i, token in enumerate(TOKENS, 1):
        assert tok.decode_bytes([i]) == as_bytes(token)


def test_the_longest_piece_is_taken_even_across_characters():
    tok, rng = load(LINES), random.Random(0)
    ids = {as_bytes(token): i for i, token in enumerate(TOKENS, 1)}
    for _ in range(100):
        text = random_text(rng)
        assert tok.encode(text) == list(greedy(ids, text.encode()))
        assert tok.decode(tok.encode(text)) == text


def test_id_0_is_the_end_of_text():
    tok = load(LINES)
    assert tok.spec.config.roles.eos == 0
    assert tok.encode("<|endoftext|>", parse_special=True) == [0]
    assert 0 not in tok.encode("<|endoftext|>")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("900 'x' + 'y' 2", "is not an id"),
        ("900 chr(120) * 2 2", "is not an id"),
        ("900 f'{10}' 2", "is not an id"),
        ("900 'xy' 3", "its length in bytes"),
        ("900 'xy", "is not an id"),
        (r"900 '\xZZ' 1", "is not an id"),
        (r"900 '\ud800' 3", "is not an id"),
        ("1 'xy' 2", "repeats the id 1"),
        ("900 b'aa' 2", "a piece twice"),
    ],
)
def test_a_line_that_is_not_a_plain_literal_is_refused(line, cause):
    with pytest.raises(FormatError, match=f"^any.name: this RWKV .*{cause}"):
        load(LINES + line)


def test_a_file_cut_at_a_line_end_is_noticed_where_it_can_be():
    with pytest.raises(FormatError, match="not every byte"):
        load("\n".join(LINES.split("\n")[:200]))
    with pytest.raises(FormatError, match="of the 65,529 pieces"):
        load(LINES, name="some/rwkv_vocab_v20230424.txt")


def test_a_huge_id_is_refused_at_once():
    with pytest.raises(UnsupportedError, match="supports ids up to"):
        load(LINES + "9999999999 'xy' 2")


def test_a_plain_list_of_pieces_makes_a_greedy_tokenizer():
    pieces = ["a", "b", " ", "ab", "abb", "b a", "é"]
    tok = toksmith.Tokenizer(Spec(model=LongestMatch(pieces), decoders=(Fuse(),)))
    assert tok.encode("abbb aab é") == [4, 5, 3, 2, 6]
    assert tok.decode([4, 5, 3, 2, 6]) == "abbb aab é"
    with pytest.raises(ToksmithError, match=r"U\+0063"):
        tok.encode("abc")


def test_a_greedy_tokenizer_can_have_an_unknown_piece():
    tok = toksmith.Tokenizer(Spec(model=LongestMatch(["?", "a"], unknown=0), decoders=(Fuse(),)))
    assert tok.encode("aé中a") == [1, 0, 0, 1]


@pytest.mark.shared
def test_the_published_vocabulary_gives_the_plain_rules_ids(shared):
    path = shared / "vocab/rwkv/rwkv_vocab_v20230424.txt"
    rows = (line.split(" ", 1) for line in path.read_text("utf-8").split("\n") if line)
    ids = {as_bytes(ast.literal_eval(rest.rsplit(" ", 1)[0])): int(i) for i, rest in rows}
    tok = toksmith.load(path)
    assert tok.token_bytes()[1:] == list(ids)
    for text in json.loads((shared / "hard_texts.json").read_bytes()):
        assert tok.encode(text) == list(greedy(ids, text.encode()))
