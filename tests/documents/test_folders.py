"""Which files of a folder are read, as data sets and source trees are laid out."""

import json
import re
import shlex

import fsspec
import pytest
from documents.saved import WRITERS, read, saved

from toksmith.errors import DocumentError, NotFoundError

CARD = "---\nlicense: mit\n---\n# Tides\n"
SHARD = "-00000-of-00001.parquet"
HASH = "0123456789" * 4


@pytest.fixture(params=["path", "memory"])
def folder(request, tmp_path):
    """Returns a function that writes a folder. A file's one text is its name, unless given."""
    root = "my data" if request.param == "path" else f"memory://{tmp_path.name}/my data"

    def write(*names, given=None):
        for name, text in (dict.fromkeys(names) | (given or {})).items():
            suffix = f".{name.rpartition('.')[2]}"
            if text is None and suffix in WRITERS:
                data = saved(suffix, [name])
            else:
                data = (
                    json.dumps(text) if isinstance(text, dict | list) else text or name
                ).encode()
            with fsspec.open(f"{root}/{name}", "wb", expand=False) as file:
                file.write(data)
        return root

    return write


def state(*names):
    return {"_data_files": [{"filename": name} for name in names]}


def ways(path):
    """Returns what the refusal's advice reads, for each split."""
    with pytest.raises(DocumentError, match="holds the splits") as refusal:
        read(path)
    return {
        split: [text for path in shlex.split(paths) for text in read(path)]
        for split, paths in re.findall(r"[:;] for ([\w ]+), ([^;]+)", str(refusal.value))
    }


@pytest.mark.parametrize(
    ("data", "others"),
    [
        (["a.parquet"], ["README.md", "dataset_info.json", "counts.json", "docs/method.md"]),
        (["a.jsonl", "b.csv"], ["readme.txt", "LICENSE", "CITATION.cff", "figure.png"]),
        ([f"data/train{SHARD}"], [".gitattributes", "dataset_infos.json", "tides.py", "README.md"]),
        ([f"en/train{SHARD}", f"fr/train{SHARD}"], ["README.md", "en/README.md"]),
        (["part-0.parquet"], ["_SUCCESS", ".part-0.parquet.crc", "_metadata", "_common_metadata"]),
        (["day=1/part-00000"], ["_SUCCESS", "_temporary/0/part-1.parquet", "day=1_$folder$"]),
        (
            ["tides/0.0.0/tides-train.arrow"],
            ["tides/0.0.0/dataset_info.json", "tides/0.0.0/cache-1a.arrow", "tides/0.0.0/tmp1a"],
        ),
        ([f"snapshots/{HASH}/a.jsonl"], ["blobs/1a", "refs/main", f"snapshots/{HASH}/README.md"]),
        (["contest.jsonl", "latest.jsonl", "unit_test_logs.jsonl"], []),
        (["test.jsonl"], ["README.md"]),
        (["a.parquet"], ["README.md", "CONTRIBUTING.md", "USAGE.md", "TERMS_OF_USE.txt"]),
        (["part-0.parquet"], ["_DONE", "_logs/history/job.xml"]),
        ([f"books{SHARD}", f"code{SHARD}", "latestdata.jsonl"], []),
    ],
)
def test_a_data_set_gives_its_data_and_nothing_else(folder, data, others):
    assert read(folder(*data, *others)) == data


def test_records_that_only_their_content_shows_make_a_data_set(folder):
    assert read(folder("README.md", given={"a.json": [{"text": "a"}, {"text": "b"}]})) == ["a", "b"]


def test_a_table_about_the_data_is_left_out_unless_it_has_texts(folder):
    path = folder("a.jsonl", "metadata.csv", given={"SOURCES.tsv": "file\tlicence\na\tMIT\n"})
    assert read(path) == ["a.jsonl", "metadata.csv"]


def test_an_empty_part_of_json_has_no_documents(folder):
    parts = {"part-0.json": "\n", "part-1.json": {"text": "a"}, "part-2.json": []}
    assert read(folder("_SUCCESS", given=parts)) == ["a"]


def test_an_empty_part_with_no_ending_is_no_document(folder):
    path = folder("_SUCCESS", given={"part-00000": {"text": "a"}})
    fsspec.open(f"{path}/part-00001", "wb").open().close()
    assert read(path) == ["a"]


def test_json_without_records_is_left_out_beside_json_with_them(folder):
    given = {"a.json": [{"text": "a"}, {"text": "b"}], "labels.json": {"high": 1, "low": 0}}
    assert read(folder(given=given)) == ["a", "b"]
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:1a"
    with pytest.raises(DocumentError, match="git lfs pull"):
        read(folder(given={"more.json": pointer}))


@pytest.mark.parametrize("readme", [CARD, "# Tides"])
def test_a_package_that_prepares_a_data_set_does_not_hide_its_splits(folder, readme):
    names = ["pyproject.toml", "prepare.py", "train/a.parquet", "test/a.parquet"]
    assert ways(folder(*names, given={"README.md": readme})) == {
        "train": ["train/a.parquet"],
        "test": ["test/a.parquet"],
    }


def test_a_card_is_no_document_beside_texts(folder):
    assert read(folder("a.txt", "LICENSE", given={"README.md": CARD})) == ["a.txt"]


