"""The kernel's calls, on odd tokenizers and odd texts. Each is checked against another."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

import toksmith
from fuzz import mutations, specs, texts
from fuzz.choices import Choices, seeds
from fuzz.target import target
from toksmith import _kernel, spec
from toksmith._core import inner
from toksmith._documents.fields import find_field
from toksmith._engine.decoding import PlainDecoder
from toksmith.errors import ArgumentError, UnsupportedError
from toksmith.spec._alphabet import spell, unspell_each
from toksmith.training._presets import PRESETS

T = TypeVar("T")

_TEXTS = 6  # for each tokenizer, which takes longer to compile than they do to encode


def _unless_refused(call: Callable[..., T], *arguments: object, **options: object) -> T | None:
    """A text can have a character or a byte that the tokenizer has no token for."""
    with suppress(ArgumentError):
        return call(*arguments, **options)
    return None


@contextmanager
def _any_backend(rng: Choices) -> Iterator[None]:
    before = _kernel.backend()
    _kernel.use_backend(rng.choice(_kernel.backends()))
    try:
        yield
    finally:
        _kernel.use_backend(before)


def _options(rng: Choices, tok: toksmith.Tokenizer) -> dict[str, object]:
    allowed = rng.choice([False, True, rng.some(list(tok.special_tokens), 2)])
    return {"add_special": rng.coin(), "parse_special": allowed}


@target(seeds)
def encoding(data: bytes) -> None:
    rng = Choices(data)
    tok, fragments = specs.tokenizer(rng)
    options, rows = _options(rng, tok), {}
    for _ in range(_TEXTS):
        text = texts.text_or_bytes(rng, fragments)
        ids = _unless_refused(tok.encode, text, **options)
        with _any_backend(rng):
            assert _unless_refused(tok.count, text, **options) == (ids if ids is None else len(ids))
            if ids is None:
                continue
            assert tok.encode_array(text, **options).tolist() == ids
            if isinstance(text, str):
                utf8 = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
                assert tok.encode(utf8, **options) == ids
        assert max(ids, default=0) < tok.vocab_size
        rows[text] = ids
    assert tok.encode_batch(rows, **options).tolist() == list(rows.values())
    assert tok.count_batch(rows, **options) == list(map(len, rows.values()))


@target(seeds)
def offsets(data: bytes) -> None:
    rng = Choices(data)
    tok, fragments = specs.tokenizer(rng)
    for _ in range(_TEXTS):
        text, options = texts.text_or_bytes(rng, fragments, 5000), _options(rng, tok)
        if (ids := _unless_refused(tok.encode, text, **options)) is None:
            continue
        with _any_backend(rng):
            tokens = tok.tokenize(text, **options)
        assert tokens.ids == ids
        size = len(text if isinstance(text, bytes) else text.encode(errors="surrogatepass"))
        assert all(0 <= start <= end <= size for start, end in tokens.byte_offsets)
        assert all(0 <= start <= end <= len(text) for start, end in tokens.offsets)
        words = [word for word in tokens.word_ids if word is not None]
        assert words == sorted(words)


@target(seeds)
def safe_cuts(data: bytes) -> None:
    rng = Choices(data)
    tok, fragments = specs.tokenizer(rng)
    for _ in range(_TEXTS):
        text = texts.text_or_bytes(rng, fragments, 2000) * 2
        options = _options(rng, tok) | {"add_special": False}
        if (ids := _unless_refused(tok.encode, text, **options)) is None:
            continue
        cuts = {inner(tok).engine.next_cut(text, rng.randint(0, len(text))) for _ in range(8)}
        parts: list[_kernel.Part] = []
        for start, end in pairwise(sorted({0, len(text), *cuts})):
            parts.append(_kernel.Part(text[start:end], parts[-1] if parts else None))
        joined = tok.encode_batch(parts, **options).ids
        assert joined.tolist() == ids


@target(seeds)
def round_trips(data: bytes) -> None:
    rng = Choices(data)
    fragments = rng.choices(texts.FRAGMENTS, k=6)
    tok = specs.byte_level(rng, fragments)
    for _ in range(_TEXTS):
        text = texts.text_or_bytes(rng, fragments)
        raw = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
        with _any_backend(rng):
            ids = tok.encode(raw)
        assert tok.decode_bytes(ids) == raw
        assert tok.decode(ids) == raw.decode(errors="replace")
        assert tok.decode_bytes(tok.sample(raw, seed=0, dropout=rng.random())) == raw
        end, lines = _kernel.skim_utf8(raw)
        assert raw[:end].decode().count("\n") == lines


@target(seeds)
def sampling(data: bytes) -> None:
    """These calls take no shortcut by the cache, seams or drafts, so they check those too."""
    rng = Choices(data)
    tok, fragments = specs.tokenizer(
        rng, [spec.MergeBPE, spec.RankBPE, spec.ScoreBPE, spec.Unigram, spec.Unigram]
    )
    for _ in range(_TEXTS):
        text, options = texts.text_or_bytes(rng, fragments, 5000), _options(rng, tok)
        ids = _unless_refused(tok.encode, text, **options)
        sample = partial(_unless_refused, tok.sample, text, seed=rng.getrandbits(8), **options)
        if isinstance(tok.spec.model, spec.Unigram):
            sample = partial(sample, alpha=rng.choice([0, 0.1, 1e6]))
            if best := _unless_refused(tok.nbest, text, rng.choice([1, 2, 9]), **options):
                assert best[0][0] == ids
        else:
            assert sample(dropout=0) == ids
            sample = partial(sample, dropout=rng.choice([0.1, 0.99, 1]))
        drawn = sample()
        assert drawn == sample()
        assert max(drawn or [0]) < tok.vocab_size


@target(seeds)
def decoding(data: bytes) -> None:
    rng = Choices(data)
    tok, _ = specs.tokenizer(rng)
    plain = PlainDecoder(_kernel.Decoder(inner(tok).compiled.image), tok.spec)
    known = [i for i, piece in enumerate(tok.token_bytes()) if piece is not None]
    for _ in range(_TEXTS):
        ids = list(rng.some(rng.choice([known, known[:20], known[-20:]]), rng.choice([4, 200])))
        skips = rng.coin()
        text = tok.decode(np.array(ids, rng.choice(["uint32", "int64"])), skips)
        assert not tok.spec.decoders or text == plain.decode(ids, skips, "replace")
        stream = tok.stream(skip_special=skips)
        assert "".join(map(stream.push, ids)) + stream.finish() == text
        unknown = rng.choice([-1, tok.vocab_size, 2**30, 2**32, 2**64])
        ids.insert(rng.randint(0, len(ids)), unknown)
        assert _unless_refused(tok.decode_bytes, ids, skips) is None


@target(seeds)
def matrices(data: bytes) -> None:
    rng = Choices(data)
    tok, fragments = specs.tokenizer(rng)
    drawn = [texts.text(rng, fragments, 300) for _ in range(_TEXTS)]
    if (batch := _unless_refused(tok.encode_batch, drawn, add_special=False)) is None:
        return
    (before, after), room = inner(tok).wrapping, rng.choice([1, 2, 8, 1000])
    cut, padded = rng.choices(["left", "right"], k=2)
    inputs = tok.model_inputs(
        drawn,
        max_length=len(before + after) + room,
        truncation=True,
        truncation_side=cut,
        padding_side=padded,
        pad_to_multiple_of=rng.choice([None, 1]),
        pad_id=tok.vocab_size - 1,
        return_offsets_mapping=rng.coin(),
    )
    rows = zip(batch.tolist(), inputs["input_ids"], inputs["attention_mask"], strict=True)
    for ids, row, mask in rows:
        kept = ids[-room:] if cut == "left" else ids[:room]
        assert row[mask == 1].tolist() == [*before, *kept, *after]

    added = np.arange(len(batch.bounds), dtype="uint32")
    expected = np.insert(batch.ids, batch.bounds, added)
    assert _kernel.inserted_32(batch.ids, batch.bounds, added) == expected.tobytes()
    assert _kernel.inserted_16(batch.ids, batch.bounds, added) == expected.astype("u2").tobytes()


@target(seeds)
def fit(data: bytes) -> None:
    rng = Choices(data)
    tok, fragments = specs.tokenizer(rng)
    for _ in range(_TEXTS // 2):
        text = texts.text(rng, [*fragments, *rng.some(texts.FRAGMENTS[-4:], 3)], 1500)
        options, most = _options(rng, tok), rng.choice([3, 5, 20, 200])
        overlap = rng.choice([0, 0, 1, most // 2])
        if chunks := _unless_refused(toksmith.chunk, tok, text, most, overlap, **options):
            assert (chunks[0].start, chunks[-1].end) == (0, len(text))
            assert all(a.start < b.start <= a.end < b.end for a, b in pairwise(chunks))
            for chunk in chunks:
                assert chunk.text == text[chunk.start : chunk.end]
                assert chunk.tokens == tok.count(chunk.text, **options) <= most
        keep = rng.choice(["start", "end", "ends"])
        if kept := _unless_refused(toksmith.truncate, tok, text, most, keep, **options):
            assert tok.count(kept, **options) <= most


@target(seeds)
def training(data: bytes) -> None:
    rng = Choices(data)
    like, fragments = specs.tokenizer(rng)
    corpus = [texts.text(rng, fragments, 5000) for _ in range(_TEXTS)]
    options = {
        "min_frequency": rng.choice([1, 1, 3]),
        "max_piece_length": rng.choice([None, 1, 2, 300]),
        "max_memory": rng.choice([None, None, 3000]),
    }
    algorithm = rng.choice(["bpe", "wordpiece", "unigram", "word", "char"])
    size = rng.choice([40, 300, 600])
    train = partial(
        toksmith.train,
        corpus,
        algorithm=algorithm,
        vocab_size=size,
        character_coverage=rng.choice([1, 0.9]),
        score="likelihood" if algorithm in ("bpe", "wordpiece") and rng.coin() else "frequency",
        **rng.choice([{"like": like}, {"preset": rng.choice(list(PRESETS))}]),
        **options,
    )
    with warnings.catch_warnings(action="ignore"), suppress(ArgumentError, UnsupportedError):
        tok = train(threads=1)
        assert tok.vocab_size <= size
        assert train(threads=2) == tok
        more = toksmith.extend(rng.choice([tok, like]), corpus[::-1], new_tokens=9, **options)
        more.tokenizer.encode_batch(corpus)


@target(seeds)
def tables(data: bytes) -> None:
    """Compiling calls every builder. These are the ones with a plain rule of their own."""
    rng = Choices(data)
    fragments = rng.choices(texts.FRAGMENTS, k=4)
    pieces = [texts.text(rng, fragments, rng.choice([2, 20, 300])) for _ in range(20)]
    keys = [piece.encode(errors="surrogatepass") for piece in pieces]
    assert unspell_each([*map(spell, keys), " ", None]) == [*keys, None, None]
    nodes = np.frombuffer(_kernel.trie(keys), "uint32").reshape(-1, 3).tolist()
    for key in filter(None, keys):
        node = 0
        for byte in key:
            parent, node = node, nodes[node][0] + byte
            assert nodes[node][1] == parent
        assert nodes[node][2] == keys.index(key)


def _json_lines() -> Iterator[bytes]:
    text = 'a "b"\\\n\t/é中😀\0' + "word " * 14
    record = {"id": -1.5e3, "tags": [None, True, {"text": [0]}], "text": text, "Text": ""}
    for escapes in (False, True):
        lines = (json.dumps(each, ensure_ascii=escapes) for each in (record, {"TEXT": text}))
        yield "\r\n \n".join(lines).encode()


@target(_json_lines, mutations.of_text)
def json_field(data: bytes) -> None:
    """Each line that is not blank is either doubted, or read as Python reads it."""
    with _any_backend(Choices(_kernel.checksum(data).to_bytes(8))):
        column, doubted, count = _kernel.json_field(data, b"text")
    lines = data.splitlines()
    assert count == len(lines)
    for _, index, start, end in doubted:
        assert lines[index] == data[start:end]
        lines[index] = b""
    records = [json.loads(line.decode()) for line in lines if line.strip(b" \t")]
    assert list(column) == [record[find_field("text", record)].encode() for record in records]
