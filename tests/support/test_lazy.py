import ast
from importlib import import_module
from pathlib import Path

import pytest

import toksmith

INTERFACES = sorted(Path(toksmith.__file__).parent.glob("*/__init__.py"))


@pytest.mark.parametrize("package", [toksmith, toksmith.audit])
def test_every_public_name_is_found_and_offered_for_completion(package):
    assert set(package.__all__) <= set(dir(package))
    assert all(hasattr(package, name) for name in package.__all__)
    with pytest.raises(AttributeError, match=f"'{package.__name__}' has no attribute 'trian'"):
        _ = package.trian


@pytest.mark.parametrize("path", INTERFACES, ids=lambda path: path.parent.name)
def test_every_name_that_a_package_imports_for_type_checkers_is_found(path):
    package = import_module(f"toksmith.{path.parent.name}")
    imports = (n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom))
    for node in imports:
        for name in (alias.name for alias in node.names if alias.name != "*"):
            assert getattr(package, name) is getattr(import_module(node.module), name)
