import runpy
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "benchmarks"
SCRIPTS = sorted({path.name for path in FOLDER.glob("*.py")} - {"harness.py"})


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_scripts_help_gives_an_example(script, monkeypatch, capsys):
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setattr(sys, "argv", [script, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(FOLDER / script), run_name="__main__")
    assert f"python benchmarks/{script}" in capsys.readouterr().out


def test_the_memory_of_training_is_measured_without_numpy():
    code = "import sys, training; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=FOLDER).strip() == b"False"
