"""Every kind of call on every kind of model. Children import this, so it imports only toksmith."""

import os
import pickle
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import toksmith

KINDS = ["byte merges", "llama model", "wordpiece", "unigram model", "own pattern"]
"""The fixture `files` has one of each."""

THREADS = 8
FREE_THREADED = "t" in sys.abiflags


def prose(words, seed=0):
    """Most words are new, so that the caches grow, and some are too long to be kept in them."""
    rng = random.Random(seed)
    lengths = rng.choices([2, 5, 20, 300], [100, 100, 10, 1], k=words)
    return " ".join("".join(rng.choices("abcdefghijklmnoé北,", k=length)) for length in lengths)


SHORT = prose(12)
LONG = prose(900)  # lets go of the GIL
MANY = [LONG] * 30  # enough for threads of its own
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"


def _tokenize(tok):
    tokens = tok.tokenize(LONG)
    return tokens.ids, tokens.pieces, tokens.offsets, tokens.word_ids


def _stream(tok):
    stream = tok.stream(tok.encode("a"), stop="never")
    return [*map(stream.push, tok.encode(SHORT)), stream.finish()]


def _sample(tok):
    match type(tok.spec.model).__name__:
        case "Unigram":
            return tok.sample(LONG, seed=1, alpha=0.5), tok.nbest(SHORT, 3)
        case "MergeBPE" | "ScoreBPE":
            return tok.sample(LONG, seed=1, dropout=0.2)
    return tok.encode(LONG)


def _inputs(tok, **options):
    inputs = tok.model_inputs([SHORT, LONG], pad_id=0, **options)
    return {key: array.tolist() for key, array in inputs.items()}, inputs.dropped.tolist()


def _chat(tok):
    messages = [{"role": "user", "content": LONG}, {"role": "assistant", "content": SHORT}]
    chat = toksmith.chat.encode(tok, messages, TEMPLATE)
    return chat.ids, chat.assistant_mask


def _refusals(tok):
    """Each leaves a call midway."""
    messages = []
    for call in (
        lambda: tok.encode_batch([LONG, None]),
        lambda: tok.decode([0, 10**6]),
        lambda: tok.encode(SHORT, parse_special={"nothing"}),
        lambda: tok.count_batch([LONG, LONG.encode() + b"\xff"]),
    ):
        try:
            messages.append(call())
        except MemoryError:  # a pattern's is a ToksmithError too, but not the one that was meant
            raise
        except toksmith.ToksmithError as error:
            messages.append(str(error))
    return messages


CALLS = {
    "encode": lambda tok: (tok.encode(SHORT), tok.encode(LONG, parse_special=True)),
    "encode_array": lambda tok: tok.encode_array("".join(MANY), threads=3).tobytes(),
    "encode_batch": lambda tok: tok.encode_batch(LONG.split()[:200]).tolist(),
    "count": lambda tok: (tok.count(LONG.encode()), tok.count_batch(MANY, threads=2)),
    "tokenize": _tokenize,
    "decode": lambda tok: (tok.decode(tok.encode(LONG)), tok.decode_batch([[5, 6], [200]])),
    "stream": _stream,
    "sample": _sample,
    "short inputs": lambda tok: _inputs(tok, max_length=8, padding_side="left"),
    "long inputs": lambda tok: _inputs(tok, max_length=200, return_offsets_mapping=True),
    "truncate": lambda tok: toksmith.truncate(tok, LONG, 40, "ends"),
    "chunk": lambda tok: toksmith.chunk(tok, LONG, 400, overlap=20),
    "counter": lambda tok: toksmith.Counter(tok, LONG).count_with(SHORT),
    "chat": _chat,
    "vocabulary": lambda tok: (tok.token_to_id(b"a"), tok.id_to_token(9), tok.token_bytes()),
    "pickle": lambda tok: pickle.loads(pickle.dumps(tok)).encode(SHORT),
    "refusals": _refusals,
}


def results(subject, calls=CALLS, seed=0):
    """What each call gives, in an order that depends on the seed."""
    names = random.Random(seed).sample(list(calls), len(calls))
    return {name: calls[name](subject) for name in names}


def together(work):
    """`work(number)` on each of the threads, which start at once and switch as often as can be."""
    start, interval = threading.Barrier(THREADS), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(THREADS, initializer=start.wait) as pool:
            return list(pool.map(work, range(THREADS)))
    finally:
        sys.setswitchinterval(interval)


def start_python(program, *arguments, **environment):
    """A new interpreter that can import the tests' modules. A variable that is None is unset."""
    path = filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(path)} | environment
    return subprocess.Popen(
        [sys.executable, "-X", "faulthandler", "-c", program, *map(str, arguments)],
        env={name: str(value) for name, value in variables.items() if value is not None},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def output_of(child, timeout=900):
    """What it prints. It must end well, and complain of nothing."""
    with child:
        try:
            output, errors = child.communicate(timeout=timeout)
        finally:
            child.kill()
    assert (child.returncode, errors) == (0, b""), f"{child.returncode}\n{errors.decode()[-3000:]}"
    return output
