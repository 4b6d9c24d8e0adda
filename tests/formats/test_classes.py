"""Folders with no tokenizer.json, whose class decides the rule, against transformers."""

import io
import json
import random
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from huggingface_hub import snapshot_download
from model_folders import save
from transformers import AutoTokenizer

import toksmith
from toksmith._core import inner
from toksmith.errors import ArgumentError, FormatError, LossyError, ToksmithError, UnsupportedError
from toksmith.formats._transformers import languages
from toksmith.spec import Relabeled, Spec, Unigram

pytestmark = pytest.mark.filterwarnings("ignore:Recommended")

ROLES = ("bos", "eos", "pad", "unk", "sep", "cls", "mask")
LINES = ["the cat sat on the mat", "The café is ``open'', and Zoë ate 12 figs.", "his hat is that"]
PARTS = [
    *" ".join(LINES).split(),
    *[" "] * 12,
    "  ",
    "\n",
    "\t",
    "中",
    "文",
    "🙂",
    "ﬁ",
    "ß",
    "▁",
]
ALBERTS = {"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1}
MODELS = {
    "XLMRoberta": ("sentencepiece.bpe.model", {}),
    "Camembert": ("sentencepiece.bpe.model", {}),
    "MBart": ("sentencepiece.bpe.model", {}),
    "MBart50": ("sentencepiece.bpe.model", {}),
    "Nllb": ("sentencepiece.bpe.model", {"model_type": "bpe"}),
    "Pegasus": ("spiece.model", {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}),
    "Albert": ("spiece.model", ALBERTS | {"control_symbols": "[CLS],[SEP],[MASK]"}),
    "XLNet": ("spiece.model", {"control_symbols": "<cls>,<sep>,<pad>,<mask>,<eod>"}),
    "BigBird": ("spiece.model", {"pad_id": 3, "control_symbols": "[CLS],[SEP],[MASK]"}),
    "DebertaV2": ("spm.model", {"unk_piece": "[UNK]", "control_symbols": "[PAD],[CLS],[SEP]"}),
}


@cache
def trained(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(LINES * 5),
        model_writer=model,
        vocab_size=70,
        hard_vocab_limit=False,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def texts(*more):
    rng = random.Random(0)
    return ["", *("".join(rng.choices([*PARTS, *more], k=rng.randint(1, 9))) for _ in range(200))]


def assert_as_transformers(folder, *more, decodes=True):
    """Compare ids, roles and pairs, and the decoding of whatever has no unknown token."""
    tok, reference = toksmith.load(folder), AutoTokenizer.from_pretrained(folder)
    for text in texts(*more):
        assert tok.encode(text, parse_special=True) == reference.encode(text), text
        ids = tok.encode(text, add_special=False)
        if decodes and reference.unk_token_id not in ids:
            expected = reference.decode(ids, clean_up_tokenization_spaces=False)
            assert tok.decode(ids).strip() == expected.strip(), text
    for role in ROLES:
        assert getattr(tok.spec.config.roles, role) == getattr(reference, f"{role}_token_id"), role
    pair, expected = tok.model_inputs(["the"], ["cat"]), reference(["the"], ["cat"])
    for key in {"input_ids", "token_type_ids"}.intersection(pair, expected):
        assert pair[key].tolist() == expected[key]
    assert tok.spec.config.padding_side == reference.padding_side
    return tok


def model_folder(folder, family, **config):
    name, options = MODELS[family]
    (folder / name).write_bytes(trained(**options))
    return save(folder, tokenizer_config={"tokenizer_class": f"{family}Tokenizer", **config})


@pytest.mark.parametrize(
    ("family", "config"),
    [
        *((family, {}) for family in MODELS if family not in ("Nllb", "Pegasus")),
        ("XLMRoberta", {"add_prefix_space": False}),
        ("XLMRoberta", {"bos_token": "[BOS]", "cls_token": "[BOS]", "pad_token": "[PAD]"}),
        ("MBart", {"src_lang": "de_DE"}),
        ("MBart50", {"src_lang": "sl_SI"}),
        ("Albert", {"do_lower_case": False, "keep_accents": True}),
        ("XLNet", {"do_lower_case": True}),
        ("DebertaV2", {"do_lower_case": True, "split_by_punct": True}),
    ],
)
def test_a_model_file_gets_the_ids_and_steps_of_its_class(tmp_path, family, config):
    folder = model_folder(tmp_path, family, **config)
    assert_as_transformers(folder, "</s>", "<mask>", "[MASK]", "<pad>", "de_DE")


def test_pegasus_has_its_masks_and_spare_ids_first(tmp_path):
    tok = toksmith.load(model_folder(tmp_path, "Pegasus"))
    tokens = ["<pad>", "</s>", "<mask_1>", "<mask_2>", "<unk_2>", "<unk>"]
    assert list(map(tok.token_to_id, tokens)) == [0, 1, 2, 3, 4, 105]
    reference = AutoTokenizer.from_pretrained(tmp_path)
    for text in texts("</s>"):
        assert tok.encode(text, parse_special=True) == reference.encode(text)


@pytest.mark.parametrize("config", [{}, {"src_lang": "zul_Latn", "legacy_behaviour": True}])
def test_nllb_has_its_languages_and_then_its_mask_after_the_pieces(tmp_path, config):
    tok = toksmith.load(model_folder(tmp_path, "Nllb", **config))
    tokens = [*languages.NLLB.split(), "<mask>"]
    ids = list(range(len(tok.spec.model.pieces), tok.vocab_size))
    assert list(map(tok.token_to_id, tokens)) == ids
    # transformers numbers them as the published models do only if the sidecars list them.
    listed = {i: {"content": text, "special": True} for i, text in zip(ids, tokens, strict=True)}
    again = assert_as_transformers(
        model_folder(tmp_path, "Nllb", added_tokens_decoder=listed, **config)
    )
    assert again.encode("the cat") == tok.encode("the cat")


def test_pegasus_with_no_offset_keeps_the_files_ids(tmp_path):
    config = {"offset": 0, "mask_token_sent": None, "mask_token": None}
    tok = toksmith.load(model_folder(tmp_path, "Pegasus", **config))
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "spiece.model"))
    assert tok.encode(LINES[0]) == [*processor.encode(LINES[0]), 1]


