import base64
import codecs
import json

import pytest
from tiktoken_ext import openai_public

import toksmith
from toksmith import formats
from toksmith._loading import resolve
from toksmith.errors import ArgumentError, ArgumentTypeError, FormatError, UnsupportedError
from toksmith.formats._published import OPENAI_FILES
from toksmith.formats._rank_file.known import ENCODINGS
from toksmith.spec import (
    NFC,
    AddedToken,
    ByteLevel,
    Pattern,
    RankBPE,
    Roles,
    Slot,
    Spec,
    Split,
    Template,
)
from toksmith.spec._alphabet import ALPHABET, unspell


def rank_file(tokens):
    return b"".join(b"%s %d\n" % (base64.b64encode(token), i) for i, token in enumerate(tokens))


TINY = rank_file([*(bytes([byte]) for byte in range(256)), b" a"])


def read(data=TINY, pattern=".", **options):
    return formats.read(data, name="tiny.tiktoken", pattern=pattern, **options)


def specials_of(spec):
    assert all(token.special for token in spec.added_tokens)
    return {token.text: token.id for token in spec.added_tokens}


@pytest.fixture(scope="module")
def r50k():
    """OpenAI's r50k_base file, byte for byte: it is GPT-2's vocabulary."""
    pieces = formats.read(resolve("gpt2").path.read_bytes(), name="gpt2").model.pieces
    return rank_file(map(unspell, pieces[:50256]))


def test_a_rank_file_and_a_pattern_make_a_spec():
    assert read(pattern=r"\S+", special_tokens={"<b>": 300, "<a>": 257}) == Spec(
        added_tokens=(AddedToken("<a>", 257, special=True), AddedToken("<b>", 300, special=True)),
        splitters=(Split(Pattern(r"\S+", "tiktoken"), "removed", invert=True), ByteLevel()),
        model=RankBPE((*ALPHABET, "Ġa")),
        decoders=(ByteLevel(),),
    )


def test_ranks_may_come_in_any_order_and_leave_gaps():
    spec = read(b"YWI= 258\n" + TINY, special_tokens={"<gap>": 257})
    assert spec.model.pieces[256:] == ("Ġa", None, "ab")


def test_padding_alone_is_the_empty_token():
    assert read(TINY + b"= 257\n").model.pieces[257] == ""


def test_an_unknown_file_asks_for_its_pattern():
    with pytest.raises(ArgumentError, match=r"^tiny.tiktoken: .*257 ranks.*pattern="):
        read(pattern=None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"YWI=", "line 259, b'YWI=', is not"),
        (b"YWI= 300 1", "line 259, "),
        (b"YWI 300", "line 259, "),
        (b"Y*WI= 300", "line 259, "),
        (b"YWI= 3.0", "line 259, "),
        (b"\xff\xfe 300", "line 259, "),
        (b"YWI= -1", "line 259 has the negative rank"),
        (b"YWI= 25", "line 259 repeats the rank 25"),
        (b"YQ== 300", "line 259 repeats the token YQ=="),
    ],
)
def test_a_bad_line_is_named_by_its_number(line, cause):
    with pytest.raises(FormatError, match=f"^tiny.tiktoken: .*{cause}"):
        read(TINY + b"\n" + line)


def test_every_single_byte_needs_a_rank():
    with pytest.raises(FormatError, match="single byte 0x61"):
        read(TINY.replace(b"YQ== 97\n", b""))


def test_a_huge_rank_is_refused_before_anything_is_allocated():
    with pytest.raises(UnsupportedError, match="ids up to 2,000,000"):
        read(TINY + b"YWI= 1000000000000000000\n")


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"pattern": b"."}, ArgumentTypeError, "pattern=.* must be a str, not bytes"),
        ({"pattern": ""}, ArgumentError, "pattern=.*--pattern.* can't be empty"),
        ({"special_tokens": ["<a>"]}, ArgumentTypeError, "mapping from text to id"),
        ({"special_tokens": {300: "<a>"}}, ArgumentTypeError, "must be a str, not int"),
        ({"special_tokens": {"<a>": "300"}}, ArgumentTypeError, "must be an int, not str"),
        ({"special_tokens": {"": 300}}, ArgumentError, "can't be empty"),
        ({"special_tokens": {"\ud800": 300}}, ArgumentError, "surrogate"),
        ({"special_tokens": {"<a>": -1}}, ArgumentError, "from 0 to"),
        ({"special_tokens": {"<a>": 2**32}}, ArgumentError, "from 0 to"),
        ({"special_tokens": {"<a>": 256}}, ArgumentError, "is a rank in the file.*from 257 on"),
        ({"encoding": "o300k"}, ArgumentError, "not one of r50k_base"),
        ({"encoding": "p50k_edit"}, FormatError, "not the rank file of p50k_edit"),
    ],
)
def test_a_wrong_argument_says_what_is_wrong(options, error, cause):
    with pytest.raises(error, match=cause):
        read(**options)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data,
        lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
        bytes.rstrip,
    ],
    ids=["as published", "BOM and CRLF", "blank lines", "no last line end"],
)
def test_a_known_file_is_known_however_it_was_saved(r50k, save):
    spec = read(save(r50k), pattern=None)
    assert spec.splitters[0].pattern == Pattern(openai_public.r50k_pat_str, "tiktoken")
    assert specials_of(spec) == {"<|endoftext|>": 50256}
    assert spec.template == Template()


