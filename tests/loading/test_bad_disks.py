"""Whatever is wrong with the cache folder, a load gives the right tokenizer."""

import shutil
import sys

import pytest
from families import family
from mixed_calls import KINDS, LONG, output_of, results, start_python

import toksmith
from toksmith._support.cache import cache_folder


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


DAMAGES = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[: len("tokenizer.json")]),
    "empty": lambda path: path.write_bytes(b""),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "flipped": flip,
    "deleted": lambda path: path.unlink(),
    "a folder": lambda path: (path.unlink(), path.mkdir()),
    "in a file": lambda path: (shutil.rmtree(path.parent), path.parent.touch()),
}


@pytest.fixture
def repository(server, tmp_path):
    server.answers |= {
        "/org/name/resolve/main/tokenizer.json": (
            family("byte merges").save(tmp_path / "tokenizer.json").read_bytes()
        ),
        "/org/name/resolve/main/tokenizer_config.json": b'{"model_max_length": 77}',
    }
    return "org/name"


@pytest.mark.parametrize("damage", DAMAGES)
def test_any_file_in_the_cache_can_be_damaged(repository, server, settled, damage):
    def fill():
        shutil.rmtree(cache_folder(), ignore_errors=True)
        specs = [toksmith.load(repository).spec for _ in range(2)]
        return specs[0], sorted(path for path in cache_folder().rglob("*") if path.is_file())

    right, paths = fill()
    assert right.config.max_length == 77
    assert {".image", ".source", ".json", ""} == {path.suffix for path in paths}
    server.answers.clear()  # the hub's own cache is enough
    for number in range(len(paths)):
        path = fill()[1][number]
        DAMAGES[damage](path)
        assert [toksmith.load(repository).spec for _ in range(2)] == [right, right], path


@pytest.mark.parametrize("kind", KINDS)
def test_an_image_can_be_replaced_or_deleted_while_it_is_in_use(files, tmp_path, kind):
    expected = results(toksmith.load(files[kind]))
    replaced, deleted = toksmith.load(files[kind]), toksmith.load(files[kind])
    [image] = cache_folder().rglob("*.image")
    (tmp_path / "other").write_bytes(b"something else")
    (tmp_path / "other").replace(image)
    assert results(replaced) == expected
    shutil.rmtree(cache_folder())
    assert results(deleted) == expected


MISHAPS = {
    # Modes bind root only without its capabilities. 0x20080522 is the version of `capset`.
    "read-only": """
ctypes.CDLL(None).capset((ctypes.c_int * 2)(0x20080522, 0), (ctypes.c_int * 6)())
""",
    "full": "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))",
    "nowhere": "del os.environ['HOME']; pwd.getpwuid = {}.__getitem__",
}


@pytest.mark.skipif(sys.platform != "linux", reason="the mishaps are made by Linux's calls")
@pytest.mark.parametrize(
    ("mishap", "home"), [("read-only", "."), ("read-only", "gone"), ("full", "."), ("nowhere", ".")]
)
def test_a_home_that_cannot_be_written_only_makes_loading_slower(
    files, repository, tmp_path, mishap, home
):
    program = f"""
import ctypes, os, pwd, resource, sys, toksmith
from mixed_calls import LONG
sys.dont_write_bytecode = True
{MISHAPS[mishap]}
print([toksmith.load(source).encode(LONG) for source in sys.argv[1:]])
"""
    sources = [*files.values(), repository] if mishap == "read-only" else list(files.values())
    (tmp_path / "home").mkdir(0o555 if mishap == "read-only" else 0o755)
    unset = dict.fromkeys(["TOKSMITH_CACHE", "XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE"])
    variables = {"HOME": tmp_path / "home" / home, "HF_HUB_VERBOSITY": "critical", **unset}
    child = start_python(program, *sources, **variables)
    ids = [toksmith.load(source).encode(LONG) for source in sources]
    assert output_of(child).strip() == str(ids).encode()
    left = [*(tmp_path / "home").rglob("*"), *(tmp_path / "work").rglob("*")]
    assert [path for path in left if path.is_file() and path.suffix != ".source"] == []
