"""Small folders of a tokenizer's files, as transformers saves them."""

import io
import json

import sentencepiece

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "The", "cafe", "café", "中", "##s"]


def save(folder, **files):
    """Keywords are file names: `vocab_txt`, or `config` for config.json."""
    for key, content in files.items():
        stem, _, suffix = key.rpartition("_")
        name = f"{stem}.{suffix}" if suffix in ("txt", "jinja", "model") else f"{key}.json"
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def sentencepiece_model(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the cat sat on the mat"] * 5),
        model_writer=model,
        hard_vocab_limit=False,
        minloglevel=2,
        **{"vocab_size": 20, **options},
    )
    return model.getvalue()
