"""A pin that fails because the same files are now read rightly says so."""

import pytest
from model_folders import WORDS, save, sentencepiece_model

import toksmith
from toksmith import audit
from toksmith.errors import FingerprintError

CASED = "\n".join([*WORDS, "Paris"])
CHANGES = [
    ({"vocab_txt": CASED}, {"do_lower_case": True}, {}, "not lower-cased"),
    (
        {"tokenizer_model": sentencepiece_model()},
        {},
        {"add_prefix_space": False},
        "add_prefix_space",
    ),
]
"""Files; a config that gives the first release's reading; the real config; the reason."""


@pytest.mark.parametrize(("files", "before", "config", "reason"), CHANGES, ids=["case", "prefix"])
def test_a_lock_says_why_its_ids_changed(tmp_path, files, before, config, reason):
    lock = tmp_path / "a.lock"
    audit.lock(save(tmp_path, tokenizer_config=before, **files), lock)
    result = audit.verify(lock, save(tmp_path, tokenizer_config=config))
    assert not result
    assert reason in result.cause
    audit.lock(tmp_path, lock)
    assert audit.verify(lock).cause is None
    assert audit.verify(lock, save(tmp_path, tokenizer_config=before)).cause is None


@pytest.mark.parametrize(("files", "before", "config", "reason"), CHANGES, ids=["case", "prefix"])
def test_a_fingerprint_says_why_its_ids_changed(tmp_path, files, before, config, reason):
    pinned = toksmith.load(save(tmp_path, tokenizer_config=before, **files)).fingerprint
    with pytest.raises(FingerprintError, match=f"read these files wrongly.*{reason}"):
        toksmith.load(save(tmp_path, tokenizer_config=config), fingerprint=pinned)
