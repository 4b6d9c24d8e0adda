import hashlib
import json

import msgspec
import pytest

import toksmith
from toksmith._loading import resolve
from toksmith.spec import (
    NFC,
    AddedToken,
    ByteLevel,
    MergeBPE,
    RankBPE,
    Slot,
    Spec,
    Template,
    TrimOffsets,
)

SPEC = Spec(
    added_tokens=(AddedToken("<s>", 5, special=True),),
    splitters=(ByteLevel(),),
    model=MergeBPE(("a", "b", "c", "ab", "bc"), (("a", "b"), ("b", "c"))),
)


def fingerprint(**changes):
    return toksmith.Tokenizer(msgspec.structs.replace(SPEC, **changes)).fingerprint


def test_version_1_hashes_exactly_these_bytes():
    spec = Spec(model=RankBPE(("a", None)), splitters=(ByteLevel(),))
    canonical = (
        b"\x82\xa5model\x82\xa6pieces\x92\xa1a\xc0\xa4type\xa7RankBPE"
        b"\xa9splitters\x91\x81\xa4type\xa9ByteLevel"
    )
    assert toksmith.Tokenizer(spec).fingerprint == "v1:" + hashlib.sha256(canonical).hexdigest()


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("bytes", "v1:6b4c526496477f97e4ecb34ec1d0785d64e6951958b63a380ed5373ccf9d17d7"),
        ("gpt2", "v1:2a25a158141d47bc821ad11bfe337e607e5c8c2c313f3874045f912736bc23fc"),
        (
            "FacebookAI/roberta-base",
            "v1:43bd7e1bb5bd2470a92cd42f2b20e4d2b14d81d910db93ab868fc6aa56ba5564",
        ),
        (
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            "v1:b7f1bf4de9d3eb59cb59260e21254a7a346d69a052d2d09eafc9bc8b3507ab0d",
        ),
    ],
)
def test_fingerprints_that_users_have_stored_still_hold(name, stored):
    assert toksmith.load(name).fingerprint == stored


def test_a_field_that_equals_its_default_is_left_out():
    assert fingerprint(template=Template((Slot("A", 0),))) == fingerprint()


def test_each_change_of_behaviour_changes_the_fingerprint():
    pieces, merges = SPEC.model.pieces, SPEC.model.merges
    changed = [
        fingerprint(),
        fingerprint(model=MergeBPE(pieces, merges[::-1])),
        fingerprint(model=MergeBPE(pieces, merges, whole_words=True)),
        fingerprint(model=RankBPE(pieces)),
        fingerprint(added_tokens=(AddedToken("<s>", 5),)),
        fingerprint(normalizers=(NFC(),)),
        fingerprint(template=Template((Slot(5), Slot("A")))),
        fingerprint(trim_offsets=TrimOffsets()),
    ]
    assert len(set(changed)) == len(changed)


def test_a_files_name_and_layout_do_not_count(gpt2, tmp_path):
    content = json.loads(resolve("gpt2").path.read_bytes())
    (tmp_path / "other.json").write_text(json.dumps(content, indent=3, sort_keys=True))
    assert toksmith.load(tmp_path / "other.json").fingerprint == gpt2.fingerprint
