"""Forked and spawned children get what one process gets, and a process can end at any moment."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import pytest
from mixed_calls import FREE_THREADED, KINDS, LONG, THREADS, output_of, results, start_python

import toksmith

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture(scope="module")
def expected(files):
    return {kind: results(toksmith.load(files[kind])) for kind in KINDS}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_child_is_sent_tokenizers_and_gets_the_same_results(files, expected, method):
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        found = pool.map(results, [toksmith.load(files[kind]) for kind in KINDS])
        assert dict(zip(KINDS, found, strict=True)) == expected


def test_the_threads_of_a_new_process_race_through_the_first_imports(files, expected):
    program = """
import pickle, sys, toksmith
from mixed_calls import results, together
paths = sys.argv[1:] * 2
sys.stdout.buffer.write(pickle.dumps(together(lambda i: results(toksmith.load(paths[i]), seed=i))))
"""
    found = pickle.loads(output_of(start_python(program, *files.values())))
    assert found == [expected[kind] for kind in KINDS * 2][:THREADS]


def test_eight_processes_fill_one_empty_cache_at_once(files, expected, tmp_path):
    program = """
import sys, toksmith, toksmith.formats, toksmith._engine.compiler
from mixed_calls import LONG
toksmith._support.cache._SETTLED_SECONDS = 0
print(flush=True)
sys.stdin.read()
print([toksmith.load(path).encode(LONG) for path in sys.argv[1:]])
"""
    children = [start_python(program, *files.values(), TOKSMITH_CACHE=tmp_path) for _ in range(8)]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
        child.stdin = None
    ids = [toksmith.load(path).encode(LONG) for path in files.values()]
    assert [output_of(child).strip() for child in children] == [str(ids).encode()] * 8
    kept = sorted(path.suffix for path in (tmp_path / "compiled").iterdir())
    assert kept == [".image"] * len(KINDS) + [".source"] * len(KINDS)


FORK = """
import os, signal, sys, threading, time, warnings, toksmith
from mixed_calls import *
warnings.simplefilter("ignore", DeprecationWarning)

def in_a_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(120)
        os._exit(0 if work() else 1)
    return os.waitpid(child, 0)[1]
"""


@pytest.mark.skipif(FREE_THREADED, reason="Python's own locks, such as an ABC's, may stay held")
def test_a_child_can_be_forked_while_threads_make_mixed_calls(files):
    program = f"""{FORK}
toks = [toksmith.load(path) for path in sys.argv[1:]]
expected = [results(tok) for tok in toks]
def keep_calling(tok):
    while True:
        results(tok)
for tok in toks:
    threading.Thread(target=keep_calling, args=[tok], daemon=True).start()
print(*(in_a_child(lambda: results(tok) == right) for tok, right in zip(toks, expected)))
"""
    assert output_of(start_python(program, *files.values())).split() == [b"0"] * len(KINDS)


@pytest.mark.parametrize(
    "inside",
    [
        pytest.param("compiler.py:compile_spec", id="compiling"),
        pytest.param("compiled.py:spec", id="filling a lazy attribute"),
        pytest.param("registry.py:_plugins", id="looking for plug-ins"),
    ],
)
def test_a_child_can_be_forked_while_a_thread_is(files, tmp_path, inside):
    program = f"""{FORK}
from toksmith.compat import tiktoken
def work():
    tok = toksmith.load(sys.argv[1])
    ids = tok.sample(SHORT, dropout=0) if tok.spec else None
    return ids == tok.encode(SHORT) and tiktoken.list_encoding_names()

def dawdle(frame, event, _):
    if f"{{frame.f_code.co_filename}}:{{frame.f_code.co_name}}".endswith({inside!r}):
        sys.setprofile(None)
        arrived.set()
        time.sleep(0.3)
arrived = threading.Event()
threading.setprofile(dawdle)
threading.Thread(target=work).start()
print(arrived.wait(60), in_a_child(work))
"""
    child = start_python(program, files["byte merges"], TOKSMITH_CACHE=tmp_path)
    assert output_of(child).split() == [b"True", b"0"]


def test_a_process_can_end_while_daemon_threads_are_inside_calls():
    """Each of these has the kernel run Python code, which is where Python ends such a thread."""
    program = """
import codecs, threading, time, numpy, toksmith
tok, arrived = toksmith.load("bytes"), threading.Semaphore(0)

def stay(*_):
    arrived.release()
    while True:
        time.sleep(0.001)

class Slow:
    __index__ = __bool__ = __iter__ = stay
class SlowArray:
    tolist = stay
class Last:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

codecs.register_error("slow", lambda error: stay() if len(error.object) > 1 else ("", 1))
calls = [
    lambda: tok.encode_batch(Slow()),
    lambda: tok.encode("a", threads=Slow()),
    lambda: tok.encode("a", add_special=Slow()),
    lambda: tok.decode(Slow()),
    lambda: tok.decode([Slow()]),
    lambda: tok.decode(SlowArray()),
    lambda: tok.decode([1], Slow()),
    lambda: tok.decode([255, 255], errors="slow"),
]
for call in calls:
    threading.Thread(target=call, daemon=True).start()
    arrived.acquire()
numpy.last = Last()
print("done")
"""
    assert output_of(start_python(program)).strip() == b"done"


def test_a_process_can_end_while_a_daemon_thread_makes_the_first_array():
    program = """
import sys, threading, time, toksmith
class Stall:
    def find_spec(self, name, *_):
        while name == "numpy":
            arrived.set()
            time.sleep(0.001)
class Last:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
tok, arrived = toksmith.load("bytes"), threading.Event()
sys.meta_path.insert(0, Stall())
threading.Thread(target=tok.encode_array, args=["a"], daemon=True).start()
toksmith.last = Last()
print(arrived.wait(60))
"""
    assert output_of(start_python(program)).strip() == b"True"
