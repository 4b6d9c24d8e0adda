"""Sidecars, vocab.txt and vocab.json, against transformers."""

import codecs
import io
import json
import shutil
from contextlib import suppress

import pytest
import sentencepiece
import tokenizers
from transformers import AutoTokenizer

import toksmith
from toksmith._alphabet import ALPHABET
from toksmith.errors import FormatError, ToksmithError, UnsupportedError
from toksmith.spec import Config, MergeBPE, Roles, Spec

ROLES = ("bos", "eos", "pad", "unk", "sep", "cls", "mask")
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "The", "cafe", "café", "中", "##s"]
TEXTS = ["", "The cafés  the中中 ab 12", " ab<s>a [MASK] <x> <X><y>b <|endoftext|> the[SEP]"]


def save(folder, **files):
    """Keywords are file names: `vocab_txt`, or `config` for config.json."""
    for key, content in files.items():
        stem, _, suffix = key.rpartition("_")
        name = f"{stem}.{suffix}" if suffix in ("txt", "jinja", "model") else f"{key}.json"
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def bpe_files(*more):
    pieces = [*ALPHABET, "ab", "12", *more]
    return {
        "vocab": {p: i for i, p in enumerate(pieces)},
        "merges_txt": "#version: 0.2\na b\n1 2\n",
    }


def tokenizer_json():
    vocab = bpe_files()["vocab"]
    saved = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, [("a", "b")]))
    saved.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    saved.add_special_tokens(["<s>"])
    return saved.to_str()


def sentencepiece_model():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the cat sat on the mat"] * 5),
        model_writer=model,
        vocab_size=20,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    return model.getvalue()


def assert_as_transformers(source, texts=TEXTS):
    tok, reference = toksmith.load(source), AutoTokenizer.from_pretrained(source)
    for text in texts:
        assert tok.encode(text, parse_special=True) == reference.encode(text)
    config = tok.spec.config
    for role in ROLES:
        assert getattr(config.roles, role) == getattr(reference, f"{role}_token_id"), role
    assert (config.max_length or int(1e30)) == reference.model_max_length
    assert config.padding_side == reference.padding_side
    assert config.truncation_side == reference.truncation_side


@pytest.mark.parametrize("name", ["google-bert/bert-base-uncased", "google-t5/t5-small"])
def test_a_hub_id_gives_what_transformers_gives(name):
    assert_as_transformers(name)


@pytest.mark.parametrize(
    ("config", "others"),
    [
        ({"bos_token": "<s>", "pad_token": "<x>", "eos_token": "ab", "unk_token": None}, {}),
        ({"padding_side": "left", "truncation_side": "left", "model_max_length": 9}, {}),
        ({"add_bos_token": True, "bos_token": "<s>"}, {}),
        ({"additional_special_tokens": ["<y>", "<x>"], "image_token": "<X>"}, {}),
        ({"extra_special_tokens": {"image_token": "<x>"}}, {}),
        ({"mask_token": {"__type": "AddedToken", "content": "<x>", "lstrip": True}}, {}),
        (
            {"added_tokens_decoder": {"258": {"content": "<s>", "rstrip": True, "special": True}}},
            {"special_tokens_map": {"pad_token": "<x>"}, "added_tokens": {"<y>": 259}},
        ),
        ({"added_tokens_decoder": {"900": {"content": "<x>"}, "300": {"content": "<y>"}}}, {}),
        (
            {"pad_token": "<s>"},
            {"special_tokens_map": {"pad_token": "<x>"}, "added_tokens": {"<x>": 260, "<y>": 259}},
        ),
    ],
)
def test_sidecars_of_a_tokenizer_json_count_as_in_transformers(tmp_path, config, others):
    config |= {"tokenizer_class": "PreTrainedTokenizerFast"}
    assert_as_transformers(
        save(tmp_path, tokenizer=tokenizer_json(), tokenizer_config=config, **others)
    )


@pytest.mark.parametrize("line_end", ["\r", "\r\n", " \n", "\n \n"])
def test_merges_are_the_same_whatever_ends_their_lines(tmp_path, line_end):
    files = bpe_files()
    files["merges_txt"] = files["merges_txt"].replace("\n", line_end)
    assert toksmith.load(save(tmp_path, **files)).spec.model.merges == (("a", "b"), ("1", "2"))


def test_a_file_named_by_itself_stands_alone(tmp_path):
    save(tmp_path, tokenizer=tokenizer_json(), tokenizer_config={"eos_token": "<x>"})
    assert toksmith.load(tmp_path).special_tokens == {"<s>": 258, "<x>": 259}
    assert toksmith.load(tmp_path / "tokenizer.json").special_tokens == {"<s>": 258}


