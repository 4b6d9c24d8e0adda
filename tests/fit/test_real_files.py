import json
import random
from itertools import islice

import pytest
from fitting import check_chunks, check_counter, check_truncate

import toksmith

pytestmark = pytest.mark.shared


@pytest.fixture(scope="module", params=["gpt2", "o200k", "llama2", "minilm", "t5-small"])
def tok(request, shared):
    return toksmith.load(shared / "vocab" / request.param / "tokenizer.json")


@pytest.fixture(scope="module", params=["english", "code", "multilingual", "cjk", "structured"])
def documents(request, shared):
    with (shared / "corpus" / f"{request.param}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line)["text"][:6000] for line in islice(lines, 0, None, 400)]


def test_every_promise_holds(tok, documents):
    rng = random.Random(0)
    for text in documents:
        check_chunks(tok, text, rng.choice([16, 256]))
        check_chunks(tok, text, 128, overlap=32)
        check_truncate(tok, text, rng.randint(2, 500), rng.choice(["start", "end", "ends"]))
        check_counter(tok, text, rng)


def test_japanese_chunks_have_whole_characters_and_fit(shared):
    cl100k = toksmith.load(shared / "vocab" / "cl100k" / "cl100k_base.tiktoken")
    with (shared / "corpus" / "udhr.jsonl").open(encoding="utf-8") as lines:
        [text] = [record["text"] for record in map(json.loads, lines) if record["lang"] == "ja"]
    assert all(chunk.text[-1] in "。\n" for chunk in check_chunks(cl100k, text, 256))


@pytest.mark.parametrize("file", ["llama2/tokenizer.model", "t5-small/spiece.model"])
def test_the_unknown_token_is_no_way_to_go_on_from_a_space(shared, file):
    tok = toksmith.load(shared / "vocab" / file)
    healed = toksmith.heal(tok, "It is ")
    assert tok.token_to_id("▁the") in healed.allowed
    assert tok.token_to_id("<unk>") not in healed.allowed


def test_a_space_after_a_word_that_clip_has_ended_needs_no_healing(shared):
    clip = toksmith.load(shared / "vocab" / "clip")
    assert toksmith.heal(clip, "It is ") == (clip.encode("It is")[:-1], "", [*range(49408)])
