"""Patterns and URLs."""

import zipfile
from pathlib import Path

import fsspec
import pytest
from documents.saved import COMPRESS, TEXTS, WRITERS, read, read_splits, saved, splits_of, write
from fsspec.implementations.memory import MemoryFileSystem
from fsspec.spec import AbstractBufferedFile

from toksmith._documents import File, blocks, find_files, read_text, refuse_if_changed
from toksmith.errors import DocumentError, FileError, NotFoundError

NAMES = ["a/z.txt", "a.txt", "b.md", "b[1].txt", ".hidden.txt", ".git/HEAD.txt"]


@pytest.fixture(params=["path", "file", "memory"])
def root(request, tmp_path):
    """A folder, below one that is hidden."""
    if request.param == "memory":
        return f"memory://{tmp_path.name}/.data"
    return ".data" if request.param == "path" else f"file://{tmp_path}/.data"


def put(url, data):
    system, path = fsspec.url_to_fs(url)
    system.makedirs(path.rpartition("/")[0], exist_ok=True)
    system.pipe_file(path, data)
    return url


@pytest.mark.parametrize(
    ("ending", "names"),
    [
        ("", NAMES[:4]),
        ("/", NAMES[:4]),
        ("/*", NAMES[:4]),
        ("/**", NAMES[:4]),
        ("/*.txt", ["a.txt", "b[1].txt"]),
        ("/**/*.txt", ["a/z.txt", "a.txt", "b[1].txt"]),
        ("/[ab].*", ["a.txt", "b.md"]),
        ("/b[1].txt", ["b[1].txt"]),
        ("/.h*", [".hidden.txt"]),
    ],
)
def test_folders_and_patterns_give_the_same_files_everywhere(root, ending, names):
    for name in NAMES:
        put(f"{root}/{name}", name.encode())
    assert read(root + ending) == names


@pytest.mark.parametrize("ending", ["/absent.txt", "/*.jsonl"])
def test_a_name_that_matches_nothing_is_refused(root, ending):
    put(f"{root}/a.txt", b"a")
    with pytest.raises(NotFoundError, match="no such file"):
        find_files([root + ending])


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_is_read_in_splits_everywhere(root, suffix):
    assert read_splits(splits_of(put(f"{root}/a{suffix}", saved(suffix)), 50)) == TEXTS


@pytest.mark.parametrize("suffix", COMPRESS)
def test_archives_are_read_everywhere(root, suffix):
    assert read(put(f"{root}/a.jsonl{suffix}", COMPRESS[suffix](saved(".jsonl")))) == TEXTS


def test_two_readers_of_a_file_keep_their_own_places(root, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 2)
    [file] = find_files([put(f"{root}/a.txt", b"abcd")])
    assert list(zip(read_text(file), read_text(file), strict=True)) == [("ab", "ab"), ("cd", "cd")]


def test_a_file_has_one_version_until_it_is_written_again(root):
    put(f"{root}/a.txt", b"a")
    [file] = find_files([root])
    refuse_if_changed(file)
    put(f"{root}/a.txt", b"ab")
    with pytest.raises(DocumentError, match=r"a\.txt: has changed"):
        refuse_if_changed(file)


def test_a_chain_of_urls_reaches_into_a_zip_file():
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.writestr("in/a.jsonl", saved(".jsonl"))
    assert read(f"zip://**/*.jsonl::file://{Path('all.zip').resolve()}") == TEXTS


def test_an_unknown_protocol_is_named():
    with pytest.raises(FileError, match=r"nothing://a: .*not known"):
        find_files(["nothing://a"])


def test_a_query_is_no_part_of_a_name():
    assert File("https://example.org/a.parquet?download=true").format() == "parquet"


@pytest.mark.parametrize("name", ["csv:a", "text:a", "[a]", "*", "?", "a::b", "a.pq"])
def test_a_name_that_looks_like_a_prefix_or_a_pattern_is_that_file(name):
    write("a", b"another")
    assert read(write(name, b"text\nb")) == ["text\nb"]


def test_a_table_in_a_folder_is_read_as_it_is_when_named(root):
    put(f"{root}/a.csv", b"id,text\n1,a\n")
    assert read(root) == read_splits(splits_of(root, 100)) == ["a"]
    put(f"{root}/numbers.csv", b"x,y\n1,2\n")
    with pytest.raises(DocumentError, match=r"numbers\.csv: may be records or one plain text"):
        read(root)


class RemoteFile(AbstractBufferedFile):
    def _fetch_range(self, start, end):
        return self.fs.store[self.path].getvalue()[start:end]


class Remote(MemoryFileSystem):
    """Its files are of the class that those of S3 and other stores are."""

    protocol = "remote"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("remote://"))

    def _open(self, path, mode="rb", **options):
        return RemoteFile(self, path, mode, block_size=64)


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_is_read_in_splits_from_a_store(suffix, tmp_path):
    fsspec.register_implementation("remote", Remote, clobber=True)
    url = put(f"memory://{tmp_path.name}/a{suffix}", saved(suffix)).replace("memory", "remote", 1)
    assert read_splits(splits_of(url, 50)) == TEXTS
