"""The names that stand for a tokenizer. OpenAI's follow the tables of tiktoken 0.14."""

import re

HUB_REPOSITORIES = {
    "albert-base-v2": "albert/albert-base-v2",
    "bert": "google-bert/bert-base-uncased",
    "bert-base-cased": "google-bert/bert-base-cased",
    "bert-base-chinese": "google-bert/bert-base-chinese",
    "bert-base-multilingual-cased": "google-bert/bert-base-multilingual-cased",
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "bert-large-uncased": "google-bert/bert-large-uncased",
    "clip": "openai/clip-vit-base-patch32",
    "deepseek-v3": "deepseek-ai/DeepSeek-V3",
    "distilbert-base-uncased": "distilbert/distilbert-base-uncased",
    "distilgpt2": "distilbert/distilgpt2",
    "falcon": "tiiuae/falcon-7b",
    "flan-t5-base": "google/flan-t5-base",
    "flan-t5-small": "google/flan-t5-small",
    "gemma3": "google/gemma-3-1b-it",
    "gpt-2": "openai-community/gpt2",
    "gpt-neox": "EleutherAI/gpt-neox-20b",
    "gpt2": "openai-community/gpt2",
    "llama2": "meta-llama/Llama-2-7b-hf",
    "llama3": "meta-llama/Meta-Llama-3-8B",
    "llama3.1": "meta-llama/Llama-3.1-8B",
    "llama4": "meta-llama/Llama-4-Scout-17B-16E",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "mistral": "mistralai/Mistral-7B-v0.3",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "phi3": "microsoft/Phi-3-mini-4k-instruct",
    "qwen2.5": "Qwen/Qwen2.5-7B",
    "qwen3": "Qwen/Qwen3-8B",
    "roberta": "FacebookAI/roberta-base",
    "roberta-base": "FacebookAI/roberta-base",
    "roberta-large": "FacebookAI/roberta-large",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "t5": "google-t5/t5-small",
    "t5-base": "google-t5/t5-base",
    "t5-small": "google-t5/t5-small",
    "whisper": "openai/whisper-tiny",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
    "xlm-roberta-large": "FacebookAI/xlm-roberta-large",
    "xlnet-base-cased": "xlnet/xlnet-base-cased",
}

# Each encoding's models. A name that ends in "*" stands for all that start so.
_OPENAI_MODELS = {
    "o200k_harmony": "gpt-oss-*",
    "o200k_base": """
        o1 o1-* o3 o3-* o4-mini o4-mini-* gpt-5 gpt-5* gpt-4.5-* gpt-4.1 gpt-4.1-*
        gpt-4o gpt-4o-* chatgpt-4o-* ft:gpt-4o*
    """,
    "cl100k_base": """
        gpt-4 gpt-4-* gpt-3.5 gpt-3.5-turbo gpt-3.5-turbo-* gpt-35-turbo gpt-35-turbo-*
        davinci-002 babbage-002 text-embedding-ada-002 text-embedding-3-small
        text-embedding-3-large ft:gpt-4* ft:gpt-3.5-turbo* ft:davinci-002* ft:babbage-002*
    """,
    "p50k_edit": "text-davinci-edit-001 code-davinci-edit-001",
    "p50k_base": """
        text-davinci-002 text-davinci-003 code-davinci-001 code-davinci-002
        code-cushman-001 code-cushman-002 davinci-codex cushman-codex
    """,
    "r50k_base": """
        ada babbage curie davinci text-ada-001 text-babbage-001 text-curie-001
        text-davinci-001 text-similarity-ada-001 text-similarity-babbage-001
        text-similarity-curie-001 text-similarity-davinci-001 text-search-ada-doc-001
        text-search-babbage-doc-001 text-search-curie-doc-001 text-search-davinci-doc-001
        code-search-ada-code-001 code-search-babbage-code-001
    """,
}
OPENAI_MODELS = {
    model: encoding for encoding, models in _OPENAI_MODELS.items() for model in models.split()
}
_ENCODINGS = {
    **OPENAI_MODELS,
    **{name: whole for whole in _OPENAI_MODELS for name in (whole, whole.removesuffix("_base"))},
    "gpt-oss": "o200k_harmony",
}


def tuned_from(name: str) -> str | None:
    """Find the base model in a fine-tuned one's name: "ft:BASE:…", "BASE.ft-…" or "BASE:ft-…"."""
    found = re.match(r"ft:([^:]+)|(.+?)[.:]ft-", name)
    return found and (found[1] or found[2])


def openai_encoding(name: str) -> str | None:
    """Return the encoding that `name` stands for, if it is one of OpenAI's names."""
    if (base := tuned_from(name)) and (encoding := openai_encoding(base)):
        return encoding
    if name in _ENCODINGS:
        return _ENCODINGS[name]
    families = [key for key in _ENCODINGS if key.endswith("*") and name.startswith(key[:-1])]
    return _ENCODINGS[max(families, key=len)] if families else None


def known_names() -> list[str]:
    """List every name that `load` knows, sorted."""
    return sorted(["bytes", *HUB_REPOSITORIES, *(key for key in _ENCODINGS if "*" not in key)])


def nearest_names(name: str) -> list[str]:
    """List up to three known names that `name` may be a slip for, the likeliest first."""
    import difflib

    return difflib.get_close_matches(name.lower(), known_names())
