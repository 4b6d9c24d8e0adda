"""docs/api.md against the imported package, which its tool never sees: that reads the source."""

import inspect
import re
import subprocess
import sys
from importlib import import_module

from doc_pages import ROOT

PAGE = (ROOT / "docs" / "api.md").read_text("utf-8")


def public_objects():
    """The name and value of all that a public module exports."""
    for path in ROOT.glob("src/toksmith/**/*.py"):
        parts = path.relative_to(ROOT / "src").with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if "._" not in name:
            module = import_module(name)
            for export in getattr(module, "__all__", ()):
                if not inspect.ismodule(value := getattr(module, export)):
                    yield export, value


def entries():
    """The text of each entry, with the name and the value that it describes."""
    for module, body in re.findall(r"^## `(.*)`\n((?:(?!## ).*\n)*)", PAGE, re.MULTILINE):
        for text, name in re.findall(r"^(- `(\w+).*\n(?:  .*\n)*)", body, re.MULTILINE):
            if "The same as `" not in text:
                yield name, getattr(import_module(module), name), text


def test_the_page_is_what_its_tool_writes():
    tool = [sys.executable, ROOT / "tools" / "make_api_reference.py", "--check"]
    result = subprocess.run(tool, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_every_exported_name_has_an_entry():
    described = [(name, value) for name, value, _ in entries()]
    assert [pair for pair in public_objects() if pair not in described] == []


def test_an_entry_names_every_member_and_parameter():
    missing = []
    for name, value, text in entries():
        if inspect.isclass(value):
            ours = [base for base in value.__mro__ if base.__module__.startswith("toksmith")]
            parts = [member for base in ours for member in vars(base)]
        else:
            parts = inspect.signature(value).parameters if inspect.isfunction(value) else []
        words = re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", text)))
        missing += [f"{name}.{part}" for part in parts if part[0] != "_" and part not in words]
    assert missing == []
