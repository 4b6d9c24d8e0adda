from pathlib import Path

import pytest
from families import FOREIGN, family

import toksmith


@pytest.fixture
def extend(cli):
    """The start of a command that extends a small tokenizer."""
    family("byte merges").save("old.json")
    return "extend", "-t", "old.json", "-o", "new.json"


def test_it_learns_from_files_and_reports_the_saving_and_the_parents(cli, extend):
    Path("corpus.txt").write_text("\n".join(FOREIGN[10:]), "utf-8", newline="")
    Path("unseen.txt").write_text(FOREIGN[0], "utf-8")
    result = cli.json(
        *extend, "-n50", "--special", "<|x|>", "--held-out", "unseen.txt", "corpus.txt"
    )
    expected = toksmith.extend(
        family("byte merges"), None, "corpus.txt", 50, special_tokens=["<|x|>"], held_out=FOREIGN[0]
    )
    assert toksmith.load("new.json").encode(FOREIGN[1]) == expected.tokenizer.encode(FOREIGN[1])
    assert (result["vocab_size"], result["saving"]) == (651, expected.saving)
    assert {token["id"]: token["parents"] for token in result["tokens"]} == expected.parents


def test_it_reads_standard_input_and_prints_a_summary(cli, extend):
    lines = cli.output(*extend, "-n", "50", input=" ".join(FOREIGN).encode()).decode().splitlines()
    assert lines[0] == "Wrote new.json (tokenizer.json): 50 new ids, 650 in all."
    assert lines[1].startswith("Held-out text went from ")
    assert lines[1].endswith("% fewer.")


def test_a_weight_decides_what_is_learned_and_a_trace_shows_it(cli, extend):
    Path("a.txt").write_text("αα", "utf-8")
    Path("b.txt").write_text("β", "utf-8")
    shown = cli.output(*extend, "-n1", "--trace", "--weight", "b.txt=5", "a.txt", "b.txt")
    assert shown.decode().splitlines()[0].split() == ["1", "5", "Î", "+", "²"]


def test_a_list_may_have_a_bom_any_line_ends_and_blank_lines(cli, extend):
    Path("terms.txt").write_bytes("\ufeffmañana \r\n\r\n  myocarditis\rmañana".encode())
    result = cli.json(*extend, "--token", " zyx", "--token-list", "terms.txt")
    assert [token["piece"] for token in result["tokens"]] == [" zyx", "mañana", "myocarditis"]


def test_a_corpus_that_cannot_fill_the_size_gets_a_warning(cli, extend):
    result = cli.run(*extend, "-n", "50", input="β".encode())
    assert result.returncode == 0
    assert result.stderr.startswith(b"Warning: the corpus has only 1 of the 50 new pieces")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give either -n"),
        (["-n", "5", "--token", "a"], "Give either -n"),
        (["--token", "a", "old.json"], "Give either -n"),
        (["-n", "5"], "corpus is empty"),
        (["--token-list", "-"], "has no tokens"),
        (["-n", "5", "old.json", "-o", "old.json"], "both input and output"),
    ],
)
def test_a_bad_call_is_explained_and_writes_nothing(cli, extend, arguments, message):
    assert message in cli.error(*extend, *arguments)
    assert not Path("new.json").exists()
