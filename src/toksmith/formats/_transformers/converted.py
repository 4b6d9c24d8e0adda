"""SentencePiece models whose class gives them other ids or other steps, as XLM-R's does.

transformers converts such a model to tokenizers' steps, and these are the same steps. So a folder
gives the same ids with its tokenizer.json and without it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from toksmith import spec as steps
from toksmith._support import LONG_PIECE, MOST_UNLISTED_TOKENS, check_limit
from toksmith.errors import FormatError
from toksmith.formats._transformers import languages
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import Settings, Token, special
from toksmith.formats._transformers.tokens import Tokens, finished, named_roles
from toksmith.spec import MARKER, Metaspace, Normalizer, Pattern, Replace, Spec, Splitter

_FAIRSEQ = ("<s>", "<pad>", "</s>", "<unk>")
_FAIRSEQ_ROLES = tuple(zip(("bos", "pad", "eos", "unk"), _FAIRSEQ, strict=True))
_CAMEMBERT = ("<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED")
_QUOTES = tuple(Replace(Pattern(pair, "literal"), '"') for pair in ("``", "''"))
_TRIM = steps.Strip(left=False)
_ONE_SPACE = Replace(Pattern(" {2,}", "oniguruma"), " ")
_ONE_SIGN = replace(_ONE_SPACE, content=MARKER)
_AS_BERT = "cls A sep | B:1 sep:1"
_AS_ROBERTA = "bos A eos | eos B eos"
_LANGUAGE_FIRST, _LANGUAGE_LAST = "language A | B | eos", "A | B | eos language"


class _Recipe(NamedTuple):
    """How a class differs from the file."""

    normalizers: tuple[Normalizer, ...]
    splitters: tuple[Splitter, ...]
    wrapping: str
    """As `finished` takes it."""
    first: Sequence[str] = ()
    """The pieces that come before the file's."""
    dropped: int = 0
    """How many of the file's first pieces those replace."""
    languages: str = ""
    """The tokens that follow the pieces, before the mask."""
    language: str = ""
    """The one that goes with a text, unless src_lang names another."""


def _recipe(pipeline: str, charsmap: tuple[Normalizer, ...], settings: Settings) -> _Recipe:
    has_prefix = settings.get("add_prefix_space", bool, True)
    signs, stated = (Metaspace(),), (Metaspace(prepend="always" if has_prefix else "never"),)
    words = steps.WhitespaceSplit()
    lower = (steps.Lowercase(),) * settings.get("do_lower_case", bool, pipeline == "albert")
    no_accents = (steps.NFKD(), steps.StripAccents())
    xlm_roberta = _Recipe(charsmap, (words, *stated), _AS_ROBERTA, _FAIRSEQ, dropped=3)
    mbart50 = _Recipe(
        (*charsmap, _TRIM, _ONE_SPACE),
        signs,
        _LANGUAGE_FIRST,
        _FAIRSEQ,
        3,
        languages.MBART50,
        "en_XX",
    )
    match pipeline:
        case "xlmroberta":
            return xlm_roberta
        case "camembert":
            return xlm_roberta._replace(first=_CAMEMBERT, dropped=1)
        case "mbart50":
            return mbart50
        case "mbart":
            return mbart50._replace(
                normalizers=(*charsmap, _TRIM, _ONE_SIGN),
                splitters=(words, *signs),
                wrapping=_LANGUAGE_LAST,
                languages=languages.MBART,
            )
        case "nllb":
            is_legacy = settings.get("legacy_behaviour", bool, False)
            return mbart50._replace(
                normalizers=(*charsmap, _ONE_SPACE) if charsmap else (),
                wrapping=_LANGUAGE_LAST if is_legacy else _LANGUAGE_FIRST,
                languages=languages.NLLB,
                language="eng_Latn",
            )
        case "pegasus":
            first = _pegasus_first(settings)
            lines = charsmap or (Replace(Pattern("\n", "literal"), " "),)
            return _Recipe((*lines, _ONE_SPACE), signs, "A | B | eos", first, dropped=2)
        case "albert":
            accents = () if settings.get("keep_accents", bool, False) else no_accents
            return _Recipe((*_QUOTES, *accents, *lower, *charsmap), (words, *stated), _AS_BERT)
        case "xlnet":
            normalizers = (*_QUOTES, *no_accents, *lower, *charsmap)
            return _Recipe(normalizers, (words, *signs), "A sep | B:1 sep:1 | cls:2")
        case "bigbird":
            no_last_spaces = Replace(Pattern(r"(?<! ) +\z", "oniguruma"), "")
            return _Recipe((no_last_spaces, _ONE_SIGN), stated, _AS_BERT)
        case "debertav2":
            blanks = Replace(Pattern(r"\s{2,}|[\n\r\t]", "oniguruma"), " ")
            clean = (*charsmap, _TRIM, _ONE_SPACE) if charsmap else (blanks, steps.NFC(), _TRIM)
            marks = (steps.Punctuation(),) * settings.get("split_by_punct", bool, False)
            sign = Metaspace(prepend="always" if has_prefix else "first")
            return _Recipe((*lower, *clean), (*marks, sign), _AS_BERT)
    raise AssertionError(f"{pipeline} is converted, but has no recipe")


