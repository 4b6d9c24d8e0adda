"""The manual's recipes for training on packed rows. .ci/full runs them, with test-clients."""

import datasets
import pytest
import torch
import transformers
from corpus_samples import json_lines
from doc_pages import ROOT, examples
from torch.utils.data import DataLoader

import toksmith

MODEL = "HuggingFaceTB/SmolLM2-135M"
CHATS = [
    [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": question},
        {"role": "assistant", "content": answer},
    ]
    for question, answer in [
        ("When is high tide at Oban?", "At six, and again twelve hours later."),
        ("Two and two?", "Four."),
        ("Name a fish.", "The herring."),
        ("What is the capital of Wales, and on which river does it lie?", "Cardiff, on the Taff."),
        ("Hi", "Hello!"),
    ]
]


@pytest.fixture
def chats(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    (tmp_path / "chats.jsonl").write_bytes(json_lines(CHATS))
    toksmith.corpus.build("smollm2", "chats.jsonl", "chats", chat=True)
    toksmith.corpus.pack("chats", "chat-rows", 90)
    rows = toksmith.corpus.open_packed("chat-rows")
    assert len(rows) == 2
    return toksmith.corpus.open("chats")


def recipe(word):
    [found] = [e.source for e in examples(ROOT / "docs/packing.md") if word in e.source]
    return found


def differences(model, chats, input_ids, logits):
    """For each chat, how far its logits in the batch are from those that it has alone."""
    found = []
    for ids in map(torch.from_numpy, chats):
        windows = input_ids.unfold(1, len(ids), 1)
        [(row, start)] = (windows == ids).all(dim=2).nonzero()
        with torch.no_grad():
            alone = model(ids[None]).logits[0]
        found.append((logits[row, start : start + len(ids)] - alone).abs().max().item())
    return found


@pytest.mark.parametrize("word", ["AdamW", "SFTTrainer"])
def test_by_each_recipe_a_chat_has_the_logits_that_it_has_alone(chats, word):
    calls = []

    def watch(module, _arguments, keywords, output):
        if isinstance(module, transformers.LlamaModel):
            calls.append((keywords["input_ids"], output.last_hidden_state.detach()))

    with torch.nn.modules.module.register_module_forward_hook(watch, with_kwargs=True):
        exec(recipe(word), {})
    [(input_ids, states)] = calls
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype="float32")
    found = differences(model, chats, input_ids, model.lm_head(states))
    assert max(found) < 1e-4


@pytest.mark.parametrize("attention", ["sdpa", "eager"])
def test_a_loaders_batch_keeps_documents_apart_though_bare_positions_do_not(attention):
    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(
        name, attn_implementation=attention, dtype="float64"
    )
    texts = toksmith.load("gpt2").encode_batch([chat[1]["content"] for chat in CHATS])
    documents = [ids.astype("int64") for ids in texts]
    rows = toksmith.pack(documents, 20, "best-fit")
    [batch] = DataLoader(rows, batch_size=len(rows), num_workers=1)
    batch = {key: value.to("cpu") for key, value in batch.items()}
    bare = {key: batch[key] for key in ("input_ids", "position_ids")}
    assert max(differences(model, documents, batch["input_ids"], model(**batch).logits)) < 1e-4
    assert max(differences(model, documents, batch["input_ids"], model(**bare).logits)) > 1
    assert batch["cu_seq_lens_k"].tolist() == rows.boundaries(slice(None)).tolist()
    assert batch["max_length_q"] == max(map(len, documents))


def test_the_trainer_of_transformers_takes_the_rows_as_they_are(tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    documents = [[464, 3139, 318], [40313, 11, 286, 1781], [15496, 612]]
    arguments = transformers.TrainingArguments(tmp_path, report_to=[])
    trainer = transformers.Trainer(model, arguments)
    losses = [
        trainer.evaluate(toksmith.pack(documents, length, "best-fit"))["eval_loss"]
        for length in (4, 9)
    ]
    assert losses[0] == pytest.approx(losses[1], abs=1e-4)