def test_a_saved_data_set_gives_the_files_that_its_state_names(folder):
    path = folder("a.arrow", "old.arrow", "cache-1a.arrow", given={"state.json": state("a.arrow")})
    assert read(path) == ["a.arrow"]
    with pytest.raises(NotFoundError, match=r"lists b\.arrow, which is not there"):
        read(folder(given={"state.json": state("a.arrow", "b.arrow")}))


def test_a_delta_table_gives_its_current_files(folder):
    commits = [
        '{"add": {"path": "old.parquet"}}\n',
        '{"remove": {"path": "old.parquet"}}\n{"add": {"path": "a%20b.parquet"}}\n',
        '{"add": {"path": "a%20b.parquet", "deletionVector": {"cardinality": 1}}}\n',
    ]
    log = [{f"_delta_log/{number:020}.json": text} for number, text in enumerate(commits)]
    assert read(folder("old.parquet", "a b.parquet", given=log[0] | log[1])) == ["a b.parquet"]
    with pytest.raises(DocumentError, match="which rows are current"):
        read(folder(given=log[2]))


def test_files_that_were_replaced_or_never_committed_are_left_out(folder):
    old, new, unfinished = (f"part-0-tid-{job}-a.parquet" for job in "123")
    commit = {"_committed_2": {"added": [new], "removed": [old]}}
    assert read(folder(old, new, unfinished, "_started_2", "_started_3", given=commit)) == [new]


@pytest.mark.parametrize(
    "splits",
    [
        {"train": [f"train{SHARD}"], "test": [f"test{SHARD}"]},
        {"train_sft": [f"data/train_sft{SHARD}"], "other": [f"data/other{SHARD}"]},
        {"train": ["a_Train1.csv", "a_Train2.csv"], "validation": ["a_dev.csv"]},
        {"train": ["train/a.jsonl", "train/b/c.jsonl"], "test": ["eval/a.jsonl"]},
        {"train": ["en/train.jsonl", "fr/train.jsonl"], "test": ["en/test.jsonl"]},
        {"train": ["a/b/train.jsonl", "c/train.jsonl"], "test": ["c/test.jsonl"]},
        {"train": ["training/train.jsonl"], "test": ["training/test.jsonl"]},
        {"train": ["split=train/a.parquet"], "holdout": ["split=holdout/a.parquet"]},
        {"train": ["wiki.train.raw"], "validation": ["wiki.valid.raw"]},
        {"train": ["train/pos/1.txt", "train/pos/2.txt"], "test": ["test/pos/1.txt"]},
        {"train": ["trainset.jsonl"], "test": ["TestData.csv"]},
        {"train": ["train.jsonl"], "test": ["heldout.jsonl"]},
        {"train": [f"en/train{SHARD}"], "unsupervised": [f"en/unsupervised{SHARD}"]},
        {"the rest": ["a.jsonl", "b.jsonl"], "test": ["test.jsonl"]},
    ],
)
def test_several_splits_are_refused_with_a_way_to_pick_each(folder, splits):
    assert (
        ways(folder("README.md", *(name for names in splits.values() for name in names))) == splits
    )


def test_a_saved_dict_of_data_sets_has_a_split_in_each_folder(folder):
    given = {f"{split}/state.json": state("a.arrow") for split in ("fit", "check")}
    names = ["dataset_dict.json", "fit/a.arrow", "fit/cache-1a.arrow", "check/a.arrow"]
    assert ways(folder(*names, given=given)) == {"fit": ["fit/a.arrow"], "check": ["check/a.arrow"]}


def test_the_cache_of_datasets_has_a_split_in_each_name(folder):
    path = folder("dataset_info.json", "a-train.arrow", "a-extra.arrow", "cache-1a.arrow")
    assert ways(path) == {"train": ["a-train.arrow"], "extra": ["a-extra.arrow"]}


def test_a_card_says_which_files_are_data_and_of_which_split(folder):
    card = "---\nconfigs:\n- config_name: a\n  data_files:\n  - {split: train, path: 'a/*.csv'}\n"
    names = ["a/dev.csv", "a/test.csv", "b.csv", "raw/a.jsonl"]
    assert read(folder(*names, given={"README.md": f"{card}---\n"})) == names[:2]
    path = folder(given={"README.md": card + "  - {split: test, path: [b.csv]}\n---\n"})
    assert ways(path) == {"train": names[:2], "test": ["b.csv"]}


@pytest.mark.parametrize(
    "names",
    [
        ["README.md", "src/a.py", "test/a.py", "train/a.py"],
        ["LICENSE", "README.md", "evaluation.md", "testing.md", "training.md"],
        ["README.md", "a.py", "b.py", "tests/a.jsonl"],
        ["README.md", "a.txt", "b.txt", "dev notes.txt", "test plan.txt"],
    ],
)
def test_a_source_tree_or_a_folder_of_notes_gives_every_file(folder, names):
    assert read(folder(*names)) == names


def test_a_source_trees_json_and_tables_without_texts_are_texts(folder):
    given = {
        "README.md": "# A",
        "en.json": '{\n"text": "Hello"\n}',
        "package.json": '{"name": "a"}',
        "prices.csv": "x,y\n1,2\n",
        "test/users.json": '[{"id": 1}]',
        "tsconfig.json": '{"references": [{"path": "a"}]}',
    }
    path = folder("__pycache__/a.pyc", given=given)
    assert read(path) == list(given.values())
    assert read(f"{path}/*.*") == [text for name, text in given.items() if "/" not in name]
