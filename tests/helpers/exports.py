"""Each export, opened by its own library."""

import base64

import sentencepiece
import tiktoken
import tokenizers

from toksmith.formats._saving import Target


def in_tokenizers(path):
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def in_transformers(folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder)


def in_sentencepiece(path):
    return sentencepiece.SentencePieceProcessor(model_file=str(path))


def in_tiktoken(saved):
    lines = map(bytes.split, saved.path.read_bytes().splitlines())
    return tiktoken.Encoding(
        "export",
        pat_str=saved.report.arguments["pattern"],
        mergeable_ranks={base64.b64decode(token): int(rank) for token, rank in lines},
        special_tokens=saved.report.arguments["special_tokens"],
    )


def save(spec, path, *, lossy=False):
    return Target(path).save(spec, lossy=lossy)


def assert_same_ids(tok, saved, texts):
    """Each library is called as it usually is, and toksmith with the arguments that match."""
    if saved.format == "tiktoken":
        encoding = in_tiktoken(saved)
        how = {"add_special": False, "parse_special": True}
        theirs = (encoding.encode(text, allowed_special="all") for text in texts)
    elif saved.format == "sentencepiece":
        how = {"add_special": False}
        theirs = map(in_sentencepiece(saved.path).encode, texts)
    elif saved.format == "transformers":
        how = {"parse_special": True}
        theirs = map(in_transformers(saved.path).encode, texts)
    else:
        how = {"parse_special": True}
        theirs = (encoded.ids for encoded in map(in_tokenizers(saved.path).encode, texts))
    for text, ids in zip(texts, theirs, strict=True):
        assert tok.encode(text, **how) == ids, ascii(text)
