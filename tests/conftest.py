import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import toksmith
from toksmith import _kernel

SHARED = Path(__file__).resolve().parents[2] / "shared"

# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


NOT_QUICK = (
    *("audit/test_compare", "audit/test_diff", "chat/test_limits", "compat/*", "compat/*/*"),
    *("core/test_inputs", "core/test_memory", "core/test_processes", "corpus/test_resuming"),
    *("formats/test_limits", "formats/write/*", "kernel/*", "loading/test_bad_disks"),
    *("loading/test_hub", "project/test_docs", "project/test_fuzz*"),
)
"""The files that `--quick` leaves out. It also leaves out each test that starts a command."""


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, help="run only this many of each property test's seeds")
    parser.addoption("--quick", action="store_true", help="run the first case of each fast test")


def pytest_ignore_collect(collection_path, config):
    is_slow = any(collection_path.match(f"tests/{name}.py") for name in NOT_QUICK)
    return True if is_slow and config.getoption("--quick") else None


def pytest_collection_modifyitems(config, items):
    spare = set()
    if most := config.getoption("--seeds"):
        cases = (item for item in items if hasattr(item, "callspec"))
        spare = {case for case in cases if case.callspec.params.get("seed", 0) >= most}
    if config.getoption("--quick"):
        first = {(item.path, item.originalname): item for item in reversed(items)}
        spare = set(items) - {item for item in first.values() if "cli" not in item.fixturenames}
    config.hook.pytest_deselected(items=list(spare))
    items[:] = [item for item in items if item not in spare]


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    """Keep the tests out of the user's own cache."""
    os.environ["TOKSMITH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def _unpacked(*arguments):
    unpack = SHARED / "tools" / "unpack.py"
    if not unpack.exists():
        pytest.fail(f"tests marked `shared` need {SHARED}")
    return Path(subprocess.check_output([sys.executable, unpack, *arguments], text=True).strip())


@pytest.fixture(scope="session")
def shared():
    """The unpacked data of ../shared, for tests marked `shared`."""
    return _unpacked()


@pytest.fixture(scope="session")
def shared_models():
    """The folder that holds a folder for each model of ../shared/models."""
    return _unpacked(SHARED / "models") / "vocab"


@pytest.fixture
def settled(monkeypatch):
    """Lets the cache go by the times of files that have only just been written."""
    monkeypatch.setattr("toksmith._support.cache._SETTLED_SECONDS", 0)


@pytest.fixture(scope="session")
def gpt2():
    return toksmith.load("gpt2")


@pytest.fixture(params=_kernel.backends())
def backend(request):
    """Runs a test on each instruction set that this processor has."""
    before = _kernel.backend()
    _kernel.use_backend(request.param)
    yield request.param
    _kernel.use_backend(before)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """The file of a small tokenizer for each of `mixed_calls.KINDS`."""
    from families import family
    from mixed_calls import KINDS

    folder = tmp_path_factory.mktemp("kinds")
    return {kind: family(kind).save(folder / f"{kind}.toksmith") for kind in KINDS}
