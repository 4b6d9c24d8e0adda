"""Version 2.0 of tokenizer.json. The expected ids are those that tokenizers 1.0.1 gives."""

import json

import pytest

import toksmith
from toksmith.errors import FormatError, UnsupportedError
from toksmith.formats._byte_level import GPT2
from toksmith.spec import Pattern, Roles, Slot, Split, Template

PIECES = ["<unk>", "a", "b", "▁", " ", "\n", "Ġ", "Ã", "©"]
VOCAB = {piece: i for i, piece in enumerate(PIECES)}
BPE = {"type": "BPE", "vocab": VOCAB, "merges": [], "unk_token": "<unk>"}
AT_MARKS = {"type": "Split", "pattern": {"String": "▁"}, "behavior": "MergedWithNext"}


def read(version="2.0", **fields):
    file = {"added_tokens": [], "model": BPE, "version": version, **fields}
    return toksmith.formats.read(json.dumps(file, sort_keys=True).encode(), name="x")


def added(content, **flags):
    names = ("special", "normalized", "single_word", "lstrip", "rstrip", "control")
    return {"content": content, "id": 9, **dict.fromkeys(names, False), **flags}


def metaspace(prepend, whitespace):
    fields = {"prepend": prepend, "whitespace_match": whitespace}
    return {"type": "Metaspace", "replacement": "▁", **fields}


def regex(source, syntax):
    return {"type": "Split", "pattern": {"Regex": {"pattern": source, "syntax": syntax}}}


OLD_METASPACE = {"type": "Metaspace", "replacement": "▁"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            {"type": "ByteLevel", "add_prefix_space": True},
            {
                "piece_normalizer": {"type": "PrefixSpace"},
                "pre_tokenizer": regex(GPT2, "fancy_regex"),
                "model": BPE | {"byte_level": True},
            },
        ),
        (
            OLD_METASPACE | {"prepend_scheme": "first", "split": False},
            {"piece_normalizer": metaspace("first", "only_space")},
        ),
        (
            {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, OLD_METASPACE]},
            {"piece_normalizer": metaspace("always", "any_unicode"), "pre_tokenizer": AT_MARKS},
        ),
    ],
)
def test_a_converted_file_has_the_spec_of_its_source(old, new):
    assert read(**new) == read("1.0", pre_tokenizer=old)


@pytest.mark.parametrize(
    ("syntax", "dialect"), [("oniguruma", "oniguruma"), ("fancy_regex", "tiktoken")]
)
def test_a_pattern_keeps_its_dialect(syntax, dialect):
    splitters = read(pre_tokenizer=regex("a{1,3}+", syntax)).splitters
    assert splitters == (Split(Pattern("a{1,3}+", dialect)),)


@pytest.mark.parametrize(
    ("prepend", "text", "ids"),
    [
        ("always", " a  b ", [3, 1, 3, 2]),
        ("always", "a<s> b<s>b", [3, 1, 9, 3, 2, 9, 3, 2]),
        ("always", " ", []),
        ("never", "a\n▁b", [1, 3, 2]),
        ("never", "a▁ b", [1, 3, 3, 2]),
        ("never", "a<s> b", [1, 9, 2]),
    ],
)
def test_a_run_of_any_whitespace_is_one_sign(prepend, text, ids):
    spec = read(piece_normalizer=metaspace(prepend, "any_unicode"), added_tokens=[added("<s>")])
    assert toksmith.Tokenizer(spec).encode(text) == ids


def test_a_template_holds_its_own_ids():
    pair = [{"seq": "A"}, {"ids": [1, 2], "type_id": 1}, {"seq": "B"}]
    template = {"type": "TemplateProcessing", "single": [{"seq": "A"}], "pair": pair}
    slots = (Slot("A"), Slot(1, 1), Slot(2, 1), Slot("B"))
    assert read(post_processor=template).template == Template(pair=slots)


def test_roles_are_read_and_a_control_token_is_special():
    roles = {"eos_token": "<s>", "pad_token": "b", "image_token": "a"}
    spec = read(added_tokens=[added("<s>", control=True)], role_to_token=roles)
    assert spec.config.roles == Roles(eos=9, pad=2, unk=0)
    assert spec.config.named_tokens == (("image_token", "a"),)
    assert toksmith.Tokenizer(spec).special_tokens == {"<s>": 9}


def test_a_word_piece_model_with_a_null_limit_has_none():
    fields = {"continuing_subword_prefix": "", "max_input_chars_per_word": None}
    spec = read(model={"type": "WordPiece", "vocab": VOCAB, "unk_token": "<unk>", **fields})
    assert toksmith.Tokenizer(spec).encode("a" * 101) == [1] * 101


def test_scores_are_read_to_the_nearest_double():
    model = {"type": "Unigram", "vocab": [["a", -2.0122928619384766]]}
    assert read(model=model).model.scores == (-2.0122928619384766,)
    assert read("1.0", model=model).model.scores == (-2.012292861938477,)


@pytest.mark.parametrize(
    ("fields", "error", "cause"),
    [
        ({"piece_normalizer": {"type": "New"}}, UnsupportedError, "'New'"),
        ({"piece_normalizer": metaspace("first", "any_unicode")}, UnsupportedError, "any_unicode"),
        ({"piece_normalizer": OLD_METASPACE | {"new": 1}}, UnsupportedError, "setting 'new'"),
        ({"pre_tokenizer": regex("a", "pcre")}, FormatError, "unknown syntax 'pcre'"),
        ({"post_processor": {"type": "Sequence"}}, UnsupportedError, "'Sequence'"),
    ],
)
def test_what_is_not_known_is_refused_by_name(fields, error, cause):
    with pytest.raises(error, match=cause):
        read(**fields)