def test_pegasus_has_its_masks_where_the_sidecars_number_them(tmp_path):
    listed = {2: {"content": "<mask_2>"}, 3: {"content": "<mask_1>"}}
    tok = toksmith.load(model_folder(tmp_path, "Pegasus", added_tokens_decoder=listed))
    assert (tok.spec.config.roles.mask, tok.token_to_id("<mask_1>")) == (2, 3)


def test_nllb_has_only_the_languages_that_the_sidecars_number(tmp_path):
    size = len(toksmith.load(model_folder(tmp_path, "Nllb")).spec.model.pieces)
    tokens = enumerate(["myv_Cyrl", "eng_Latn", "<mask>"], size)
    listed = {i: {"content": text, "special": True} for i, text in tokens}
    tok = assert_as_transformers(model_folder(tmp_path, "Nllb", added_tokens_decoder=listed))
    assert tok.vocab_size == size + 3


@pytest.mark.parametrize(
    ("family", "name"), [("MBart", "sentencepiece.bpe.model"), ("BigBird", "spiece.model")]
)
def test_the_mask_has_the_classs_place_whatever_the_file_has(tmp_path, family, name):
    (tmp_path / name).write_bytes(trained(**MODELS["XLNet"][1]))
    save(tmp_path, tokenizer_config={"tokenizer_class": f"{family}Tokenizer"})
    assert_as_transformers(tmp_path, "<mask>", "[MASK]")


