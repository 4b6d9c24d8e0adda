import pytest

from toksmith.cli._reading.id_lines import Run, format_ids, parse_ids
from toksmith.errors import DocumentError


def documents(blocks):
    found = [[]]
    for run in parse_ids(blocks, "ids.txt"):
        found[-1] += run.ids
        if run.ends:
            found.append([])
    return found[:-1]


@pytest.mark.parametrize("as_json", [False, True])
def test_what_is_written_is_read_back_wherever_it_is_cut(as_json):
    runs = [Run([], False), Run([464], False), Run([3139, 0], False), Run([], True), Run([], True)]
    text = b"".join(format_ids([*runs, Run([7], True)], as_json=as_json)).decode()
    for cut in range(len(text)):
        assert documents([text[:cut], text[cut:]]) == [[464, 3139, 0], [], [7]]


@pytest.mark.parametrize(
    "text",
    [
        "12 3\n45",
        "12 3\r45\r",
        "12,3\r\n45\r\n",
        " 12\t3 \n45\n",
        "[12, 3] [45]",
        "[\n  12,\n  3\n]\r\n[45]\r\n",
    ],
)
def test_ids_may_be_laid_out_as_other_programs_print_them(text):
    assert documents([text]) == documents(iter(text)) == [[12, 3], [45]]


@pytest.mark.parametrize("word", ["x", "-1", "1.5", "1_0", "²", "]", "9" * 19])
def test_anything_else_is_named_with_its_line(word):
    with pytest.raises(DocumentError, match=rf"ids\.txt, line 2: '{word}' is not an id"):
        documents([f"1\n2 {word}"])


def test_a_cut_off_array_is_refused():
    with pytest.raises(DocumentError, match="cut off"):
        documents(["[464,31"])


def test_an_overlong_number_gives_no_id_before_its_error():
    with pytest.raises(DocumentError, match="9" * 20):
        next(parse_ids(["9" * 20], "the ids"))
