import copy
import os
import pickle
import random
import subprocess
import sys

import msgspec
import numpy as np
import pytest
import tokenizers
from samples import FRAGMENTS, random_text

import toksmith
from toksmith._core import inner
from toksmith._loading import resolve
from toksmith.spec import AddedToken

HINDI = "प्रौद्योगिकी ने हमारे जीवन को पूरी तरह बदल दिया है।"


@pytest.fixture(scope="module")
def roberta():
    return toksmith.load("FacebookAI/roberta-base")


def test_gpt2_gives_its_known_ids(gpt2):
    assert gpt2.encode("The capital is") == [464, 3139, 318]
    assert gpt2.encode("The capital is ") == [464, 3139, 318, 220]
    assert gpt2.tokenize("1234567").pieces == ["123", "45", "67"]
    assert gpt2.count(HINDI) == 82


@pytest.mark.parametrize(
    "name", ["gpt2", "FacebookAI/roberta-base", "HuggingFaceTB/SmolLM2-135M-Instruct"]
)
def test_every_call_gives_the_references_ids(name, backend):
    tok, reference = toksmith.load(name), tokenizers.Tokenizer.from_file(str(resolve(name).path))
    rng = random.Random(name)
    fragments = [*FRAGMENTS, *list(tok.special_tokens)[:5], " the", " unglamorous", "\x04"]
    texts = [random_text(rng, fragments) for _ in range(200)]
    expected = [encoding.ids for encoding in reference.encode_batch(texts)]
    assert tok.encode_batch(texts, parse_special=True).tolist() == expected
    for text, ids in zip(texts, expected, strict=True):
        assert tok.encode(text, parse_special=True) == ids
        assert tok.encode(text.encode(), parse_special=True) == ids
        assert tok.encode_array(text, parse_special=True).tolist() == ids
        assert tok.tokenize(text, parse_special=True).ids == ids
        assert tok.count(text, parse_special=True) == len(ids)
        assert tok.decode(ids) == reference.decode(ids, skip_special_tokens=False)


def test_add_special_wraps_even_an_empty_text(roberta):
    assert roberta.encode("") == [0, 2]
    assert roberta.encode_batch(["", "a"]).tolist() == [[0, 2], [0, 102, 2]]
    assert roberta.encode("a", add_special=False) == [102]


def test_text_names_only_the_special_tokens_that_are_allowed(roberta):
    def named(parse_special):
        ids = roberta.encode("<s>a</s>", add_special=False, parse_special=parse_special)
        assert roberta.decode(ids) == "<s>a</s>"
        return [i for i in ids if i in roberta.special_tokens.values()]

    assert named(False) == named(set()) == []
    assert named({"</s>"}) == named(["</s>", "<pad>"]) == [2]
    assert named(True) == [0, 2]


def test_surrogates_are_joined_or_replaced_in_every_call(gpt2):
    text, clean = "a\ud800b\ud83d\ude00\udc00", "a\ufffdb\U0001f600\ufffd"
    ids = gpt2.encode(clean)
    assert (
        gpt2.encode(text) == gpt2.encode_batch([text]).tolist()[0] == gpt2.tokenize(text).ids == ids
    )
    assert gpt2.tokenize(text).offsets[-2:] == [(3, 5), (5, 6)]


def test_any_bytes_round_trip(gpt2):
    data = random.Random(0).randbytes(300_000)
    assert gpt2.decode_bytes(gpt2.encode(data)) == data
    assert toksmith.load("bytes").encode(data) == list(data)


