"""A reader for each name that "tokenizer.ggml.model" can have."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from msgspec.structs import replace

from toksmith import spec
from toksmith.errors import UnsupportedError
from toksmith.formats._evidence import capitalized, some, words_among
from toksmith.formats._gguf.metadata import Metadata, damaged, unsupported
from toksmith.formats._gguf.pre import RULES, Rule
from toksmith.formats._gguf.vocabulary import BYTE, CONTROL, UNKNOWN, USER_DEFINED, Vocabulary
from toksmith.spec import MARKER, ByteLevel, Config, Pattern, Replace, Slot, Spec

_NO_LIMIT = 2**31 - 1
_RWKV_ESCAPE = re.compile(rb"(?s)\\(x[0-9a-f]{2}|.)")
_RWKV_LETTERS = {b"t": b"\t", b"n": b"\n", b"r": b"\r"}


def _llama(file: Metadata, vocabulary: Vocabulary) -> Spec:
    """Read SentencePiece's BPE, but cut user-defined tokens out first, and give unused ones."""
    prefix = file.flag("tokenizer.ggml.add_space_prefix", True)
    roles = vocabulary.roles(bos=1, eos=2, unk=0)
    byte_fallback = all(piece in vocabulary.ids for piece in spec.BYTE_PIECES)
    control = tuple(i for i in vocabulary.of_types(CONTROL, UNKNOWN).values() if i != roles.unk)
    normalizer = spec.SentencePieceNormalizer(
        add_dummy_prefix=prefix, remove_extra_whitespaces=False
    )
    scores, kinds = vocabulary.scores(), spec.PieceKinds(control)
    return Spec(
        added_tokens=vocabulary.added_tokens(),
        normalizers=(normalizer,),
        model=spec.ScoreBPE(vocabulary.pieces, scores, roles.unk, byte_fallback, kinds),
        template=vocabulary.template(roles, bos=True, eos=False),
        decoders=_unescaping(prefix),
        config=Config(roles),
    )


def _t5(file: Metadata, vocabulary: Vocabulary) -> Spec:
    """Read Unigram, with SentencePiece's normalizer and the arithmetic of tokenizers."""
    collapse = file.flag("tokenizer.ggml.remove_extra_whitespaces", False)
    prefix = file.flag("tokenizer.ggml.add_space_prefix", False) or collapse
    charsmap = file.array("tokenizer.ggml.precompiled_charsmap", int)
    normalizer = spec.SentencePieceNormalizer(
        charsmap=bytes(byte & 0xFF for byte in charsmap),
        add_dummy_prefix=prefix,
        remove_extra_whitespaces=collapse,
    )
    nfc = (spec.NFC(),) if file.flag("tokenizer.ggml.normalizer.nfc", False) else ()
    roles = vocabulary.roles(eos=1, unk=2, pad=0)
    pieces = vocabulary.without(vocabulary.of_types(UNKNOWN, CONTROL))
    scores = tuple(
        0.0 if kind in (UNKNOWN, CONTROL, USER_DEFINED, BYTE) else score
        for score, kind in zip(vocabulary.scores(), vocabulary.types, strict=True)
    )
    return Spec(
        added_tokens=vocabulary.added_tokens(),
        normalizers=(*nfc, normalizer),
        model=spec.Unigram(pieces, scores, roles.unk),
        template=vocabulary.template(roles, bos=False, eos=True),
        decoders=_unescaping(prefix),
        config=Config(roles),
    )


def _bert(file: Metadata, vocabulary: Vocabulary) -> Spec:
    """Read WordPiece, whose pieces the file spells "▁word" and "ing" for "word" and "##ing"."""
    cls = vocabulary.roles(bos=vocabulary.roles(cls=101).cls).bos
    roles = replace(vocabulary.roles(unk=100, sep=102, pad=0, mask=103), cls=cls)
    if cls is None or roles.sep is None or roles.unk is None:
        raise damaged("its WordPiece vocabulary lacks the id of [CLS], [SEP] or [UNK]")
    added = tuple(token for token in vocabulary.added_tokens() if token.text[0] != MARKER)
    as_spelled = {None, MARKER, *(token.text for token in added)}
    pieces = tuple(
        piece if piece is None or piece in as_spelled
        else piece[1:] if piece[0] == MARKER
        else "##" + piece
        for piece in vocabulary.pieces
    )  # fmt: skip
    return Spec(
        added_tokens=added,
        normalizers=_bert_normalizers(file, pieces),
        splitters=(spec.BertSplit(),),
        model=spec.WordPiece(pieces, roles.unk, max_characters=_NO_LIMIT),
        template=spec.bert_wrapping(cls, roles.sep),
        decoders=(spec.WordPieceDecoder(),),
        config=Config(roles),
    )


def _bert_normalizers(file: Metadata, pieces: Iterable[str | None]) -> tuple[spec.Normalizer, ...]:
    """Make BERT's normalizers, with llama.cpp's rule: only the start of a decomposition is kept.

    So it drops marks of every kind, and all of a Hangul syllable but its first consonant.
    """
    key = "tokenizer.ggml.normalizer.lowercase"
    if key not in file.values and (cased := capitalized(words_among(pieces))):
        raise UnsupportedError(
            f"it has no {key}, so llama.cpp lower-cases a text, which would change {some(cased)}. "
            "Load the tokenizer of the model that it was converted from."
        )
    lowercase = file.flag(key, True)
    strip_accents = file.flag("tokenizer.ggml.normalizer.strip_accents", lowercase)
    steps = (
        Replace(Pattern(r"[\v\f\u0085]", "oniguruma"), " "),  # BERT would delete these
        spec.BertNormalizer(strip_accents=strip_accents, lowercase=lowercase),
    )
    rest = Replace(Pattern(r"[\p{M}\u1161-\u1175\u11a8-\u11c2]+", "oniguruma"), "")
    return (*steps, rest) if strip_accents else steps


