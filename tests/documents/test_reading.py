import json
import os
import random
import tracemalloc
from pathlib import Path

import pytest
from documents.saved import COMPRESS, read, write

from toksmith import _documents
from toksmith._documents import STDIN, File, find_files, read_documents, read_for_encoding
from toksmith.errors import ArgumentError, DocumentError, FileError, NotFoundError

TEXT = "naïve 日本語 🎉\r\nsecond\rthird\n\ufefffourth"
RECORDS = b'{"text": "one", "title": "1"}\n{"text": "two\\n", "title": "2"}\n'


@pytest.mark.usefixtures("_any_block_size")
def test_a_text_kept_as_bytes_has_the_same_content_and_errors():
    def outcome(reader, join):
        try:
            [document] = reader(File("a.txt"))
            return document if isinstance(document, str | bytes) else join(document)
        except DocumentError as error:
            return f"error: {error}"

    rng = random.Random(0)
    for _ in range(200):
        data = bytearray("".join(rng.choices(TEXT + "\ufeff" * 3, k=rng.randrange(90))).encode())
        if data and rng.random() < 0.5:
            del data[rng.randrange(len(data))]
        write("a.txt", data)
        kept = outcome(read_for_encoding, b"".join)
        assert outcome(read_documents, "".join) == (kept.decode() if type(kept) is bytes else kept)


@pytest.mark.usefixtures("_any_block_size")
class TestText:
    def test_a_file_is_one_document_with_its_line_ends(self):
        assert read(write("a.txt", TEXT.encode())) == [TEXT]

    def test_an_empty_file_is_an_empty_document(self):
        assert read(write("a.txt")) == [""]

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
    def test_only_a_leading_bom_is_dropped(self, encoding):
        path = write("a.txt", f"\ufeff{TEXT}".encode(encoding))
        assert read(path, encoding=encoding) == [TEXT]

    @pytest.mark.parametrize(
        ("encoding", "text"), [("cp1252", "café €5"), ("utf-16", TEXT), ("shift_jis", "日本語")]
    )
    def test_another_encoding_can_be_named(self, encoding, text):
        assert read(write("a.txt", text.encode(encoding)), encoding=encoding) == [text]

    def test_undecodable_bytes_are_named_with_file_position_and_flag(self):
        path = write("a.txt", "\ufeff日本\n\ncaf".encode() + b"\xe9 au lait")
        with pytest.raises(DocumentError, match=r"a\.txt, line 3: .*0xe9 at offset 14 .*--encod"):
            read(path)

    def test_a_file_that_ends_inside_a_character_is_refused(self):
        with pytest.raises(DocumentError, match="0xe6 at offset 2 "):
            read(write("a.txt", "ab日".encode()[:-1]))

    def test_utf_16_without_a_bom_needs_its_byte_order_named(self):
        with pytest.raises(DocumentError, match=r"a\.txt.*not valid utf-16"):
            read(write("a.txt", "ab".encode("utf-16-le")), encoding="utf-16")


@pytest.mark.parametrize("encoding", ["utf-9", "hex", ""])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(ArgumentError, match="unknown encoding"):
        read(write("a.txt"), encoding=encoding)