@pytest.mark.parametrize("unit", ["a", " ", "7", "的一是不了", "\n ", "!"])
def test_a_megabyte_with_no_break_encodes_as_the_reference_does(gpt2, unit):
    reference = tokenizers.Tokenizer.from_file(str(resolve("gpt2").path))
    assert gpt2.encode(unit * 3000) == reference.encode(unit * 3000).ids
    text = unit * (1_000_000 // len(unit.encode()))
    assert gpt2.decode(gpt2.encode_array(text)) == text


def test_a_stream_cut_into_parts_keeps_its_ids(gpt2):
    rng = random.Random(0)
    text = "".join(random_text(rng) for _ in range(500))
    parts = list(inner(gpt2).parts(text[at : at + 1000] for at in range(0, len(text), 1000)))
    assert len(parts) > len(text) // 2000
    assert gpt2.encode_batch(parts).ids.tolist() == gpt2.encode(text)


@pytest.mark.parametrize(
    "convert",
    [list, tuple, iter, np.uint32, np.uint16, np.int64, lambda ids: list(np.int32(ids)),
     lambda ids: np.uint32(ids).repeat(2)[::2]],
)  # fmt: skip
def test_ids_decode_from_any_container(gpt2, convert):
    assert gpt2.decode(convert([464, 3139, 318])) == "The capital is"


def test_decoding_can_skip_special_tokens(roberta):
    batch = roberta.encode_batch(["a b", ""])
    assert roberta.decode_batch(batch) == ["<s>a b</s>", "<s></s>"]
    assert roberta.decode_batch(batch, skip_special=True) == ["a b", ""]


def test_half_a_character_follows_the_errors_argument(gpt2):
    half = gpt2.encode("😀")[:1]
    assert (gpt2.decode(half), gpt2.decode(half, errors="ignore")) == ("\ufffd", "")
    with pytest.raises(UnicodeDecodeError, match="decode_bytes") as caught:
        gpt2.decode(half, errors="strict")
    assert isinstance(caught.value, toksmith.ToksmithError)


def test_an_added_token_decodes_to_its_own_text(gpt2):
    added = (*gpt2.spec.added_tokens, AddedToken("mañana", 50257))
    tok = toksmith.Tokenizer(msgspec.structs.replace(gpt2.spec, added_tokens=added))
    assert tok.encode("mañana") == [50257]
    assert tok.decode([50257]) == "mañana"


def test_bytes_find_the_token_that_has_them_in_a_vocabulary_that_is_not_byte_level():
    steps = toksmith.spec
    model = steps.MergeBPE(("A", "é", "▁a", "<0x41>", "<0xE9>"), byte_fallback=True)
    decoders = (steps.Replace(steps.Pattern("▁", "literal"), " "), steps.ByteFallback())
    tok = toksmith.Tokenizer(steps.Spec(model=model, decoders=decoders))
    tokens = [b"A", "é".encode(), b" a", b"\xe9", b"b"]
    assert [tok.token_to_id(token) for token in tokens] == [0, 1, 2, 4, None]


def test_the_vocabulary_can_be_looked_up_both_ways(gpt2):
    assert gpt2.vocab_size == len(gpt2.token_bytes()) == 50257
    assert gpt2.special_tokens == {"<|endoftext|>": 50256}
    assert gpt2.token_to_id("Ġcapital") == gpt2.token_to_id(b" capital") == 3139
    assert gpt2.token_to_id("no such token") is None
    assert gpt2.token_bytes()[3139] == b" capital"
    assert [gpt2.token_to_id(gpt2.id_to_token(i)) for i in range(50257)] == list(range(50257))


@pytest.mark.parametrize(
    ("call", "builtin", "message"),
    [
        (lambda t: t.decode([64, 9999999, 64]), KeyError, "id 9999999 at position 1"),
        (lambda t: t.decode([-1]), ValueError, "id -1 at position 0"),
        (lambda t: t.decode([2**32 + 64]), ValueError, "id 4294967360 at position 0"),
        (lambda t: t.decode([10**30]), ValueError, "ids are 0 to 50256"),
        (lambda t: t.decode(np.array([64, -100])), ValueError, "id -100 at position 1"),
        (lambda t: t.decode(np.uint32([50257])), ValueError, "id 50257 at position 0"),
        (lambda t: t.decode_batch([[1], [50257]]), KeyError, "row 1: id 50257"),
        (lambda t: t.decode([1.0]), TypeError, r"ids\[0\] must be an int, not float"),
        (lambda t: t.decode([[1]]), TypeError, "decode_batch"),
        (lambda t: t.decode(np.zeros((2, 2), np.uint32)), TypeError, "decode_batch"),
        (lambda t: t.decode(64), TypeError, "put a single id in a list"),
        (lambda t: t.decode("text"), TypeError, "not str"),
        (lambda t: t.decode(None), TypeError, "not NoneType"),
        (lambda t: t.decode([64], errors="loud"), ValueError, "'loud'"),
        (lambda t: t.decode([64], errors="xmlcharrefreplace"), ValueError, "a handler"),
        (lambda t: t.decode([np.array([1, 2])]), TypeError, "decode_batch"),
        (lambda t: t.id_to_token(np.array([1, 2])), TypeError, "not ndarray"),
        (lambda t: t.encode_batch(["a"])[np.array([0, 0])], TypeError, "not ndarray"),
        (lambda t: t.decode_batch(3), TypeError, "not int"),
        (lambda t: t.encode(None), TypeError, "str or bytes, not NoneType"),
        (lambda t: t.encode(["a"]), TypeError, "encode_batch"),
        (lambda t: t.tokenize(1), TypeError, "not int"),
        (lambda t: t.encode_batch("text"), TypeError, "put a single text in a list"),
        (lambda t: t.count_batch(["a", 1.5]), TypeError, r"texts\[1\] must be str or bytes"),
        (lambda t: t.encode_batch(["a"], threads=0), ValueError, "at least 1"),
        (lambda t: t.count("a", threads="2"), TypeError, "threads must be an int"),
        (lambda t: t.encode("a", parse_special="all"), TypeError, "True, False or a set"),
        (lambda t: t.encode("a", parse_special={"<s>"}), ValueError, "'<s>'"),
        (lambda t: t.id_to_token(50257), KeyError, "0 to 50256"),
        (lambda t: t.id_to_token(-1), KeyError, "the id -1"),
        (lambda t: t.id_to_token("1"), TypeError, "not str"),
        (lambda t: t.token_to_id(1), TypeError, "not int"),
        (lambda t: toksmith.Tokenizer("gpt2"), TypeError, "toksmith.load"),
    ],
)
def test_a_wrong_argument_gets_an_error_that_names_it(gpt2, call, builtin, message):
    with pytest.raises(builtin, match=message) as caught:
        call(gpt2)
    assert isinstance(caught.value, toksmith.ToksmithError)


def test_a_pickle_works_with_or_without_the_cache(gpt2, tmp_path, monkeypatch):
    data = pickle.dumps(gpt2)
    copies = [pickle.loads(data), copy.deepcopy(gpt2)]
    monkeypatch.setenv("TOKSMITH_CACHE", str(tmp_path))
    for tok in [*copies, pickle.loads(data)]:
        assert tok == gpt2
        assert tok.name == gpt2.name
        assert tok.encode("The capital is") == [464, 3139, 318]


def test_repr_says_what_it_is(gpt2):
    assert repr(gpt2).startswith(
        "<Tokenizer 'gpt2': byte-level MergeBPE, 50,257 ids, 1 special, v1:"
    )


def test_the_back_end_can_be_chosen_from_the_environment():
    def run(name):
        command = [sys.executable, "-c", "import toksmith; print(toksmith.backend())"]
        env = os.environ | {"TOKSMITH_BACKEND": name}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    assert run("portable").stdout == "portable\n"
    assert "ArgumentError: TOKSMITH_BACKEND is 'mmx'" in run("mmx").stderr
