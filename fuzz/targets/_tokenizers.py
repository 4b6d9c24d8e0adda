"""Small tokenizers that have every step between them, and what is done with one that loads."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from toksmith import Tokenizer, ToksmithError, spec
from toksmith.formats import WRITTEN
from toksmith.spec import AddedToken, Pattern, Slot, Spec
from toksmith.spec._alphabet import ALPHABET, BYTE_PIECES

TEXT = " Ab ab<s>abc 12,  é▁中\n<x> ab"
PIECES = ("<unk>", "<s>", "<x>", "▁", "a", "b", "ab", "▁ab", "##b")

_SCORES = tuple(-number / 3 for number in range(len(PIECES)))
_KINDS = spec.PieceKinds(control=(1,), user_defined=(2,), unused=(8,))
_ADDED = (AddedToken("<s>", 1, special=True), AddedToken("Ab", 9, normalized=True, lstrip=True))
_WRAPPED = (Slot(1), Slot("A"), Slot(1))
_BLANKS = Pattern(r" +|\n$", "oniguruma")

BYTE_LEVEL = Spec(
    added_tokens=(AddedToken("<s>", 258, special=True),),
    splitters=(spec.PrefixSpace(), spec.Digits(), spec.ByteLevel()),
    model=spec.MergeBPE((*ALPHABET, "ab", "Ġab"), (("a", "b"), ("Ġ", "ab"))),
    trim_offsets=spec.TrimOffsets(),
    decoders=(spec.ByteLevel(),),
)
_WORD_PIECE = Spec(
    added_tokens=_ADDED,
    normalizers=(spec.BertNormalizer(), spec.Strip()),
    splitters=(spec.BertSplit(), spec.FixedLength(3)),
    model=spec.WordPiece(PIECES, 0),
    template=spec.Template(_WRAPPED, (*_WRAPPED, Slot("B", 1), Slot(1, 1))),
    decoders=(spec.WordPieceDecoder(), spec.CTC()),
    config=spec.Config(
        spec.Roles(bos=1, pad=1, unk=0),
        max_length=64,
        truncation=spec.Truncation(16, stride=1),
        padding=spec.Padding(16, multiple=8, type_id=1),
        chat_templates=(("default", "{{ messages }}"),),
        named_tokens=(("image_token", "<s>"),),
    ),
)
_MERGES = Spec(
    added_tokens=_ADDED,
    normalizers=(spec.NFKC(), spec.Prepend("▁"), spec.Replace(_BLANKS, "▁"), spec.Lowercase()),
    splitters=(spec.Split(Pattern(",", "literal")), spec.Punctuation(), spec.UnicodeScripts()),
    model=spec.MergeBPE(PIECES, (("a", "b"), ("▁", "ab")), unknown=0, fuse_unknown=True),
    decoders=(spec.Replace(_BLANKS, " "), spec.ByteFallback(), spec.Fuse(), spec.StripPieces(" ")),
    config=spec.Config(dropout=0.1),
)
_UNIGRAM = Spec(
    normalizers=(spec.Nmt(), spec.NFD(), spec.StripAccents(), spec.Precompiled(b"")),
    splitters=(spec.WhitespaceSplit(), spec.Metaspace()),
    model=spec.Unigram(PIECES, _SCORES, 0),
    decoders=(spec.Metaspace(), spec.SuffixDecoder()),
)
SENTENCEPIECE = [
    Spec(
        added_tokens=_ADDED[:1],
        normalizers=(spec.SentencePieceNormalizer(kept=("<x>",)),),
        model=model,
        decoders=(spec.SentencePieceDecoder(),),
        config=spec.Config(spec.Roles(bos=1, unk=0)),
    )
    for model in (
        spec.Unigram(PIECES, _SCORES, 0, kinds=_KINDS),
        spec.ScoreBPE(PIECES + tuple(BYTE_PIECES), _SCORES + (0.0,) * 256, 0, True, _KINDS),
        spec.WholeWords(PIECES, 0, kinds=_KINDS),
        spec.Characters(PIECES, 0, kinds=_KINDS),
    )
]
SPECS = [
    BYTE_LEVEL,
    _WORD_PIECE,
    _MERGES,
    _UNIGRAM,
    *SENTENCEPIECE,
    Spec(splitters=(spec.Whitespace(),), model=spec.LongestMatch(PIECES, 0)),
    Spec(splitters=(spec.ByteLevel(),), model=spec.RankBPE(("a", "b", None, "ab"))),
]


def saved(tok: Tokenizer, format: str) -> Path:
    with warnings.catch_warnings(action="ignore"):
        return tok.save(scratch() / format, format, lossy=True)


def scratch() -> Path:
    """A folder that lasts as long as the process."""
    return Path(_scratch().name)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def use(source: Spec) -> None:
    """Compile it, and make every kind of call. One that is refused doesn't stop the others."""
    for call in _calls(Tokenizer(source)):
        with suppress(ToksmithError):
            call()


def _calls(tok: Tokenizer) -> Iterator[Callable[[], object]]:
    yield lambda: tok.decode(tok.encode(TEXT))
    yield lambda: tok.tokenize(TEXT, parse_special=True).pieces
    yield lambda: tok.decode_bytes(range(min(tok.vocab_size, 9)), skip_special=True)
    yield lambda: tok.token_to_id(b"a")
    yield lambda: tok.sample(TEXT, seed=0)
    yield lambda: tok.model_inputs([TEXT, ""], ["a", TEXT], pad_id=0)
    yield lambda: tok.model_inputs([TEXT], truncation="saved", padding="saved")
    yield lambda: tok.model_inputs([TEXT], truncation=True, padding="max_length")
    for format in WRITTEN:
        yield partial(saved, tok, format)
