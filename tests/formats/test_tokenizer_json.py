import codecs
import copy
import json
import random
from contextlib import suppress

import msgspec
import pytest
import tokenizers

import toksmith
from toksmith import Tokenizer, formats
from toksmith import spec as steps
from toksmith._loading import resolve
from toksmith.errors import ArgumentError, FormatError, ToksmithError, UnsupportedError
from toksmith.spec import (
    MAX_ID,
    NFC,
    AddedToken,
    ByteLevel,
    Digits,
    MergeBPE,
    Pattern,
    PrefixSpace,
    Spec,
    Split,
    TrimOffsets,
)
from toksmith.spec._alphabet import ALPHABET

PIECES = (*ALPHABET, "ab", "abc")
VOCAB = {piece: i for i, piece in enumerate(PIECES)}
GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")


def byte_level(**fields):
    defaults = {"add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    return {"type": "ByteLevel", **defaults, **fields}


def split(pattern, behavior="Isolated", invert=False):
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": invert}


def before_byte_level(*steps):
    return {"type": "Sequence", "pretokenizers": [*steps, byte_level()]}


def bpe(**fields):
    return {"type": "BPE", "vocab": VOCAB, "merges": [["a", "b"], ["ab", "c"]], **fields}


def added(content, token_id=0, **flags):
    return {"id": token_id, "content": content, **dict.fromkeys(FLAGS, False), **flags}


def template(single, pair="A B"):
    def items(names):
        return [
            {"Sequence" if name.isupper() else "SpecialToken": {"id": name, "type_id": i}}
            for i, name in enumerate(names.split())
        ]

    runs = {"one": [7], "two": [8, 9]}
    special = {k: {"id": k, "ids": ids, "tokens": [k] * len(ids)} for k, ids in runs.items()}
    fields = {"single": items(single), "pair": items(pair), "special_tokens": special}
    return {"type": "TemplateProcessing", **fields}


BERT = {"type": "BertProcessing", "cls": ["[", 1], "sep": ["]", 2]}
ROBERTA = BERT | {"type": "RobertaProcessing", "trim_offsets": True, "add_prefix_space": False}


def file(**parts):
    return json.dumps({"model": bpe(), "pre_tokenizer": byte_level(), **parts})


def read(**parts):
    return formats.read(file(**parts).encode(), name="tiny.json")


def assert_same_added_tokens(spec, reference):
    assert {t.id: (t.text, *(getattr(t, flag) for flag in FLAGS)) for t in spec.added_tokens} == {
        i: (t.content, *(getattr(t, flag) for flag in FLAGS))
        for i, t in reference.get_added_tokens_decoder().items()
    }


def assert_same_template(spec, reference):
    texts = {"A": "x", "B": "y"}
    ids = {k: reference.encode(text, add_special_tokens=False).ids[0] for k, text in texts.items()}
    for slots, expected in [
        (spec.template.single, reference.encode("x")),
        (spec.template.pair, reference.encode("x", "y")),
    ]:
        assert [ids.get(slot.content, slot.content) for slot in slots] == expected.ids
        assert [slot.type_id for slot in slots] == expected.type_ids


def assert_read_as_tokenizers_reads(path):
    spec = formats.read(path.read_bytes(), name=str(path))
    reference = tokenizers.Tokenizer.from_file(str(path))
    model = json.loads(reference.to_str())["model"]
    assert {p: i for i, p in enumerate(spec.model.pieces) if p is not None} == model["vocab"]
    assert list(map(list, spec.model.merges)) == model["merges"]
    assert spec.model.whole_words == model["ignore_merges"]
    assert_same_added_tokens(spec, reference)
    assert_same_template(spec, reference)


@pytest.mark.parametrize("name", ["gpt2", "roberta-base"])
def test_hub_files_are_read_as_tokenizers_reads_them(name):
    assert_read_as_tokenizers_reads(resolve(name).path)


@pytest.mark.shared
@pytest.mark.parametrize(
    "name", ["cl100k", "deepseek", "gpt-neox", "llama3", "o200k", "qwen", "smollm2"]
)
def test_real_files_are_read_as_tokenizers_reads_them(shared, name):
    assert_read_as_tokenizers_reads(shared / "vocab" / name / "tokenizer.json")


def test_a_small_file_becomes_its_spec():
    assert read(normalizer={"type": "NFC"}, decoder=byte_level()) == Spec(
        normalizers=(NFC(),),
        splitters=(ByteLevel(),),
        model=MergeBPE(PIECES, (("a", "b"), ("ab", "c"))),
        decoders=(ByteLevel(),),
    )


def test_byte_level_adds_its_space_then_splits_then_spells():
    spec = read(pre_tokenizer=byte_level(add_prefix_space=True, use_regex=True))
    assert spec.splitters == (PrefixSpace(), Split(Pattern(GPT2_PATTERN, "oniguruma")), ByteLevel())


def test_an_old_file_with_no_model_type_or_use_regex_is_read():
    step = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    model = {"vocab": VOCAB, "merges": ["#version: 0.2", "a b", "ab c"], "end_of_word_suffix": ""}
    assert read(pre_tokenizer=step, model=model) == read(pre_tokenizer=byte_level(use_regex=True))


def test_nested_sequences_flatten():
    digits = {"type": "Digits", "individual_digits": True}
    spec = read(
        normalizer={"type": "Sequence", "normalizers": []},
        pre_tokenizer=before_byte_level({"type": "Sequence", "pretokenizers": [digits]}),
        decoder={"type": "Sequence", "decoders": [byte_level()]},
    )
    assert spec.normalizers == ()
    assert spec.splitters == (Digits(individual=True), ByteLevel())
    assert spec.decoders == (ByteLevel(),)


@pytest.mark.parametrize(
    "behavior", ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
)
@pytest.mark.parametrize(("key", "dialect"), [("Regex", "oniguruma"), ("String", "literal")])
def test_a_split_keeps_its_pattern_and_behavior(behavior, key, dialect):
    step = split({key: "a."}, behavior.title().replace("_", ""), invert=True)
    spec = read(pre_tokenizer=before_byte_level(step))
    assert spec.splitters[0] == Split(Pattern("a.", dialect), behavior, invert=True)


def test_a_bom_changes_nothing():
    assert formats.read(codecs.BOM_UTF8 + b"\r\n" + file().encode(), name="x") == read()


def test_padding_truncation_and_dropout_go_only_to_the_config():
    saved = tokenizers.Tokenizer.from_str(file(model=bpe(dropout=0.25)))
    saved.enable_padding(direction="left", pad_id=7, pad_type_id=1, length=16, pad_to_multiple_of=8)
    saved.enable_truncation(12, stride=2, strategy="only_second", direction="left")
    spec = formats.read(saved.to_str().encode(), name="x")
    assert spec.config == steps.Config(
        roles=steps.Roles(pad=7),
        padding_side="left",
        truncation_side="left",
        truncation=steps.Truncation(12, "only_second", 2),
        padding=steps.Padding(16, 8, 1),
        dropout=0.25,
    )
    assert msgspec.structs.replace(spec, config=steps.Config()) == read()


@pytest.mark.parametrize(
    ("fields", "prepend"),
    [
        ({"add_prefix_space": True, "str_rep": "_"}, "always"),
        ({"add_prefix_space": False}, "never"),
        ({"add_prefix_space": True, "prepend_scheme": "first"}, "first"),
        ({}, "always"),
    ],
)
def test_an_old_metaspace_is_read(fields, prepend):
    step = {"type": "Metaspace", "replacement": "_", **fields}
    spec = read(pre_tokenizer=step, decoder=step)
    assert spec.splitters == spec.decoders == (steps.Metaspace("_", prepend),)


@pytest.mark.parametrize(
    "model",
    [
        tokenizers.models.WordPiece({"?": 0, "a": 1}, unk_token="?"),
        tokenizers.models.WordLevel({"?": 0, "a": 1}, unk_token="?"),
        tokenizers.models.Unigram([("?", 0.0), ("a", -1.5)], 0),
    ],
)
def test_a_model_with_no_type_is_known_by_its_fields(model):
    fields = json.loads(model.__getstate__())
    expected = read(model=fields)
    del fields["type"]
    assert read(model=fields) == expected


@pytest.mark.parametrize(
    ("part", "step"),
    [
        ("normalizer", tokenizers.normalizers.BertNormalizer()),
        ("normalizer", tokenizers.normalizers.Strip(right=False)),
        ("normalizer", tokenizers.normalizers.Prepend("x")),
        ("normalizer", tokenizers.normalizers.Replace("x", "y")),
        ("post_processor", tokenizers.processors.RobertaProcessing(("]", 2), ("[", 1))),
        ("decoder", tokenizers.decoders.BPEDecoder()),
        ("decoder", tokenizers.decoders.WordPiece()),
        ("decoder", tokenizers.decoders.CTC()),
        ("decoder", tokenizers.decoders.Strip("x", 1, 2)),
    ],
)
def test_a_step_with_no_type_is_known_by_its_fields(part, step):
    fields = json.loads(step.__getstate__())
    expected = read(**{part: fields})
    del fields["type"]
    assert read(**{part: fields}) == expected != read()


def test_scores_are_the_doubles_that_tokenizers_parses():
    rng = random.Random(0)
    numbers = ["0", "-0.0", "-7", "1e-320", "0e999", "1e-999", "18446744073709551616", "-2.5E+3"]
    numbers += [repr(-20 * rng.random()) for _ in range(2000)]
    numbers += [
        f"{rng.random():.{rng.randint(1, 30)}f}e{rng.randint(-40, 40)}" for _ in range(2000)
    ]
    vocab = ", ".join(f'["{i}", {number}]' for i, number in enumerate(numbers))
    text = f'{{"model": {{"type": "Unigram", "vocab": [{vocab}]}}}}'
    parsed = json.loads(tokenizers.Tokenizer.from_str(text).to_str())["model"]["vocab"]
    scores = formats.read(text.encode(), name="x").model.scores
    assert scores == tuple(score for _, score in parsed) != tuple(map(float, numbers))


@pytest.mark.parametrize("kind", ["WordPiece", "WordLevel"])
def test_an_unk_token_that_is_no_piece_fails_only_the_texts_that_need_it(kind):
    tok = Tokenizer(read(model={"type": kind, "vocab": {"a": 0}, "unk_token": "?"}))
    assert tok.encode("a") == [0]
    with pytest.raises(ArgumentError, match="no unknown token"):
        tok.encode("b")


def test_several_trims_count_as_one():
    twice = {"type": "Sequence", "processors": [byte_level(trim_offsets=True), ROBERTA]}
    assert read(post_processor=twice) == read(post_processor=ROBERTA)


def test_ignore_merges_looks_up_whole_words():
    assert read(model=bpe(ignore_merges=True)).model.whole_words


def test_an_id_that_no_piece_has_is_a_gap():
    assert read(model=bpe(vocab=VOCAB | {"far": 260})).model.pieces[258:] == (None, None, "far")


def test_options_that_can_never_act_are_accepted():
    vocab = {piece: i for piece, i in VOCAB.items() if i not in (0xC0, 0xFF)}  # not in UTF-8
    model = bpe(vocab=vocab, unk_token="a", byte_fallback=True, fuse_unk=True, dropout=0.0)
    assert read(model=model) == read(model=bpe(vocab=vocab))


@pytest.mark.parametrize(
    "processor",
    [
        None,
        BERT,
        ROBERTA,
        template("two A one", "one B two A"),
        {"type": "Sequence", "processors": [byte_level(), template("one A")]},
        {"type": "Sequence", "processors": [BERT, ROBERTA, BERT]},
        {"type": "Sequence", "processors": [template("two A one", "one B A"), BERT]},
        {"type": "Sequence", "processors": [ROBERTA, template("one A", "B two A")]},
        {"type": "Sequence", "processors": [template("one A"), template("A", "B two A")]},
        BERT | {"type": "RobertaProcessing"},
    ],
)
def test_a_template_gives_the_ids_and_type_ids_that_tokenizers_gives(processor):
    reference = tokenizers.Tokenizer.from_str(file(post_processor=processor))
    assert_same_template(read(post_processor=processor), reference)


@pytest.mark.parametrize(
    ("processor", "expected"),
    [
        (byte_level(add_prefix_space=True), None),
        (byte_level(trim_offsets=True), TrimOffsets()),
        (byte_level(trim_offsets=True, add_prefix_space=True), TrimOffsets(keep_prefix_space=True)),
        (ROBERTA, TrimOffsets()),
        (BERT, None),
    ],
)
def test_the_post_processor_alone_decides_on_trimming(processor, expected):
    spec = read(pre_tokenizer=byte_level(trim_offsets=True), post_processor=processor)
    assert spec.trim_offsets == expected


def test_added_tokens_are_numbered_after_the_model_whatever_the_file_says():
    spec = read(added_tokens=[added("<x>", 900), added("", 901), added("ab", 902), added("<y>", 5)])
    assert spec.added_tokens == (
        AddedToken("ab", 256),
        AddedToken("<x>", 258),
        AddedToken("<y>", 259),
    )


@pytest.mark.parametrize("vocab", [VOCAB, VOCAB | {"far": 260}], ids=["dense", "with gaps"])
def test_any_list_of_added_tokens_gets_the_ids_that_tokenizers_gives(vocab):
    rng = random.Random(0)
    for _ in range(200):
        texts = rng.choices(["", "a", "ab", "far", "<x>", "<y>", "<z>", "é é"], k=rng.randrange(9))
        special = {text: rng.random() < 0.5 for text in texts}
        entries = [
            added(text, rng.randrange(300), **{flag: rng.random() < 0.5 for flag in FLAGS})
            | {"special": special[text]}
            for text in texts
        ]
        parts = {"model": bpe(vocab=vocab), "added_tokens": entries}
        assert_same_added_tokens(read(**parts), tokenizers.Tokenizer.from_str(file(**parts)))


def test_a_repeated_token_is_special_if_any_entry_says_so():
    entries = [added("<x>", special=True), added("<x>", lstrip=True)]
    assert tokenizers.Tokenizer.from_str(file(added_tokens=entries)).decode([258]) == ""
    [token] = read(added_tokens=entries).added_tokens
    assert token == AddedToken("<x>", 258, special=True, lstrip=True)


@pytest.mark.parametrize(
    ("parts", "feature"),
    [
        ({"version": "3.0"}, "version '3.0'"),
        ({"normalizer": {"type": "Novel"}}, "normalizer 'Novel'"),
        ({"pre_tokenizer": before_byte_level({"type": "Novel"})}, "pre_tokenizer 'Novel'"),
        ({"decoder": {"type": "Novel"}}, "decoder 'Novel'"),
        ({"post_processor": {"type": "Novel"}}, "post_processor 'Novel'"),
        (
            {"post_processor": {"type": "Sequence", "processors": [template("one A two")] * 2}},
            "a template after another",
        ),
        ({"post_processor": {"type": "Sequence", "processors": [BERT] * 6000}}, "limit of 100"),
        ({"post_processor": template("one " * 9999 + "A")}, "ids in a template"),
        ({"post_processor": template("A A")}, "exactly once"),
        ({"post_processor": BERT | {"cls": ["[", MAX_ID + 1]}}, "ids up to"),
        ({"model": {"type": "Novel"}}, "model 'Novel'"),
        ({"model": bpe(vocab=VOCAB | {"twin": 256})}, "256 for 'ab' and 'twin'"),
        ({"model": bpe(vocab=VOCAB | {"huge": 10**18})}, "ids up to 2,000,000"),
    ],
)
def test_a_missing_feature_is_refused_by_name(parts, feature):
    with pytest.raises(UnsupportedError, match=f"^tiny.json: .*{feature}"):
        read(**parts)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"model": {}}, "neither a type"),
        ({"model": bpe(vocab={})}, "vocabulary is empty"),
        ({"model": bpe(vocab={"a": -1})}, "in model.vocab, .*>= 0"),
        ({"model": bpe(vocab={"\ud800": 0})}, "damaged"),
        ({"model": bpe(vocab={"a": 0}, unk_token="?")}, "unk_token, '\\?', is not in"),
        ({"model": bpe(dropout=2)}, "in model.dropout"),
        ({"model": {"vocab": [["a", None]]}}, "score null is not a number"),
        ({"model": {"vocab": [["a", 0]], "unk_id": 1}}, "unk_id, 1, is past"),
        ({"pre_tokenizer": {"type": "FixedLength", "length": 0}}, "length 0"),
        ({"pre_tokenizer": {"type": "Metaspace", "replacement": "ab"}}, "replacement"),
        ({"model": bpe(merges=None)}, "model.merges is missing"),
        ({"model": bpe(merges=["a b c"])}, "'a b c' is not two pieces"),
        ({"model": bpe(merges=["ab"])}, "'ab' is not two pieces"),
        ({"model": bpe(merges=["a b", ["ab", "c"]])}, "mix of strings and pairs"),
        ({"added_tokens": [{"content": "x"}]}, "in added_tokens, .*missing"),
        ({"pre_tokenizer": before_byte_level(split({}))}, r"pretokenizers\[0\].pattern.Regex"),
        ({"pre_tokenizer": before_byte_level(split({"Regex": "a"}, "Odd"))}, "behavior 'Odd'"),
        ({"post_processor": template("three A")}, "special_tokens.three is missing"),
        ({"post_processor": template("A", "A C")}, "names the text 'C'"),
    ],
)
def test_damage_is_named_with_its_place(parts, cause):
    with pytest.raises(FormatError, match=f"^tiny.json: .*{cause}"):
        read(**parts)