def test_arguments_replace_a_known_files_pattern_and_special_tokens(r50k):
    spec = read(r50k, pattern=r"\w+")
    assert spec.splitters[0].pattern.source == r"\w+"
    assert specials_of(spec) == {"<|endoftext|>": 50256}
    assert specials_of(read(r50k, pattern=None, special_tokens={"<a>": 50256})) == {"<a>": 50256}
    assert specials_of(read(r50k, pattern=None, special_tokens={})) == {}


@pytest.mark.parametrize("pattern", [None, "."])
def test_a_known_name_on_a_file_cut_at_a_line_end_is_an_error(r50k, pattern):
    cut = r50k[: r50k.index(b"\n", 500_000) + 1]
    with pytest.raises(FormatError, match="not the rank file of r50k_base: it is cut off"):
        formats.read(cut, name="models/r50k_base.tiktoken", pattern=pattern)


def test_a_known_file_cut_at_a_line_end_is_an_error_under_any_name(r50k):
    cut = b"\r\n".join(r50k.splitlines()[:30_000])
    with pytest.raises(FormatError, match=r"cut off: it has 30,000 ranks.*50,256.*pattern="):
        read(cut, pattern=None)
    assert len(read(cut, pattern=".").model.pieces) == 30_000


@pytest.mark.shared
@pytest.mark.parametrize("share", [0.1, 0.9, 0.9999])
@pytest.mark.parametrize(
    "path",
    [
        "cl100k/cl100k_base.tiktoken",
        "llama3/tokenizer.model",
        "llama4/tokenizer.model",
        "o200k/o200k_base.tiktoken",
        "qwen/qwen.tiktoken",
    ],
)
def test_each_real_file_is_known_when_it_is_cut(shared, path, share):
    lines = (shared / "vocab" / path).read_bytes().splitlines(keepends=True)
    with pytest.raises(FormatError, match="this rank file is cut off"):
        read(b"".join(lines[: int(share * len(lines))]), pattern=None)


@pytest.mark.parametrize("name", OPENAI_FILES)
def test_openai_encodings_are_those_of_tiktoken(name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda _, expected_hash: expected_hash)
    theirs, ours = getattr(openai_public, name)(), ENCODINGS[name]
    assert ours.sha256 == theirs["mergeable_ranks"]
    assert ours.pattern == theirs["pat_str"]
    assert ours.special_tokens() == theirs["special_tokens"]


@pytest.mark.shared
@pytest.mark.parametrize(
    ("path", "encoding", "count", "text", "token_id"),
    [
        ("p50k/p50k_base.tiktoken", None, 1, "<|endoftext|>", 50256),
        ("p50k/p50k_base.tiktoken", "p50k_edit", 4, "<|fim_suffix|>", 50283),
        ("cl100k/cl100k_base.tiktoken", None, 5, "<|endofprompt|>", 100276),
        ("o200k/o200k_base.tiktoken", None, 2, "<|endoftext|>", 199999),
        ("o200k/o200k_base.tiktoken", "o200k_harmony", 1091, "<|message|>", 200008),
        ("llama3/tokenizer.model", None, 256, "<|eot_id|>", 128009),
        ("llama4/tokenizer.model", None, 2048, "<|reasoning_thinking_end|>", 201143),
        ("qwen/qwen.tiktoken", None, 208, "<|im_start|>", 151644),
    ],
)
def test_real_files_know_their_special_tokens(shared, path, encoding, count, text, token_id):
    spec = formats.read((shared / "vocab" / path).read_bytes(), name=path, encoding=encoding)
    assert len(spec.added_tokens) == count
    assert specials_of(spec)[text] == token_id
    assert spec.normalizers == ((NFC(),) if path.startswith("qwen") else ())


