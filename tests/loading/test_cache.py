import platformdirs
import pytest

from toksmith._support.cache import cache_folder
from toksmith._support.storing import write_atomically


@pytest.mark.parametrize("caches", ["", "/var/caches", "relative"])
def test_the_cache_is_the_users_unless_the_environment_names_one(tmp_path, monkeypatch, caches):
    monkeypatch.setenv("XDG_CACHE_HOME", caches)
    assert cache_folder() == tmp_path / "cache"
    monkeypatch.setenv("TOKSMITH_CACHE", "")
    assert cache_folder() == platformdirs.user_cache_path("toksmith", appauthor=False)


def test_a_reader_of_the_old_file_is_not_disturbed_by_a_write(tmp_path):
    path = tmp_path / "new" / "folders" / "file"
    write_atomically(path, b"old")
    with path.open("rb") as reader:
        write_atomically(path, b"new")
        assert reader.read() == b"old"
    assert path.read_bytes() == b"new"
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    taken = tmp_path / "place" / "folder"
    taken.mkdir(parents=True)
    with pytest.raises(IsADirectoryError):
        write_atomically(taken, b"data")
    assert list(taken.parent.iterdir()) == [taken]