def _rwkv(file: Metadata, vocabulary: Vocabulary) -> Spec:
    """Read a longest-match model over bytes, which the file spells with Python's escapes."""
    added = vocabulary.added_tokens()
    escaped = vocabulary.without(token.text for token in added)
    pieces = tuple(piece and spec.spell(_unescape(piece)) for piece in escaped)
    roles = vocabulary.roles()
    return Spec(
        added_tokens=added,
        splitters=(ByteLevel(),),
        model=spec.LongestMatch(pieces, roles.unk),
        decoders=(ByteLevel(),),
        config=Config(roles),
    )


def _unescape(piece: str) -> bytes:
    def meaning(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        return bytes([int(code[1:], 16)]) if len(code) == 3 else _RWKV_LETTERS.get(code, code)

    return _RWKV_ESCAPE.sub(meaning, piece.encode())


def _whitespace(file: Metadata, vocabulary: Vocabulary) -> Spec:
    """Read BPE by a list of merges, on the words between whitespace."""
    rule = _named_rule(file)
    lowercase = file.flag("tokenizer.ggml.normalizer.lowercase", rule != RULES["whitespace"])
    normalizers = (spec.Lowercase(), *rule.normalizers) if lowercase else rule.normalizers
    splitters = (spec.WhitespaceSplit(), *rule.splitters)
    return _bpe(file, vocabulary, rule=rule._replace(normalizers=normalizers, splitters=splitters))


def _named_rule(file: Metadata) -> Rule:
    """Look up the steps that "tokenizer.ggml.pre" names."""
    name = file.text("tokenizer.ggml.pre") or "default"
    if name not in RULES:
        raise unsupported(f"the pre-tokenizer {name[:60]!r}")
    return RULES[name]


def _bpe(file: Metadata, vocabulary: Vocabulary, *, rule: Rule) -> Spec:
    roles = vocabulary.roles()
    pieces, splitters = vocabulary.pieces, rule.splitters
    decoders: tuple[spec.Decoder, ...] = _unescaping(strip_prefix=False)
    scheme = file.text("tokenizer.ggml.metaspace.prepend_scheme") or "never"
    if scheme == "first" and rule.spelling == "metaspace":
        splitters = (spec.Metaspace(prepend="first", split=False), *splitters)
        decoders = _unescaping(strip_prefix=True)
    elif scheme != "never":
        raise unsupported(f"the prepend_scheme {scheme[:60]!r} with this pre-tokenizer")
    if rule.spelling == "bytes":
        splitters, decoders = (*splitters, ByteLevel()), (ByteLevel(),)
        # DeepSeek's added token "À" is that letter, not the byte that the letter spells.
        letters = vocabulary.of_types(USER_DEFINED).keys() & set(spec.spell(spec.NEVER_IN_UTF8))
        pieces = vocabulary.without(letters)

    model = spec.MergeBPE(
        pieces,
        _merges(file),
        whole_words=rule.whole_words,
        unknown=roles.unk if rule.gives_unknown else None,
        byte_fallback=rule.spelling != "bytes" and not rule.gives_unknown,
    )
    # Where BOS or EOS is wanted and has no id, llama.cpp takes Falcon's.
    ids = vocabulary.roles(bos=11, eos=11)
    template = vocabulary.template(ids, bos=rule.bos, eos=False, sep=rule.sep)
    if rule.insists_on_bos and ids.bos is not None and template.single[0] != Slot(ids.bos):
        template = spec.Template((Slot(ids.bos), *template.single), (Slot(ids.bos), *template.pair))
    return Spec(
        added_tokens=vocabulary.added_tokens(),
        normalizers=rule.normalizers,
        splitters=splitters,
        model=model,
        template=template,
        decoders=decoders,
        config=Config(roles),
    )


def _merges(file: Metadata) -> tuple[tuple[str, str], ...]:
    """Read the merges as pairs. One that is listed twice has its earlier place."""
    if "tokenizer.ggml.merges" not in file.values:
        raise damaged("its BPE has no merges")
    pairs = []
    for merge in dict.fromkeys(file.array("tokenizer.ggml.merges", bytes)):
        text = merge.decode(errors="replace")
        if (space := text.find(" ", 1)) > 0:
            pairs.append((text[:space], text[space + 1 :]))
    return tuple(pairs)


def _unescaping(strip_prefix: bool) -> tuple[spec.Decoder, ...]:
    steps = (Replace(Pattern(MARKER, "literal"), " "), spec.ByteFallback(), spec.Fuse())
    return (*steps, spec.StripPieces(" ", start=1)) if strip_prefix else steps


MODELS: Mapping[str, Callable[[Metadata, Vocabulary], Spec]] = {
    "llama": _llama,
    "t5": _t5,
    "bert": _bert,
    "rwkv": _rwkv,
    "gpt2": lambda file, vocabulary: _bpe(file, vocabulary, rule=_named_rule(file)),
    "whitespace": _whitespace,
    "gemma4": partial(_bpe, rule=RULES["gemma4"]),
}
