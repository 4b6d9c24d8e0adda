"""What a vocab.txt or a vocab.json leaves out, guessed and then checked against its pieces."""

import re
from collections.abc import Mapping, Sequence

from toksmith.errors import ArgumentError, UnsupportedError
from toksmith.formats import _evidence
from toksmith.formats._evidence import MANY, some
from toksmith.formats._transformers import families
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import Settings
from toksmith.spec import MARKER, BertNormalizer, Digits, Split, Splitter

_IDEOGRAPH = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_LARGE = 10_000
"""So many pieces that start a word come from text in which every common kind of piece occurs."""


def word_piece_family(vocab: Mapping[str, int], settings: Settings) -> Family:
    """Guess the family of a vocab.txt with no class. One not split as BERT's is refused."""
    words = _evidence.words_among(vocab)
    if len(words) > MANY and not any(word.startswith("##") for word in words):
        raise _unsettled('none of its pieces starts with "##"', _as_class("Bert"))
    joined = _joined(_PUNCTUATION, words)
    if len(joined) > max(5, len(words) // 100):
        raise _unsettled(f"BERT's split would cut {some(joined)}", _as_class("Bert"))
    if "[CLS]" not in vocab:
        return families.MPNET if "<s>" in vocab else families.BERT
    if vocab.get("<s>") == 0 and vocab.keys() >= set(families.MPNET.roles.values()):
        settings.corrected("its pieces show that it is MPNet's, whose texts start with <s>")
        return families.MPNET
    return families.BERT


def bert_normalizer(vocab: Mapping[str, int], settings: Settings) -> BertNormalizer:
    """Make the normalizer from the sidecars, and from BERT's defaults where the pieces allow."""
    lowercase, strip_accents, space_chinese = (
        settings.get(key, bool, None)
        for key in ("do_lower_case", "strip_accents", "tokenize_chinese_chars")
    )
    if lowercase is None:
        words = _evidence.words_among(vocab)
        lowercase = _is_uncased(words, settings)
        if not settings.class_name():
            if lowercase and strip_accents is None and _evidence.accented(words):
                settings.corrected("its pieces have accents, so a text keeps its own")
                strip_accents = False
            if space_chinese is None and len(joined := _joined(_IDEOGRAPH, words)) > 5:
                raise _unsettled(
                    f"BERT's split around each Chinese character would cut {some(joined)}",
                    '"tokenize_chinese_chars": false',
                )
    return BertNormalizer(
        space_chinese=space_chinese is not False,
        strip_accents=lowercase if strip_accents is None else strip_accents,
        lowercase=lowercase,
    )


def _is_uncased(words: Sequence[str], settings: Settings) -> bool:
    choice = '"do_lower_case": false or "do_lower_case": true'
    if not (cased := _evidence.capitalized(words)):
        letters = [word for word in words if len(word) == 1 and word != word.lower()]
        if len(letters) >= 26 and not settings.class_name():
            raise _unsettled(f"lower-casing would change {some(letters)}", choice)
        return True
    if settings.class_name():  # transformers lower-cases it, so a model may be tuned on either
        raise _unsettled(f"its class lower-cases, which would change {some(cased)}", choice)
    settings.corrected("its pieces have capitals, so a text is not lower-cased")
    return False


def _joined(alone: re.Pattern[str], words: Sequence[str]) -> list[str]:
    """Find the pieces in which a character that BERT sets apart has a neighbour."""
    bare = (word.removeprefix("##") for word in words)
    return [word for word in filter(alone.search, bare) if len(word) > 1]


def check_byte_level(vocab: Mapping[str, int]) -> None:
    """Refuse a vocab.json with no class unless it is spelled as GPT-2's or CLIP's is."""
    marks_words = "a</w>" in vocab and "<|startoftext|>" not in vocab
    # A large vocabulary of characters can have the letter "Ġ" too.
    if "Ġ" not in vocab or marks_words or f"{MARKER}a" in vocab:
        raise unknown_steps("this vocab.json is not byte-level, and nothing tells its steps")


def bpe_family(vocab: Mapping[str, int], made: Sequence[str]) -> Family:
    """Guess the family of a byte-level vocab.json with no class, whose merges make `made`."""
    text = " ".join(made)
    has_capitals = re.search("[A-Z]", text)
    if "a</w>" in vocab:
        if has_capitals:
            raise _unsettled("its pieces have capitals, which CLIP's don't", _as_class("CLIP"))
        return families.CLIP
    if not has_capitals and len(re.findall("Ġ[a-z]", text)) > 1000:
        raise _unsettled(
            "no merge has a capital, so its makers may lower-case a text", _as_class("GPT2")
        )
    is_roberta = {"<s>", "</s>", "<pad>", "<mask>"} <= vocab.keys()
    return families.ROBERTA if is_roberta else families.GPT2


def checked_split(split: Split, made: Sequence[str], settings: Settings) -> tuple[Splitter, ...]:
    """Choose the splitters, given the family's own `split`, which the pieces may rule out."""
    class_name = settings.class_name()
    cut = _evidence.cut_by([split], made)
    other_way = "load the model's tokenizer.json"
    # Many models name GPT-2's class, and keep their own split in a tokenizer.json.
    if len(cut) > (MANY if class_name else 0):
        raise _evidence.wrong_split(f"{class_name or 'GPT-2'}'s", cut, other_way)
    if class_name or (text := " ".join(made)).count(" Ġ") < _LARGE:
        return (split,)
    if not re.search("Ġ[!-/]", text):
        raise ArgumentError(
            "it holds no split pattern, and GPT-2's is not the one, since no piece joins a space "
            f"to the punctuation after it. Pass its makers' pattern= (--pattern), or {other_way}."
        )
    # Splitting at digits shows only in the run of whitespace before one.
    if not re.search("[0-9]", text) and re.search("[ĠĊĉ]{2}", text):
        settings.corrected("no merge has a digit, so each digit is a word of its own")
        return (Digits(individual=True), split)
    return (split,)


def unknown_steps(reason: str) -> UnsupportedError:
    return UnsupportedError(
        f"{reason}. If transformers can save it as a tokenizer.json, load that."
    )


def _as_class(family: str) -> str:
    return f'"tokenizer_class": "{family}Tokenizer", if that is its class,'


def _unsettled(reason: str, setting: str) -> UnsupportedError:
    return UnsupportedError(
        f"its files don't settle how a text is prepared: {reason}. Load the model's "
        f"tokenizer.json, or put {setting} in a tokenizer_config.json beside it. For that, the "
        "file's name must be vocab.txt or vocab.json."
    )