@pytest.mark.parametrize(
    ("files", "special"),
    [
        ({"tokenizer_config": {"tokenizer_class": "ByT5Tokenizer"}}, "<pad>"),
        (
            {"tokenizer_config": {"tokenizer_class": "ByT5Tokenizer", "extra_ids": 2}},
            "<extra_id_1>",
        ),
        ({"config": {"model_type": "canine"}}, "\ue003"),
    ],
)
def test_byt5_and_canine_need_no_vocabulary(tmp_path, files, special):
    tok = assert_as_transformers(save(tmp_path, **files), special)
    assert tok.vocab_size == len(AutoTokenizer.from_pretrained(tmp_path))
    assert tok.token_to_id(special) not in tok.encode(special)


def test_a_bpe_file_stays_one_under_a_class_that_expects_unigram(tmp_path):
    tok = toksmith.load(model_folder(tmp_path, "Nllb", tokenizer_class="XLMRobertaTokenizer"))
    processor = sentencepiece.SentencePieceProcessor(model_proto=trained(model_type="bpe"))
    for text in LINES:
        assert tok.encode(text) == [0, *(i + 1 for i in processor.encode(text)), 2]


def test_a_token_that_the_sidecars_add_follows_those_of_the_class(tmp_path):
    size = toksmith.load(model_folder(tmp_path, "MBart")).vocab_size
    tok = toksmith.load(save(tmp_path, added_tokens={"<new>": size}))
    assert (tok.token_to_id("<mask>"), tok.token_to_id("<new>")) == (size - 1, size)


@pytest.mark.parametrize(
    ("family", "config", "cause"),
    [
        ("MBart", {"src_lang": "xx_XX"}, "src_lang stands for 'xx_XX'"),
        ("Albert", {"tokenizer_class": "PegasusTokenizer"}, "replaces its unknown piece"),
        ("Nllb", {"tokenizer_class": "M2M100Tokenizer"}, "needs the vocab.json"),
    ],
)
def test_files_that_dont_fit_their_class_are_refused(tmp_path, family, config, cause):
    with pytest.raises(FormatError, match=cause):
        toksmith.load(model_folder(tmp_path, family, **config))


def translator(folder, family, **config):
    """Its vocab.json has another order, lacks two of the model's pieces, and has some others."""
    model = trained(model_type="unigram" if family == "Marian" else "bpe")
    processor = sentencepiece.SentencePieceProcessor(model_proto=model)
    pieces = {*map(processor.id_to_piece, range(len(processor)))} - {"▁the", "Z"}
    vocab = sorted(pieces | {"中", "🙂🙂", "▁cats", "<pad>", ">>fr<<"})
    for name in ("source.spm", "target.spm") if family == "Marian" else ["sentencepiece.bpe.model"]:
        (folder / name).write_bytes(model)
    config["tokenizer_class"] = f"{family}Tokenizer"
    return save(folder, vocab={p: i for i, p in enumerate(vocab)}, tokenizer_config=config)


@pytest.mark.parametrize(
    ("family", "config"), [("Marian", {}), ("M2M100", {}), ("M2M100", {"src_lang": "zu"})]
)
def test_a_translator_cuts_by_its_model_and_numbers_by_its_vocab_json(tmp_path, family, config):
    tok = assert_as_transformers(translator(tmp_path, family, **config), "🙂🙂", "</s>")
    assert toksmith.load(tmp_path / "vocab.json") == tok
    text = " ".join(texts("🙂🙂"))
    assert tok.tokenize(text).ids == tok.encode(text)


def test_marians_language_code_is_one_token_even_if_it_is_unknown(tmp_path):
    tok = toksmith.load(translator(tmp_path, "Marian"))
    reference = AutoTokenizer.from_pretrained(tmp_path)
    for text in [">>fr<< his hat", ">>xx<<his", ">>xx<<", " >>xx<<", ">>x<< << a", "a >>xx<<"]:
        assert tok.encode(text) == reference.encode(text), text
    assert tok.encode(">>fr<< his hat")[0] == tok.token_to_id(">>fr<<")