def _pegasus_first(settings: Settings) -> list[str]:
    """List the padding, the EOS and `offset` more tokens. BigBird-Pegasus has no more."""
    offset = check_limit(settings.get("offset", int, 103), MOST_UNLISTED_TOKENS, "spare ids")
    defaults = {"mask_token_sent": "<mask_1>", "mask_token": "<mask_2>"}
    masks = (
        special(settings.get(key, str | Token, text)).content for key, text in defaults.items()
    )
    spare = [*masks, *(f"<unk_{number}>" for number in range(2, offset))][: max(offset, 0)]
    stated = {i: token.content for i, token in settings.numbered_tokens().items()}
    return [stated.get(i, piece) for i, piece in enumerate(["<pad>", "</s>", *spare])]


def convert(file: Spec, settings: Settings, family: Family) -> Spec:
    """Make the class's tokenizer from `file`, which is SentencePiece's own."""
    tables = [s.charsmap for s in file.normalizers if isinstance(s, steps.SentencePieceNormalizer)]
    recipe = _recipe(family.pipeline, tuple(map(steps.Precompiled, filter(None, tables))), settings)
    named = named_roles(settings, family)
    # A role keeps its place among the first pieces, whatever the sidecars call it.
    names = {old: token.content for role, old in _FAIRSEQ_ROLES if (token := named.get(role))}
    first = [names.get(piece, piece) for piece in recipe.first]
    model = _model(file.model, recipe, first, is_bpe=family.pipeline == "nllb")
    numbered, mask = settings.numbered_tokens(), named.get("mask")
    last = [Token(code, special=True) for code in recipe.languages.split()]
    if mask and "<unk>" in recipe.first:  # fairseq's mask is last, even if the file has one too
        last.append(mask)
        if isinstance(model, steps.Unigram) and mask.content in model.pieces:
            pieces = (*model.pieces, *(token.content for token in last))
            model = replace(model, pieces=pieces, scores=(*model.scores, *[0.0] * len(last)))
        if family.pipeline == "nllb" and any(t.content == mask.content for t in numbered.values()):
            last = []  # its languages can be any, so a list that reaches the mask is complete
    spec = Spec(
        normalizers=recipe.normalizers,
        splitters=recipe.splitters,
        model=model,
        decoders=tuple(step for step in recipe.splitters if isinstance(step, Metaspace)),
        config=steps.Config(padding_side="left" if family.pipeline == "xlnet" else "right"),
    )

    tokens = Tokens(spec)
    tokens.add_listed(numbered, last)
    control = [*first, *(token.text for token in file.added_tokens)]
    own = [Token(text, special=True) for text in control if tokens.id_of(text) is not None]
    if isinstance(model, steps.MergeBPE):  # no merge makes a user-defined piece
        whole = (file.model.pieces[i] or "" for i in steps.kinds(file.model).user_defined)
        own += (Token(text, normalized=False) for text in whole)
    # The sidecars' flags count for more than the file's, and those for more than the class's.
    stated = [*settings.roles().values(), *settings.other_special_tokens()]
    tokens.add_missing([*named.values(), *own, *stated])
    language = recipe.language and settings.get("src_lang", str, recipe.language)
    return finished(spec, tokens, settings, named, recipe.wrapping, language)


def _model(
    model: steps.Model, recipe: _Recipe, first: Sequence[str], *, is_bpe: bool
) -> steps.Model:
    """Put `first` before the pieces. A BPE file stays one, whichever kind its class expects."""
    if not isinstance(model, steps.Unigram | steps.ScoreBPE) or model.unknown is None:
        raise _other_model("it is no Unigram or BPE model with an unknown piece")
    if not steps.reserved(model).issuperset(range(recipe.dropped)):
        raise _other_model("it doesn't start with the control pieces that the class replaces")
    pieces = (*first, *model.pieces[recipe.dropped :])
    if "<unk>" in recipe.first:
        unknown = recipe.first.index("<unk>")
    elif model.unknown >= recipe.dropped:
        unknown = model.unknown - recipe.dropped + len(first)
    else:
        raise _other_model("the class replaces its unknown piece")
    if is_bpe or isinstance(model, steps.ScoreBPE):
        merges = _every_pair({piece: i for i, piece in enumerate(pieces) if piece})
        return steps.MergeBPE(pieces, merges, unknown=unknown, fuse_unknown=True)
    # transformers gives its spare pieces this score, from which that of unknown text follows.
    scores = (-100.0 if piece.startswith(("<unk_", "<unk>N")) else 0.0 for piece in recipe.first)
    return steps.Unigram(pieces, (*scores, *model.scores[recipe.dropped :]), unknown)


def _every_pair(ids: Mapping[str, int]) -> tuple[steps.Pair, ...]:
    """List every way to join two pieces into a third, in the order of the ids that they make."""
    check_limit(max(map(len, ids)), LONG_PIECE, "characters in a piece of this class's model")
    return tuple(
        (piece[:cut], piece[cut:])
        for piece in ids
        for cut in range(1, len(piece))
        if piece[:cut] in ids and piece[cut:] in ids
    )


def _other_model(reason: str) -> FormatError:
    return FormatError(
        f"this is not a model for the class that its sidecars name: {reason}. Mend their "
        "tokenizer_class, or name the file itself for SentencePiece's own ids."
    )
