"""A whole tokenizer."""

from typing import Literal

from toksmith.spec._config import Config
from toksmith.spec._decoders import Decoder
from toksmith.spec._models import Model
from toksmith.spec._normalizers import Normalizer
from toksmith.spec._splitters import Splitter
from toksmith.spec._steps import Data


class AddedToken(Data, frozen=True):
    """A token that is looked for in the text before the model sees it, leftmost and longest."""

    text: str
    id: int
    special: bool = False
    """A control token, which text can name only when the caller allows it."""
    normalized: bool = False
    """Looked for after the normalizers, not before them."""
    single_word: bool = False
    """Not matched next to a word character."""
    lstrip: bool = False
    """Swallows the whitespace before it."""
    rstrip: bool = False
    """Swallows the whitespace after it."""


class Slot(Data, frozen=True):
    """A place in a template: an id, or the ids of the first text ("A") or the second ("B")."""

    content: int | Literal["A", "B"]
    type_id: int = 0


class Template(Data, frozen=True):
    """What `add_special=True` puts around one text, and around a pair."""

    single: tuple[Slot, ...] = (Slot("A"),)
    pair: tuple[Slot, ...] = (Slot("A"), Slot("B", 1))


class TrimOffsets(Data, frozen=True):
    """Leave the spaces at a token's ends out of its offsets."""

    keep_prefix_space: bool = False
    """The first token keeps a single leading space, which stands for the one put before a text."""


class Spec(Data, frozen=True, kw_only=True):
    """Everything that decides a tokenizer's ids, in the order in which a text meets it."""

    added_tokens: tuple[AddedToken, ...] = ()
    normalizers: tuple[Normalizer, ...] = ()
    splitters: tuple[Splitter, ...] = ()
    model: Model
    template: Template = Template()
    trim_offsets: TrimOffsets | None = None
    decoders: tuple[Decoder, ...] = ()
    config: Config = Config()
    """The one part that a fingerprint leaves out."""
