"""A module imports from its own layer or a lower one, and never in a cycle."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

import toksmith

PACKAGE = Path(toksmith.__file__).parent
LAYERS = [
    {
        "errors",
        "spec",
        "_kernel",
        "_limits",
        "_alphabet",
        "_arguments",
        "_display",
        "_bars",
        "_storing",
        "_lazy",
        "_forks",
    },
    {"formats", "_engine", "_sources", "_documents"},
    {
        "_tokenizer",
        "_results",
        "_inputs",
        "_patches",
        "_sampling",
        "_stream",
        "_load",
        "_saving",
        "_batches",
        "_probing",
    },
    {"_packing", "fit", "training"},
    {"chat", "cost"},
    {"audit", "corpus"},
    {"web", "__init__"},
    {"compat"},
    {"cli", "__main__"},
]
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]
}


def layer(module):
    [row] = [row for row, names in enumerate(LAYERS) if module.split(".")[0] in names]
    return row


def imports(path):
    """The package's modules that a file imports anywhere, inside functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                root, *parts = (prefix + alias.name).split(".")
                while parts and ".".join(parts) not in MODULES:
                    parts.pop()
                if root == "toksmith":
                    yield ".".join(parts) or "__init__"


def test_no_module_imports_from_a_higher_layer():
    upward = [
        (module, imported)
        for module, path in MODULES.items()
        for imported in imports(path)
        if layer(imported) > layer(module)
    ]
    assert upward == []


def test_there_is_no_import_cycle():
    graph = {module: set(imports(path)) for module, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


def test_no_lazy_attribute_takes_a_lock_that_a_fork_could_leave_held():
    pattern = re.compile(rb"functools(\.| import .*)cached_property")
    users = [name for name, path in MODULES.items() if pattern.search(path.read_bytes())]
    assert users == ["_forks"]


def test_only_the_binding_includes_python():
    kernel = Path(__file__).parents[1] / "kernel"
    users = {path.parent.name for path in kernel.rglob("*.*") if b"nanobind/" in path.read_bytes()}
    assert users == {"python"}
