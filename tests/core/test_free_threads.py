"""Nothing counts on the GIL. `.ci/full` runs these on a free-threaded Python."""

import gc
import weakref
from functools import partial

import pytest
from mixed_calls import FREE_THREADED, SHORT, THREADS, output_of, start_python, together

import toksmith


@pytest.mark.skipif(not FREE_THREADED, reason="this Python always has its GIL")
def test_nothing_that_toksmith_requires_turns_the_gil_on(files):
    program = """
import importlib, importlib.metadata, re, sys, toksmith
from mixed_calls import results
results(toksmith.load(sys.argv[1]))
modules = {"huggingface_hub": "huggingface_hub.file_download", "pyyaml": "yaml"}
modules["protobuf"] = "google.protobuf.descriptor_pb2"
for requirement in importlib.metadata.requires("toksmith"):
    if "extra" not in requirement:
        name = re.match(r"[\\w-]+", requirement)[0].replace("-", "_")
        importlib.import_module(modules.get(name, name))
print(sys._is_gil_enabled())
"""
    assert output_of(start_python(program, files["byte merges"], PYTHON_GIL=None)) == b"False\n"


@pytest.mark.parametrize("size", [500, 5000])
def test_a_list_of_ids_can_be_refilled_while_other_threads_decode_it(gpt2, size):
    def refill_and_decode(_):
        texts = set()
        for _ in range(30):
            ids[:] = [] if ids else [int("31373") for _ in range(size)]  # the only references
            texts.add(gpt2.decode(ids))
        return texts

    ids = []
    assert set().union(*together(refill_and_decode)) == {"", "hello" * size}


def test_ids_outlive_the_threads_and_the_tokenizer_that_made_them():
    tok = toksmith.load("gpt2")
    expected, watched = tok.encode_array(SHORT).tolist(), weakref.ref(tok)
    rows = together(partial(lambda tok, _: [tok.encode(SHORT) for _ in range(2000)], tok))
    del tok
    gc.collect()
    assert watched() is None
    assert rows == [[expected] * 2000] * THREADS
