"""Running out of memory is survived, and calls leak nothing.

`.ci/full` runs these with TOKSMITH_TEST_SCALE=50, which makes a million calls on each model.
"""

import ast
import os
import platform

import pytest
from mixed_calls import FREE_THREADED, KINDS, output_of, start_python

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="they ask its malloc")

SCALE = int(os.environ.get("TOKSMITH_TEST_SCALE", "1"))


def in_a_child(function, subjects, amount):
    """What the function gives for each subject."""
    program = f"""
import sys, toksmith, {function.partition(".")[0]}
toksmith._support.cache._SETTLED_SECONDS = 0
print([{function}(subject, {amount * SCALE}) for subject in sys.argv[1:]])
"""
    no_spares = "glibc.malloc.tcache_count=0"  # malloc would count them as in use
    child = start_python(program, *subjects, OPENBLAS_NUM_THREADS=1, GLIBC_TUNABLES=no_spares)
    return ast.literal_eval(output_of(child).decode())


@pytest.mark.parametrize(("where", "tries"), [("calls", 2), ("loading", 3)])
def test_too_little_memory_is_a_memory_error_and_does_no_harm(files, where, tries):
    outcomes = in_a_child(f"starving.in_{where}", files.values(), tries)
    assert outcomes == [{"right", "refused"}] * len(KINDS)


def test_training_survives_too_little_memory():
    assert in_a_child("starving.in_training", ["bpe", "unigram"], 4) == [{"right", "refused"}] * 2


def test_a_worker_may_fail_to_start_or_start_with_no_memory_left(files):
    [outcomes] = in_a_child("starving.in_workers", [files["byte merges"]], 60)
    assert outcomes - {"refused"} == {"right"}  # the caller may do it all before the worker is up


@pytest.mark.skipif(FREE_THREADED, reason="its allocator has set aside more than these can fill")
def test_the_last_bytes_can_go_to_small_results(files):
    assert in_a_child("starving.in_hoarding", [files["byte merges"]], 1) == [{"refused"}]


@pytest.mark.parametrize(
    ("what", "amount"), [("small_calls", 20_000), ("mixed_calls", 1), ("tokenizers", 10)]
)
def test_nothing_leaks_from(files, what, amount):
    assert in_a_child(f"leaking.of_{what}", files.values(), amount) == [{}] * len(KINDS)
