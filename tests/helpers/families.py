"""A small tokenizer of each family, and texts in made-up languages to train them on."""

import io
import random
from functools import cache
from string import ascii_lowercase

import sentencepiece
import tokenizers
from msgspec.structs import replace

import toksmith
from toksmith import formats, spec


def language(letters, seed, documents=150):
    """Words of a few syllables, some far commoner than others."""
    rng = random.Random(seed)
    syllables = ["".join(rng.choices(letters, k=rng.randint(1, 3))) for _ in range(40)]
    words = ["".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(400)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [" ".join(rng.choices(words, weights, k=40)) + "." for _ in range(documents)]


HOME = [*language(ascii_lowercase, 1), " ".join(letter * 2 for letter in ascii_lowercase)]
JARGON = language("abcdefghijklmnop", 2)
FOREIGN = language("αβγδεζηθ北京烤鸭", 3)


def _trained(algorithm=None, preset=None):
    size = 300 if preset in ("bert", "classic") else 600  # which have no pieces for bytes
    return toksmith.train(HOME, None, algorithm, size, preset, special_tokens=["<|end|>"])


def _ranks():
    """With a gap in the ids and a special token after it, as cl100k has."""
    source = toksmith.train(HOME, vocab_size=600, preset="cl100k").spec
    added = (spec.AddedToken("<|end|>", 603, special=True),)
    model = spec.RankBPE(source.model.pieces)
    return toksmith.Tokenizer(replace(source, model=model, added_tokens=added))


def _with_own_pattern():
    """With a pattern that the scanner doesn't know."""
    split = spec.Split(spec.Pattern(r" ?\w+(?<!q)|\W", "tiktoken"))
    source = family("byte merges").spec
    return toksmith.Tokenizer(replace(source, splitters=(split, spec.ByteLevel())))


def _like_t5():
    steps = (spec.WhitespaceSplit(), spec.Metaspace())
    model = spec.Unigram(("<unk>",), (0.0,), 0)
    like = toksmith.Tokenizer(spec.Spec(splitters=steps, model=model, decoders=steps[1:]))
    return toksmith.train(HOME, vocab_size=300, like=like)


def _model_file(model_type):
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(HOME), model_writer=file, model_type=model_type, vocab_size=420,
        byte_fallback=True, normalization_rule_name="identity", remove_extra_whitespaces=False,
        character_coverage=1.0, minloglevel=2, num_threads=1,
    )  # fmt: skip
    return toksmith.Tokenizer(formats.read(file.getvalue(), name="tokenizer.model"))


_MAKERS = {
    "byte merges": lambda: _trained(preset="gpt2"),
    "byte ranks": _ranks,
    "llama json": lambda: _trained("bpe", "sentencepiece"),
    "llama model": lambda: _model_file("bpe"),
    "wordpiece": lambda: _trained(preset="bert"),
    "unigram with bytes": lambda: _trained("unigram"),
    "unigram like t5": _like_t5,
    "unigram model": lambda: _model_file("unigram"),
    "classic": lambda: _trained(preset="classic"),
}
FAMILIES = list(_MAKERS)


@cache
def family(name):
    return (_MAKERS | {"own pattern": _with_own_pattern})[name]()


def round_trip(tok, text):
    return tok.decode(tok.encode(text, add_special=False))


def reference_ids(tok, name, texts, folder):
    """The ids by the library whose format holds this family exactly, from a saved file."""
    if name == "classic":
        return toksmith.load(tok.save(folder / "a.toksmith")).encode_batch(texts).tolist()
    if name.endswith("model"):
        path = str(tok.save(folder / "a.model"))
        return sentencepiece.SentencePieceProcessor(model_file=path).encode(texts)
    reference = tokenizers.Tokenizer.from_file(str(tok.save(folder / "a.json")))
    return [encoding.ids for encoding in reference.encode_batch(texts)]
