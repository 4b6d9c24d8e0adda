import random
import subprocess
import sys
import threading

import numpy as np
import pytest
from mixed_calls import FREE_THREADED
from samples import FRAGMENTS, GPT2, random_text

import toksmith


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    return [random_text(rng, [*FRAGMENTS, "<|endoftext|>", "\ud83d\ude00"]) for _ in range(9000)]


@pytest.mark.parametrize("threads", [1, 2, 7, None])
def test_a_batch_has_each_texts_own_ids_at_any_thread_count(gpt2, texts, threads):
    texts = [*texts, "".join(texts[:3000]), "", *texts[:100]]
    expected = [gpt2.encode(text, parse_special=True, threads=1) for text in texts]
    assert gpt2.encode_batch(texts, threads, parse_special=True).tolist() == expected
    assert gpt2.count_batch(texts, threads, parse_special=True) == list(map(len, expected))


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("widest", ["\x7f", "\xff", "\uffff", "\U0010ffff"])
def test_one_large_document_has_its_uncut_ids_at_any_thread_count(texts, threads, widest):
    tok = toksmith.load("FacebookAI/roberta-base")
    text = "".join(text for text in texts if max(text, default="") <= widest)
    text = (text * (600_000 // len(text) + 1))[:600_000]
    uncut = tok.tokenize(text).ids
    assert tok.encode(text, threads=threads) == uncut
    assert tok.count(text, threads=threads) == len(uncut)


def test_more_ids_than_expected_arrive_whole_from_several_threads():
    data = np.random.default_rng(0).integers(0, 256, 6_000_000, np.uint8)
    assert np.array_equal(toksmith.load("bytes").encode_array(data.tobytes(), threads=4), data)


@pytest.mark.skipif(FREE_THREADED, reason="there is no GIL to let go of")
def test_other_threads_run_during_a_long_call(gpt2):
    text, order = "word " * 4_000_000, []
    inside = threading.Event()
    other = threading.Thread(target=lambda: (inside.wait(), order.append("other")))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # the GIL now moves only when it is let go
    try:
        other.start()
        inside.set()
        gpt2.count(text, threads=1)
        order.append("call")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert order == ["other", "call"]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("unit", ["some words ", "a"])
def test_ctrl_c_stops_a_call_that_would_take_minutes(gpt2, unit, threads):
    program = f"""
import signal, toksmith
tok = toksmith.load("gpt2")
texts = [{unit!r} * (100_000 // {len(unit)})] * 3_000_000
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    tok.count_batch(texts, threads={threads})
except KeyboardInterrupt:
    print(tok.encode("The capital is"))
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert done.stdout == "[464, 3139, 318]\n", done.stderr


@pytest.mark.parametrize("pattern", [GPT2, "x|" + GPT2], ids=["scanner", "own pattern"])
def test_a_daemon_thread_can_be_encoding_at_exit(pattern):
    program = f"""
import threading, toksmith
from toksmith.spec import *
splitters = (Split(Pattern({pattern!r}, "tiktoken")), ByteLevel())
tok = toksmith.Tokenizer(Spec(model=RankBPE(("a",)), splitters=splitters))
started = threading.Event()
def encode():
    while tok.count("a few words " * 1000):
        started.set()
threading.Thread(target=encode, daemon=True).start()
started.wait()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
