"""The kernel reads the bulk of plain files. Python's readers, which take all files, judge it."""

import base64
import json
import random

import pytest

import toksmith
from toksmith import _kernel, formats
from toksmith.errors import ToksmithError
from toksmith.spec import MAX_ID, spec_to_bytes

VOCAB = {"a": 0, "b": 1, "é": 2, '"': 3, "😀": 4, "ab": 7, "é😀": 6, '"a': 9, "[UNK]": 10}
PAIRS = [["a", "b"], ["é", "😀"], ['"', "a"]]
SCORES = [0.0, -0.0, -3, -12.129043579101562, -0.0001220703125, -1000000000.0, -9.223372036854775]
MODELS = {
    "pairs": {"type": "BPE", "vocab": VOCAB, "merges": PAIRS},
    "lines": {"vocab": VOCAB, "merges": [" ".join(pair) for pair in PAIRS]},
    "word piece": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": VOCAB},
    "unigram": {"unk_id": 0, "vocab": list(zip(VOCAB, SCORES, strict=False))},
}
STYLES = [{}, {"indent": 1, "ensure_ascii": False}, {"sort_keys": True, "separators": ",:"}]
SPLICES = [
    *(bytes([byte]) for byte in b'{}[],:"\\ 0179.-eab\n\0\x80\xc3'),
    b"",
    b"null",
    b"\\ud83d",
]


def outcome(data, **options):
    try:
        return spec_to_bytes(formats.read(data, name="file", **options))
    except ToksmithError as error:
        return type(error), str(error)


def assert_same_without(reader, data, monkeypatch, **options):
    """Compare the two readers on the file, and on many slightly damaged copies."""
    assert getattr(_kernel, reader)(data, MAX_ID) is not None
    rng, files = random.Random(data), [data]
    for _ in range(300):
        at = rng.randrange(max(0, len(data) - 400), len(data))
        files.append(data[:at] + rng.choice(SPLICES) + data[at + rng.randrange(3) :])
    quick = [outcome(file, **options) for file in files]
    assert isinstance(quick[0], bytes)
    monkeypatch.setattr(_kernel, reader, lambda *_: None)
    assert quick == [outcome(file, **options) for file in files]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("model", MODELS)
def test_a_tokenizer_json_gives_one_spec_or_error_either_way(model, style, monkeypatch):
    file = {"version": "1.0", "other": [{"vocab": "]"}], "model": MODELS[model], "decoder": None}
    assert_same_without("read_vocabulary", json.dumps(file, **style).encode(), monkeypatch)


def test_a_rank_file_gives_one_spec_or_error_either_way(monkeypatch):
    ranks = {bytes([byte]): byte for byte in range(256)} | {b"ab": 256, b"abc": 258, b"abcd": 259}
    data = b"".join(b"%s %d\n" % (base64.b64encode(piece), rank) for piece, rank in ranks.items())
    assert_same_without("read_ranks", data, monkeypatch, pattern=".")


@pytest.mark.parametrize("model", MODELS)
def test_users_get_plain_tuples_and_the_same_fingerprint(model, tmp_path):
    data = json.dumps({"version": "1.0", "model": MODELS[model]}).encode()
    (path := tmp_path / "tokenizer.json").write_bytes(data)
    loaded = toksmith.load(path)
    for spec in (formats.read(data, name="a"), formats.read_with_sidecars(data, {}, name="a")):
        fields = [getattr(spec.model, name, ()) for name in ("pieces", "merges", "scores")]
        assert set(map(type, fields)) == {tuple}
        assert toksmith.Tokenizer(spec).fingerprint == loaded.fingerprint
