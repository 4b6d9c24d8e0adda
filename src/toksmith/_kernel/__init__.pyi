"""The C++ kernel. Each stub here describes the file of the same name in `kernel/python/`."""

from toksmith._kernel.bpe import *
from toksmith._kernel.decoding import *
from toksmith._kernel.documents import *
from toksmith._kernel.encoding import *
from toksmith._kernel.fit import *
from toksmith._kernel.matrices import *
from toksmith._kernel.sampling import *
from toksmith._kernel.shortcuts import *
from toksmith._kernel.tables import *
from toksmith._kernel.training import *
from toksmith._kernel.vocabulary import *

VERSION: str
BUILD: str
"""A hash of the sources that this build was made from."""

def backends() -> list[str]:
    """The instruction sets that this processor can run, the fastest first."""

def backend() -> str: ...
def use_backend(name: str, /) -> None: ...