@pytest.mark.shared
@pytest.mark.parametrize("path", ["llama3/tokenizer.model", "qwen/qwen.tiktoken"])
def test_a_rank_file_agrees_with_the_same_models_tokenizer_json(shared, path):
    file = shared / "vocab" / path
    ranks = formats.read(file.read_bytes(), name=path)
    merges = formats.read(file.with_name("tokenizer.json").read_bytes(), name="tokenizer.json")
    assert ranks.model.pieces == merges.model.pieces
    assert ranks.splitters[0].pattern.source == merges.splitters[0].pattern.source
    assert ranks.template == merges.template


@pytest.mark.shared
def test_llama_starts_a_text_with_bos_unless_that_token_is_taken_away(shared):
    data = (shared / "vocab/llama4/tokenizer.model").read_bytes()
    assert read(data, pattern=None).template.single == (Slot(200000), Slot("A"))
    assert read(data, pattern=None, special_tokens={}).template == Template()


KIMIS_CLASS = {"auto_map": {"AutoTokenizer": ["tokenization_kimi.TikTokenTokenizer", None]}}


def read_folder(config, **options):
    data = rank_file(bytes([byte]) for byte in range(256))
    sidecars = {"tokenizer_config.json": json.dumps(config).encode()}
    return formats.read_with_sidecars(data, sidecars, name="tiktoken.model", **options)


def listing(*tokens):
    listed = {i: {"content": text, "special": True} for i, text in tokens}
    return {"added_tokens_decoder": listed}


def test_kimis_class_gives_any_rank_file_its_pattern_and_256_special_ids():
    spec = read_folder(KIMIS_CLASS | listing((256, "[BOS]"), (258, "[PAD]")))
    assert spec.splitters[0].pattern.source == ENCODINGS["kimi"].pattern
    assert list(specials_of(spec))[:3] == ["[BOS]", "<|reserved_token_257|>", "[PAD]"]
    assert len(spec.added_tokens) == 256
    assert spec.config.roles == Roles(bos=256, pad=258)


def test_glm_4s_class_starts_a_text_with_two_tokens():
    config = {"tokenizer_class": "ChatGLM4Tokenizer"} | listing((256, "<sop>"), (257, "[gMASK]"))
    spec = read_folder(config)
    assert spec.template.single == (Slot(257), Slot(256), Slot("A"))
    assert specials_of(spec) == {"<sop>": 256, "[gMASK]": 257}


def test_qwens_class_numbers_its_special_tokens_after_the_ranks():
    spec = read_folder({"tokenizer_class": "QWenTokenizer"})
    assert (spec.normalizers, specials_of(spec)["<|im_end|>"]) == ((NFC(),), 258)


def test_a_class_counts_only_without_a_pattern():
    assert read_folder(KIMIS_CLASS, pattern=".").added_tokens == ()


def test_another_makers_class_with_the_name_of_kimis_needs_a_pattern():
    with pytest.raises(ArgumentError, match="pattern="):
        read_folder({"auto_map": {"AutoTokenizer": ["mine.TikTokenTokenizer", None]}})


def test_a_known_class_doesnt_hide_that_a_file_is_cut_off():
    with pytest.raises(FormatError, match=r"cut off.*163,584"):
        read_folder(KIMIS_CLASS | listing((163584, "[BOS]")))


@pytest.mark.shared
@pytest.mark.parametrize(
    ("path", "count", "eos", "as_released"),
    [
        ("glm4/tokenizer.model", 14, 151329, "v1:af81be398be"),
        ("kimi-k2/tiktoken.model", 256, 163585, "v1:23f015ceb86"),
        ("qwen3.5/qwen3_6.tiktoken", 33, 248044, "v1:911ab8f9804"),
    ],
)
def test_a_models_file_has_the_tokens_of_its_folder(shared_models, path, count, eos, as_released):
    file = shared_models / path
    alone, folder = toksmith.load(file).spec, toksmith.load(file.parent).spec
    assert [t.text for t in alone.added_tokens] == [t.text for t in folder.added_tokens]
    assert (len(alone.added_tokens), alone.config.roles.eos) == (count, eos)
    assert alone.config.roles == folder.config.roles
    pattern = alone.splitters[0].pattern.source
    assert toksmith.load(file, pattern=pattern).fingerprint.startswith(as_released)
    with pytest.raises(FormatError, match="this rank file is cut off"):
        read(b"".join(file.read_bytes().splitlines(keepends=True)[:-1]), pattern=None)
