import random

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as schema

import toksmith
from toksmith import formats
from toksmith.errors import FormatError, ToksmithError, UnsupportedError
from toksmith.formats._sentencepiece.proto import ModelProto
from toksmith.spec import (
    AddedToken,
    PieceKinds,
    Roles,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Template,
    Unigram,
)

NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)
PIECES = [
    *[("<unk>", UNKNOWN), ("<s>", CONTROL), ("</s>", CONTROL), ("<x>", USER_DEFINED)],
    *[("aa", UNUSED), ("▁", NORMAL), ("a", NORMAL), ("▁a", NORMAL)],
]
BYTES = [(f"<0x{byte:02X}>", BYTE) for byte in range(256)]


def model_file(pieces=PIECES, score=-1.0, **trainer):
    model = schema.ModelProto(trainer_spec=schema.TrainerSpec(**trainer))
    for text, kind in pieces:
        model.pieces.add(piece=text, score=score, type=kind)
    return model.SerializeToString()


def read(data):
    return formats.read(data, name="any.name")


def test_our_schema_is_a_part_of_sentencepieces():
    def compare(ours, theirs):
        for field in ours.fields:
            other = theirs.fields_by_name[field.name]
            for fact in ("number", "type", "is_repeated", "default_value"):
                assert getattr(field, fact) == getattr(other, fact), field.name
            if field.message_type:
                compare(field.message_type, other.message_type)

    compare(ModelProto.DESCRIPTOR, schema.ModelProto.DESCRIPTOR)


def test_absent_settings_take_their_defaults():
    spec = read(model_file())
    texts = tuple(text for text, _ in PIECES)
    assert spec.model == Unigram(texts, (-1.0,) * 8, 0, kinds=PieceKinds((1, 2), (3,), (4,)))
    assert spec.normalizers == (SentencePieceNormalizer(kept=("<x>",)),)
    assert spec.decoders == (SentencePieceDecoder(),)
    assert spec.added_tokens == (AddedToken("<s>", 1, True), AddedToken("</s>", 2, True))
    assert spec.template == Template()


def test_roles_are_control_pieces_found_by_their_text():
    data = model_file(bos_id=5, eos_piece="<s>", bos_piece="<x>", pad_piece="</s>")
    reference = sentencepiece.SentencePieceProcessor(model_proto=data)
    assert (reference.bos_id(), reference.eos_id(), reference.pad_id()) == (-1, 1, 2)
    assert read(data).config.roles == Roles(eos=1, pad=2, unk=0)


@pytest.mark.parametrize("model_type", ["UNIGRAM", "BPE", "WORD", "CHAR"])
@pytest.mark.parametrize(
    "pieces",
    [[*PIECES, *BYTES, ("\0", NORMAL)], [("a" * 200, NORMAL), *PIECES, *BYTES]],
    ids=["a null piece", "a long first piece"],
)
def test_an_odd_file_gives_sentencepieces_ids(model_type, pieces):
    data = model_file(pieces, model_type=model_type, byte_fallback=True)
    reference = sentencepiece.SentencePieceProcessor(model_proto=data)
    text = "a\0 aaa<x>é \0"
    assert toksmith.Tokenizer(read(data)).encode(text) == reference.encode(text)


@pytest.mark.parametrize("model_type", ["UNIGRAM", "BPE"])
def test_byte_fallback_needs_no_unknown_piece(model_type):
    data = model_file(PIECES[1:] + BYTES, model_type=model_type, byte_fallback=True)
    reference = sentencepiece.SentencePieceProcessor(model_proto=data)
    assert toksmith.Tokenizer(read(data)).encode("aé a") == reference.encode("aé a")


def test_text_names_a_control_piece_only_when_allowed():
    tok = toksmith.Tokenizer(read(model_file()))
    assert 2 not in tok.encode("a</s>")
    assert tok.encode("a</s>", parse_special=True) == [7, 2]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (model_file([*PIECES, ("a", UNUSED)]), "the piece 'a' 2 times"),
        (model_file([*PIECES, ("", NORMAL)]), "piece 8 is empty"),
        (model_file(PIECES[1:]), "0 pieces of the type UNKNOWN"),
        (model_file([*PIECES, ("?", UNKNOWN)]), "2 pieces of the type UNKNOWN"),
        (model_file(PIECES + BYTES), "not byte_fallback"),
        (model_file(PIECES + BYTES[1:], byte_fallback=True), "not <0x00> to <0xFF>"),
        (model_file(score=float("nan")), "not a number"),
        (model_file().replace(b"<x>", b"<\xff>"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_model_says_what_is_wrong(data, cause):
    with pytest.raises(FormatError, match=f"^any.name: this SentencePiece .*{cause}"):
        read(data)


def test_a_huge_file_is_refused_before_it_is_parsed():
    with pytest.raises(UnsupportedError, match="more than 64 MB"):
        read(model_file() + b"\n\0" * (32 << 20))


def test_a_file_cut_anywhere_is_an_error():
    data = model_file(model_type="BPE")
    for size in range(len(data)):
        with pytest.raises(FormatError):
            read(data[:size])


def test_a_changed_byte_raises_only_toksmith_errors():
    rng = random.Random(0)
    for _ in range(300):
        data = bytearray(model_file(model_type=rng.randint(1, 4)))
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            tok = toksmith.Tokenizer(read(bytes(data)))
            tok.decode(tok.encode("a aa<x>é"))
        except ToksmithError:
            pass


@pytest.mark.shared
def test_a_real_space_is_not_taken_for_the_dummy_prefix(shared):
    tok = toksmith.load(shared / "vocab/llama2/tokenizer.model")
    assert tok.encode(" x") == [29871, 921]
    assert tok.decode(tok.encode("    x")) == "    x"


@pytest.mark.shared
@pytest.mark.parametrize("text", ["a </s> b", "＜/s＞"])
def test_no_text_yields_t5s_end_of_sequence(shared, text):
    assert 1 not in toksmith.load(shared / "vocab/t5-small/spiece.model").encode(text)


@pytest.mark.shared
def test_the_model_keeps_a_mark_that_tokenizer_json_loses(shared):
    tok = toksmith.load(shared / "vocab/xlm-roberta-base/sentencepiece.bpe.model")
    assert tok.decode(tok.encode("Vie\u0323\u0302t")) == "Vi\u1ec7t"