def test_a_files_own_roles_count_for_more_than_its_familys(tmp_path):
    save(tmp_path, config={"model_type": "gpt2"})
    spec = Spec(model=MergeBPE(("<|endoftext|>", "<end>")), config=Config(Roles(eos=1)))
    toksmith.Tokenizer(spec).save(tmp_path / "mine.toksmith")
    assert toksmith.load(tmp_path).spec.config.roles == Roles(bos=0, eos=1, unk=0)


def test_a_class_name_never_replaces_the_files_pipeline():
    assert toksmith.load("smollm2").count("a   1") == 3


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tokenizer_config": {"chat_template": "key"}}, {"default": "key"}),
        ({"tokenizer_config": {"chat_template": [{"name": "a", "template": "b"}]}}, {"a": "b"}),
        ({"chat_template": {"chat_template": "json"}}, {"default": "json"}),
        (
            {"tokenizer_config": {"chat_template": "key"}, "chat_template_jinja": "file\r\n"},
            {"default": "file\n"},
        ),
    ],
)
def test_a_chat_template_is_found_wherever_it_is_kept(tmp_path, files, expected):
    save(tmp_path, tokenizer=tokenizer_json(), **files)
    assert dict(toksmith.load(tmp_path).spec.config.chat_templates) == expected


def test_additional_chat_templates_have_their_files_names(tmp_path):
    save(tmp_path, tokenizer=tokenizer_json(), chat_template_jinja="chat")
    (tmp_path / "additional_chat_templates").mkdir()
    save(tmp_path / "additional_chat_templates", tool_use_jinja="tools")
    templates = toksmith.load(tmp_path).spec.config.chat_templates
    assert dict(templates) == {"default": "chat", "tool_use": "tools"}


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"do_lower_case": False},
        {"do_lower_case": False, "strip_accents": True},
        {"strip_accents": False, "tokenize_chinese_chars": False},
        {"unk_token": "[MASK]", "cls_token": "<x>"},
        {"tokenizer_class": "MPNetTokenizer"},
    ],
)
def test_a_vocab_txt_gets_its_class_steps(tmp_path, config):
    config = {"tokenizer_class": "BertTokenizer", **config}
    assert_as_transformers(save(tmp_path, vocab_txt="\n".join(WORDS), tokenizer_config=config))


def test_a_vocab_txt_is_known_under_any_name_with_a_bom_and_crlf(tmp_path):
    save(tmp_path, vocab_txt="\n".join(WORDS))
    save(tmp_path, words_txt=codecs.BOM_UTF8 + "\r\n".join([*WORDS, ""]).encode())
    tok = toksmith.load(tmp_path / "words.txt")
    assert tok.spec == toksmith.load(tmp_path / "vocab.txt").spec
    assert tok.encode("THE cafés") == [2, 5, 7, 10, 3]


def test_blank_and_repeated_lines_of_a_vocab_txt_keep_their_places(tmp_path):
    lines = [*WORDS, "", "\u2028", "the ", "a\x1c", "ab"]
    config = {"model_type": "bert"}
    assert_as_transformers(save(tmp_path, vocab_txt="\n".join(lines), config=config))


