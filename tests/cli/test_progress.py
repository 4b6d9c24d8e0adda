import subprocess
import time

from toksmith.cli._render.progress import _PATIENCE

COUNT = ("count", "-t", "bytes")


def feed_slowly(process):
    process.stdin.write(b"word " * 100_000)  # more than a pipe holds, so the clock has started
    time.sleep(_PATIENCE)
    process.stdin.close()


def test_a_slow_job_draws_a_bar_on_a_terminal_and_erases_it(cli):
    screen = cli.screen(*COUNT, stdin=subprocess.PIPE, meanwhile=feed_slowly)
    assert "━" in screen
    assert screen.endswith("\x1b[2K500000\n")


def test_a_slow_job_draws_nothing_on_a_pipe(cli):
    with cli.start(*COUNT) as process:
        feed_slowly(process)
        assert (process.stdout.read(), process.stderr.read()) == (b"500000\n", b"")