@pytest.mark.usefixtures("_any_block_size")
class TestJsonLines:
    @pytest.mark.parametrize("name", ["a.jsonl", "a.ndjson", "A.JSONL"])
    def test_each_record_is_a_document(self, name):
        assert read(write(name, RECORDS)) == ["one", "two\n"]

    def test_naming_a_field_makes_any_file_json_lines(self):
        assert read(write("a.json", RECORDS), field="title") == ["1", "2"]

    @pytest.mark.parametrize(
        "data",
        [
            b"\xef\xbb\xbf" + RECORDS,
            RECORDS.replace(b'{"', b'\xef\xbb\xbf{"'),
            RECORDS.replace(b"\n", b"\r\n"),
            RECORDS.replace(b"\n", b"\r"),
            b"\n" + RECORDS.replace(b"\n", b"\n \t\r\n\n"),
            RECORDS.rstrip(),
        ],
        ids=["bom", "joined boms", "crlf", "cr", "blank lines", "no final newline"],
    )
    def test_the_way_a_file_was_saved_does_not_change_its_records(self, data):
        assert read(write("a.jsonl", data)) == ["one", "two\n"]

    def test_unicode_line_breaks_do_not_end_a_record(self):
        assert read(write("a.jsonl", '{"text": "a\u2028b\x85"}'.encode())) == ["a\u2028b\x85"]

    def test_an_escaped_lone_surrogate_is_read(self):
        assert read(write("a.jsonl", rb'{"text": "a\ud800b"}')) == ["a\ud800b"]

    def test_a_missing_field_lists_the_fields_present(self):
        with pytest.raises(DocumentError, match=r"line 1: no field 'body'.*'text', 'title'"):
            read(write("a.jsonl", RECORDS), field="body")


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"text": "cut', "not valid JSON at column 10"),
        (b"// note", "not valid JSON.*starts '// note'"),
        (b'[{"text": "a"}]', "found an array"),
        (b'{"text": null}', "field 'text' is null"),
        (b'{"text": 3}', "field 'text' is a number"),
        (b"[" * 200_000, ".*too deep"),
        (b'{"n": ' + b"9" * 5000 + b"}", "a number is too long"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named_by_its_number(line, problem):
    with pytest.raises(DocumentError, match=rf"a\.jsonl, line 4: {problem}"):
        read(write("a.jsonl", RECORDS + b"\n" + line))


@pytest.mark.parametrize("suffix", COMPRESS)
class TestArchives:
    def test_an_archive_reads_as_the_file_in_it(self, suffix):
        compress = COMPRESS[suffix]
        assert read(write(f"a.txt{suffix}", compress(TEXT.encode()))) == [TEXT]
        assert read(write(f"a.jsonl{suffix}".upper(), compress(RECORDS))) == ["one", "two\n"]

    def test_joined_archives_are_read_to_the_end(self, suffix):
        assert read(write(f"a{suffix}", COMPRESS[suffix](b"ab") * 2)) == ["abab"]

    @pytest.mark.parametrize("kept", [0, 5, 30, -1])
    def test_a_cut_off_archive_is_refused(self, suffix, kept):
        with pytest.raises(DocumentError, match=f"a{suffix}: the archive is cut off"):
            read(write(f"a{suffix}", COMPRESS[suffix](RECORDS)[:kept]))

    def test_a_damaged_archive_is_refused(self, suffix):
        data = bytearray(COMPRESS[suffix](RECORDS))
        data[30] ^= 0xFF
        with pytest.raises(DocumentError, match="damaged"):
            read(write(f"a{suffix}", data))

    def test_plain_text_under_an_archives_name_is_refused(self, suffix):
        with pytest.raises(DocumentError, match=f"not the {suffix} archive"):
            read(write(f"a{suffix}", RECORDS))


class TestFinding:
    def test_a_folder_gives_its_visible_files_in_order(self):
        for name in ["b.txt", "a/z.txt", "B2.txt", "a.txt", ".DS_Store", ".git/HEAD"]:
            write(f"docs/{name}", name.encode())
        for name in ["Thumbs.db", "desktop.ini", "~$a.xlsx", "__MACOSX/._a.txt"]:
            write(f"docs/{name}")
        assert read("docs") == ["B2.txt", "a/z.txt", "a.txt", "b.txt"]

    def test_paths_keep_their_order_and_spelling(self):
        paths = [write("./b.txt", b"12"), STDIN, write(".a")]
        assert [file[:2] for file in find_files(paths)] == [("./b.txt", 2), ("-", None), (".a", 0)]

    def test_links_are_followed_but_not_in_circles(self):
        write("docs/a.txt", b"a")
        write("other/b.txt", b"b")
        Path("docs/link").symlink_to("../other")
        Path("docs/loop").symlink_to(".")
        assert read("docs") == ["a", "b"]

    def test_a_pipe_is_read_only_when_it_is_named(self):
        write("docs/a.txt", b"a")
        os.mkfifo("docs/pipe")
        assert read("docs") == ["a"]
        assert find_files(["docs/pipe"]) == [File("docs/pipe")]

    @pytest.mark.parametrize("path", ["absent.txt", ""])
    def test_a_missing_file_is_found_out_before_any_is_read(self, path):
        with pytest.raises(NotFoundError, match=f"{path}: no such file"):
            find_files([write("a.txt"), path])

    def test_a_folder_without_files_is_refused(self):
        write("docs/.hidden")
        with pytest.raises(NotFoundError, match="docs: this folder has no files"):
            find_files(["docs"])

    def test_an_unreadable_file_gives_the_systems_reason(self):
        Path("loop").symlink_to("loop")
        with pytest.raises(FileError, match=r"loop: can't be read: .*symbolic links"):
            list(read_documents(File("loop")))


@pytest.mark.usefixtures("_any_block_size")
@pytest.mark.parametrize("suffix", ["", *COMPRESS])
def test_progress_adds_up_to_the_stored_size(suffix):
    data = COMPRESS.get(suffix, bytes)(RECORDS * 50)
    steps = []
    read(write(f"a.jsonl{suffix}", data), progress=steps.append)
    assert sum(steps) == len(data)


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.txt.gz"])
def test_memory_does_not_follow_the_size_of_a_file(monkeypatch, name):
    monkeypatch.setattr(_documents.blocks, "BLOCK_SIZE", 1 << 16)
    data = (json.dumps({"text": "word " * 200}) + "\n").encode() * 10_000
    (file,) = find_files([write(name, COMPRESS.get(Path(name).suffix, bytes)(data))])
    tracemalloc.start()
    try:
        for document in read_documents(file):
            for _ in [document] if isinstance(document, str) else document:
                pass
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < len(data) / 10