def test_a_file_cut_anywhere_says_so():
    data = file().encode()
    for size in range(1, len(data), 13):
        with pytest.raises(FormatError, match="cut off"):
            formats.read(data[:size], name="x")


@pytest.mark.parametrize("depth", [100, 100_000])
def test_endless_nesting_is_an_error(depth):
    nest = '{"type": "Sequence", "normalizers": [' * depth + "]}" * depth
    with pytest.raises(FormatError):
        formats.read(file(normalizer="?!").replace('"?!"', nest).encode(), name="x")


def test_a_wrong_value_anywhere_raises_only_toksmith_errors():
    whole = {
        "model": bpe(vocab={"a": 0, "b": 1, "ab": 2}, merges=["a b"]),
        "added_tokens": [added("<x>")],
        "pre_tokenizer": before_byte_level(split({"Regex": "a"})),
        "post_processor": {"type": "Sequence", "processors": [ROBERTA, template("one A")]},
    }

    def variants(value):
        yield from (None, -1, 10**30, 0.5, True, "", [], [[]], {})
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                for variant in variants(value[key]):
                    changed = copy.copy(value)
                    changed[key] = variant
                    yield changed

    for variant in variants(whole):
        with suppress(ToksmithError):
            formats.read(json.dumps(variant).encode(), name="x")


@pytest.mark.parametrize(
    ("keyword", "value"), [("pattern", "."), ("special_tokens", {}), ("encoding", "p50k_edit")]
)
def test_the_arguments_for_rank_files_are_refused(keyword, value):
    with pytest.raises(ArgumentError, match=f"{keyword}=.* is only for tiktoken rank files"):
        formats.read(file().encode(), name="x", **{keyword: value})


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_an_empty_or_cut_off_file_is_an_error_that_names_it(tmp_path, share):
    content = resolve("gpt2").path.read_bytes()
    (tmp_path / "tokenizer.json").write_bytes(content[: int(len(content) * share)])
    with pytest.raises(toksmith.FormatError, match=r"tokenizer\.json"):
        toksmith.load(tmp_path)