@pytest.mark.parametrize(
    ("config", "more"),
    [
        ({"tokenizer_class": "GPT2Tokenizer"}, []),
        ({"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True, "add_bos_token": True}, []),
        ({"tokenizer_class": "RobertaTokenizerFast"}, ["<s>", "</s>"]),
        ({"tokenizer_class": "Qwen2Tokenizer"}, ["<|endoftext|>"]),
        ({"tokenizer_class": "CLIPTokenizer"}, [c + "</w>" for c in ALPHABET]),
    ],
)
def test_a_vocab_json_gets_its_class_steps(tmp_path, config, more):
    assert_as_transformers(save(tmp_path, tokenizer_config=config, **bpe_files(*more)))


@pytest.mark.parametrize(
    ("files", "error", "cause"),
    [
        ({"vocab": bpe_files()["vocab"]}, FormatError, "with its merges.txt beside it"),
        (bpe_files() | {"merges_txt": ""}, FormatError, "merges.txt beside it is empty"),
        (bpe_files() | {"merges_txt": "a b c"}, FormatError, "in merges.txt.*'a b c'"),
        (bpe_files() | {"vocab": '{"a": 0, "b": 1, "c": 2, "'}, FormatError, "cut off"),
        (bpe_files("a</w>"), UnsupportedError, "nothing tells its steps"),
        (bpe_files() | {"config": {"model_type": "xlm"}}, UnsupportedError, "'xlm' puts around"),
        (
            {
                "vocab_txt": "[UNK]",
                "tokenizer_config": {"tokenizer_class": "BertJapaneseTokenizer"},
            },
            UnsupportedError,
            "'BertJapaneseTokenizer' puts around a vocab.txt",
        ),
        ({"vocab_txt": b"[UNK]\n\xff"}, FormatError, "not UTF-8 at byte 6"),
        ({"vocab_txt": "[UNK]", "added_tokens": "{"}, FormatError, "added_tokens.json beside it"),
        (
            {"vocab_txt": "[UNK]", "tokenizer_config": {"padding_side": "up"}},
            FormatError,
            "tokenizer_config.json .* in padding_side",
        ),
    ],
)
def test_what_cant_be_exact_is_refused_with_its_cause(tmp_path, files, error, cause):
    with pytest.raises(error, match=f"vocab.*{cause}"):
        toksmith.load(save(tmp_path, **files))


def test_a_wrong_setting_raises_only_toksmith_errors():
    keys = [
        "tokenizer_class",
        "unk_token",
        "cls_token",
        "image_token",
        "additional_special_tokens",
        "added_tokens_decoder",
        "model_max_length",
        "chat_template",
        "do_lower_case",
    ]
    values = [None, -1, 10**400, float("nan"), float("inf"), True, "", " ", "\ud800", [], [None]]
    values += [{}, {"content": 1}, {"-1": {"content": "x"}}, {"9" * 30: {"content": "x"}}]
    for main in (b"[UNK]\n", tokenizer_json().encode()):
        for key in keys:
            for value in values:
                sidecars = {"tokenizer_config.json": json.dumps({key: value}).encode()}
                with suppress(ToksmithError):
                    toksmith.formats.read_with_sidecars(main, sidecars, name="x")


@pytest.mark.parametrize(
    ("config", "before", "after"),
    [
        ({"add_bos_token": True, "add_eos_token": True}, [1], [2]),
        ({"tokenizer_class": "LlamaTokenizer"}, [1], []),
        ({"tokenizer_class": "LlamaTokenizer", "add_bos_token": False}, [], []),
        ({"tokenizer_class": "T5Tokenizer"}, [], [2]),
    ],
)
def test_a_sentencepiece_model_in_a_folder_gets_bos_and_eos(tmp_path, config, before, after):
    model = sentencepiece_model()
    ids = sentencepiece.SentencePieceProcessor(model_proto=model).encode("the cat")
    save(tmp_path, tokenizer_model=model, tokenizer_config=config)
    assert toksmith.load(tmp_path).encode("the cat") == [*before, *ids, *after]


def test_t5s_sentinels_count_down_after_the_pieces(tmp_path):
    config = {"tokenizer_class": "T5Tokenizer", "extra_ids": 3}
    tok = toksmith.load(save(tmp_path, spiece_model=sentencepiece_model(), tokenizer_config=config))
    size = len(tok.spec.model.pieces)
    assert [tok.token_to_id(f"<extra_id_{n}>") for n in range(3)] == [size + 2, size + 1, size]


@pytest.mark.parametrize(
    "files",
    [
        {"config": {"model_type": "xlm-roberta"}},
        {"tokenizer_config": {"tokenizer_class": "MBart50TokenizerFast"}},
        {"tokenizer_config": {"added_tokens_decoder": {"0": {"content": "<s>"}}}},
    ],
)
def test_a_sentencepiece_model_whose_ids_are_shifted_is_refused(tmp_path, files):
    save(tmp_path, tokenizer_model=sentencepiece_model(), **files)
    with pytest.raises(UnsupportedError, match="ids are not the model's"):
        toksmith.load(tmp_path)
    assert toksmith.load(tmp_path / "tokenizer.model").token_to_id("<s>") == 1


@pytest.mark.shared
@pytest.mark.parametrize(
    "file",
    [
        *(f"{name}/vocab.txt" for name in ("bert-base-cased", "bert-base-uncased", "minilm")),
        *(f"{name}/vocab.json" for name in ("gpt2", "roberta-base", "clip")),
        "llama2/tokenizer.model",
        "t5-small/spiece.model",
    ],
)
def test_a_folder_without_its_tokenizer_json_gives_the_same_ids(shared, tmp_path, file):
    folder = (shared / "vocab" / file).parent
    shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("tokenizer.json"))
    tok, whole = toksmith.load(tmp_path / "copy"), toksmith.load(folder)
    assert tok.spec.config.roles == whole.spec.config.roles
    assert tok.special_tokens == whole.special_tokens
    hard_texts = json.loads((shared / "hard_texts.json").read_bytes())
    for text in ["Hello, wörld 123"] if file.endswith(".model") else hard_texts:
        assert tok.encode(text, parse_special=True) == whole.encode(text, parse_special=True)


@pytest.mark.shared
def test_a_files_padding_and_truncation_never_change_a_count(shared):
    tok = toksmith.load(shared / "vocab" / "minilm")
    assert (tok.count("hi"), tok.count("hi " * 1000)) == (3, 1002)
