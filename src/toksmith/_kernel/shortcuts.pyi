from collections.abc import Callable
from typing import TypeVar

from toksmith._kernel.decoding import Decoder
from toksmith._kernel.encoding import Engine

_Method = TypeVar("_Method", bound=Callable[..., object])

class ShortcutOwner:
    """The base of a class whose methods have shortcuts, which answer short calls in the kernel."""

def open_shortcuts(owner: ShortcutOwner, engine: Engine, decoder: Decoder | None, /) -> None:
    """Give an object's shortcuts what they run, once. With no decoder, its method decodes."""

def encode_shortcut(method: _Method, /) -> _Method: ...
def count_shortcut(method: _Method, /) -> _Method: ...
def decode_shortcut(method: _Method, /) -> _Method: ...
