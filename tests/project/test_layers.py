"""The rules of the layout that import-linter, which holds the layers, can't see."""

import ast
import re
from pathlib import Path

import toksmith

PACKAGE = Path(toksmith.__file__).parent


def test_no_lazy_attribute_takes_a_lock_that_a_fork_could_leave_held():
    pattern = re.compile(rb"functools(\.| import .*)cached_property")
    users = [path.stem for path in PACKAGE.rglob("*.py") if pattern.search(path.read_bytes())]
    assert users == ["lazy"]


def test_only_the_binding_includes_python():
    kernel = Path(__file__).parents[2] / "kernel"
    users = {path.parent.name for path in kernel.rglob("*.*") if b"nanobind/" in path.read_bytes()}
    assert users == {"python"}


def test_only_the_core_touches_a_tokenizers_private_parts():
    tok = toksmith.load("bytes")
    private = {name for name in dir(tok) if re.match("_[a-z]", name)}
    touched = [
        (path.name, node.attr)
        for path in PACKAGE.rglob("*.py")
        if "_core" not in path.relative_to(PACKAGE).parts
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in private
        if re.search("tok", ast.unparse(node.value))
    ]
    assert "_engine" in private
    assert touched == []
