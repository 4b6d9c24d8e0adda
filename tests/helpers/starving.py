"""Makes calls with too little memory. This is for a child process, on Linux with glibc."""

import ctypes
import math
import os
import random
import resource
import tempfile
from functools import partial
from pathlib import Path

from mixed_calls import CALLS, LONG, results

import toksmith

_libc = ctypes.CDLL(None)
_libc.malloc.restype, _libc.malloc.argtypes = ctypes.c_void_p, [ctypes.c_size_t]
_libc.free.argtypes = [ctypes.c_void_p]


def _address_space():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


def with_spare(spare, call):
    """What the call gives, or MemoryError, when only `spare` bytes can be had.

    What malloc has kept from earlier calls is taken first.
    """
    ballast, taken = (ctypes.c_void_p * 100_000)(), 0
    limits, used = resource.getrlimit(resource.RLIMIT_AS), _address_space()
    tight = (used + spare, limits[1])
    try:
        resource.setrlimit(resource.RLIMIT_AS, (used, limits[1]))
        for size in (1 << 20, 1 << 16, 1 << 12, 1 << 9):
            while block := _libc.malloc(size):
                ballast[taken] = block
                taken += 1
        resource.setrlimit(resource.RLIMIT_AS, tight)
        return call()
    except MemoryError:
        return MemoryError
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
        for block in ballast[:taken]:
            _libc.free(block)


def _outcome(spare, call, right):
    result = with_spare(spare, call)
    if result is MemoryError:
        return "refused" if call() == right else f"wrong after a refusal with {spare} spare"
    return "right" if result == right else f"wrong with {spare} spare"


def _spares(rng, count, most):
    return [int(2 ** rng.uniform(10, math.log2(most))) for _ in range(count)]


def in_calls(path, tries):
    """Each try gets a fresh tokenizer, whose caches and lazy parts are all still to be made."""
    rng, outcomes = random.Random(0), set()
    toksmith.Tokenizer(toksmith.load(path).spec)  # a starved unpickling compiles, which imports
    for name, right in results(toksmith.load(path)).items():
        for spare in _spares(rng, tries, 8 << 20):
            outcomes.add(_outcome(spare, partial(CALLS[name], toksmith.load(path)), right))
    return outcomes


def in_loading(path, tries):
    def load(name):
        os.environ["TOKSMITH_CACHE"] = f"{folder}/{name}"
        return toksmith.load(path).encode(LONG)

    with tempfile.TemporaryDirectory() as folder:
        right = load("full")
        return {
            _outcome(spare, partial(load, cache), right)
            for spare in [*_spares(random.Random(0), tries, 32 << 20), 1 << 30]
            for cache in (spare, "full")
        }


def in_training(algorithm, tries):
    def train():
        return toksmith.train([LONG] * 30, None, algorithm, 400, threads=2).fingerprint

    right, spares = train(), _spares(random.Random(0), tries, 64 << 20)
    return {_outcome(spare, train, right) for spare in [*spares, 1 << 30]}


def in_workers(path, tries):
    """With no room for a worker's stack, and then with a page more at each try.

    Each is in a fork, since a process keeps the stacks and arenas of its earlier threads.
    """
    tok, text, outcomes = toksmith.load(path), LONG * 100, set()
    right, stack = tok.count(text, threads=1), _stack_size()
    for spare in range(stack - 4096, stack + 4096 * tries, 4096):
        if (child := os.fork()) == 0:
            try:
                outcome = _outcome(spare, lambda: tok.count(text, threads=2), right)
                os._exit(["right", "refused"].index(outcome))
            finally:
                os._exit(2)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        outcomes.add({0: "right", 1: "refused"}.get(status, f"{status} with {spare} spare"))
    return outcomes


def _stack_size():
    attributes, size = ctypes.create_string_buffer(256), ctypes.c_size_t()
    _libc.pthread_getattr_default_np(attributes)
    _libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
    return size.value


def in_hoarding(path, tries):
    """Small results are kept until not even a small one can be made."""
    tok, outcomes = toksmith.load(path), set()

    # Flat, since Python 3.14 frees nested results by recursion, and the stack can't grow either.
    def hoard(call, slots):
        try:
            for i in range(len(slots)):
                slots[i] = call()
        finally:
            slots.clear()

    for call in (
        lambda: tok.encode_array("a b"),
        lambda: tok.encode_batch(["a b"]).tolist(),
        lambda: tok.count_batch(["a b"]),
        lambda: tok.tokenize("a b").offsets,
        lambda: toksmith.chunk(tok, "a b", 99),
    ):
        right = repr(call())
        for spare in _spares(random.Random(0), tries, 1 << 20):
            refused = with_spare(spare, partial(hoard, call, [None] * 1_000_000)) is MemoryError
            outcomes.add("refused" if refused and repr(call()) == right else "wrong")
    return outcomes
