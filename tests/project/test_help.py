"""The examples in the package's docstrings print what they show."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

import toksmith

PACKAGE = Path(toksmith.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if b">>> " in path.read_bytes()
)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_examples_of_a_module(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = import_module(name)
    result = doctest.testmod(module, globs={"toksmith": toksmith}, optionflags=doctest.ELLIPSIS)
    assert result.attempted
    assert not result.failed