def test_marian_keeps_a_text_that_only_starts_like_a_code(tmp_path):
    tok = toksmith.load(translator(tmp_path, "Marian"))
    assert tok.encode(">> his hat << is") == tok.encode(" >> his hat << is")


@pytest.mark.parametrize("family", ["Marian", "M2M100"])
def test_a_translators_long_text_is_cut_safely(tmp_path, family):
    tok = toksmith.load(translator(tmp_path, family))
    text = " ".join(texts("🙂🙂", "</s>")) * 60
    assert inner(tok).engine.next_cut(text, 1000) < 2000
    expected = AutoTokenizer.from_pretrained(tmp_path).encode(text)
    for threads in (1, 4):
        assert tok.encode(text, parse_special=True, threads=threads) == expected


@pytest.mark.parametrize("family", ["Marian", "M2M100"])
def test_only_toksmiths_own_file_holds_a_translator_exactly(tmp_path, family):
    tok = toksmith.load(translator(tmp_path, family))
    assert toksmith.load(tok.save(tmp_path / "a.toksmith")).spec == tok.spec
    with pytest.raises(LossyError, match="numbers it by another"):
        tok.save(tmp_path / "a.json")
    with pytest.warns(UserWarning, match="not exact"):
        saved = tokenizers.Tokenizer.from_file(str(tok.save(tmp_path / "a.json", lossy=True)))
    assert saved.encode("his hat").ids == tok.encode("his hat")


def test_a_translators_pieces_cant_be_changed(tmp_path):
    tok = toksmith.load(translator(tmp_path, "Marian"))
    for new_tokens in (1, ["hats"]):
        with pytest.raises(UnsupportedError, match="can't be changed"):
            toksmith.extend(tok, LINES * 9 if new_tokens == 1 else None, new_tokens=new_tokens)
    with pytest.raises(UnsupportedError, match="can't be changed"):
        toksmith.shrink(tok, LINES)


ESM = "<cls>\n<pad>\n<eos>\n<unk>\nt\nh\ne\nat\n.\n<null_1>\n<mask>"


@pytest.mark.parametrize("config", [{}, {"eos_token": "<pad>", "bos_token": "<new>"}])
def test_esm_finds_its_pieces_anywhere(tmp_path, config):
    save(tmp_path, vocab_txt=ESM, tokenizer_config={"tokenizer_class": "EsmTokenizer", **config})
    assert_as_transformers(tmp_path, "<mask>", "<null_1>", "\x1c")


def test_esms_vocabulary_is_known_with_no_sidecar(tmp_path):
    tok = toksmith.load(save(tmp_path, vocab_txt=ESM.replace("\n", "\r\n")))
    assert tok.encode("thxxe") == [0, 4, 5, 3, 6, 2]


LETTERS = {p: i for i, p in enumerate(["<pad>", "<s>", "</s>", "<unk>", *"|THEASÉthe'", "[ah]"])}
CTC = {"tokenizer_class": "Wav2Vec2CTCTokenizer"}


@pytest.mark.parametrize(
    ("vocab", "config"),
    [
        (LETTERS, {}),
        (LETTERS, {"do_lower_case": True}),
        (LETTERS, {"bos_token": "[BOS]"}),
        ({"eng": LETTERS, "fra": {"<unk>": 0}}, {"target_lang": "eng"}),
    ],
)
def test_wav2vec2_spells_a_text_and_decodes_frames(tmp_path, vocab, config):
    save(tmp_path, vocab=vocab, tokenizer_config=CTC | config)
    tok = assert_as_transformers(tmp_path, "<pad>", "[ah]", "|", "THE")
    reference, rng = AutoTokenizer.from_pretrained(tmp_path), random.Random(0)
    saved = tokenizers.Tokenizer.from_file(str(tok.save(tmp_path / "saved.json")))
    for size in range(60):
        frames = rng.choices([0, 0, 4, 4, 5, 6, 14], k=size % 12)
        assert tok.decode(frames) == reference.decode(frames) == saved.decode(frames, False)


def test_wav2vec2_writes_a_space_as_the_delimiter_that_its_config_states(tmp_path):
    config = CTC | {"word_delimiter_token": "'"}
    tok = toksmith.load(save(tmp_path, vocab=LETTERS, tokenizer_config=config))
    assert (tok.encode("T H"), tok.decode([5, 14, 6])) == ([5, 14, 6], "T H")


def test_wav2vec2_loads_as_transformers_saves_it(tmp_path):
    before = toksmith.load(save(tmp_path, vocab=LETTERS, tokenizer_config=CTC))
    AutoTokenizer.from_pretrained(tmp_path).save_pretrained(tmp_path / "saved")
    assert toksmith.load(tmp_path / "saved").encode("THE HAT") == before.encode("THE HAT")


def test_a_vocab_json_for_several_languages_needs_one_named(tmp_path):
    with pytest.raises(FormatError, match="such as 'eng', as \"target_lang\""):
        toksmith.load(save(tmp_path, vocab={"eng": LETTERS}, tokenizer_config=CTC))


def test_a_class_that_has_its_own_steps_takes_no_pattern(tmp_path):
    with pytest.raises(ArgumentError, match="Leave the argument out"):
        toksmith.load(save(tmp_path, vocab_txt=ESM), pattern=".")


@pytest.mark.parametrize("config", [{}, {"language": "hi", "task": "translate"}])
def test_whisper_starts_a_text_with_the_tokens_of_its_task(tmp_path, config):
    patterns = ["*token*_*.json", "added_tokens.json", "vocab.json", "merges.txt"]
    files = Path(snapshot_download("openai/whisper-tiny", allow_patterns=patterns))
    for file in (file for pattern in patterns for file in files.glob(pattern)):
        shutil.copyfile(file, tmp_path / file.name)
    saved = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    assert_as_transformers(save(tmp_path, tokenizer_config=saved | config), "<|en|>")


@pytest.mark.shared
@pytest.mark.parametrize("name", ["albert", "esm2", "marian", "xlnet"])
def test_real_folders_give_the_ids_of_transformers(shared, shared_models, tmp_path, name):
    ignore = shutil.ignore_patterns("tokenizer.json")
    folder = shutil.copytree(shared_models / name, tmp_path / name, ignore=ignore)
    tok, reference = toksmith.load(folder), AutoTokenizer.from_pretrained(folder)
    for text in json.loads((shared / "hard_texts.json").read_bytes()):
        assert tok.encode(text, parse_special=True) == reference.encode(text), text


@pytest.mark.parametrize("family", ["MBart", "Pegasus", "Marian", "M2M100", "Esm", "Wav2Vec2CTC"])
def test_a_wrong_setting_raises_only_toksmith_errors(tmp_path, family):
    if family in MODELS:
        model_folder(tmp_path, family)
    elif family in ("Marian", "M2M100"):
        translator(tmp_path, family)
    else:
        save(tmp_path, **{"vocab_txt": ESM} if family == "Esm" else {"vocab": LETTERS})
    keys = "src_lang target_lang language_codes offset word_delimiter_token added_tokens_decoder"
    values = [None, -1, 10**30, "", "t", [], {"0": {"content": ""}, "1": {"content": "<new>"}}]
    for key in [*keys.split(), "unk_token", "eos_token", "pad_token", "auto_map"]:
        for value in values:
            save(tmp_path, tokenizer_config={"tokenizer_class": f"{family}Tokenizer", key: value})
            with suppress(ToksmithError):
                tok = toksmith.load(tmp_path)
                tok.decode(tok.encode("the cat"))


@pytest.mark.parametrize("unknown", [-1, 1, 2**32])
def test_a_relabeled_model_needs_its_unknown_piece(unknown):
    model = Relabeled(("a",), Unigram(("a",), (0.0,), 0), unknown)
    with pytest.raises(FormatError, match="unknown id"):
        toksmith.Tokenizer(Spec(model=model))
