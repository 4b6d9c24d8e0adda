"""Patterns, small tokenizers and random texts that several test modules use."""

from itertools import pairwise

import tokenizers

import toksmith
from toksmith import formats
from toksmith._kernel import Part
from toksmith.spec import ByteLevel, MergeBPE, Pattern, RankBPE, Spec, Split
from toksmith.spec._alphabet import ALPHABET, spell

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
R50K = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"
CL100K = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_WHITESPACE = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LLAMA3 = (
    rf"{_CONTRACTIONS}|{_PREFIX}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{_WHITESPACE}"
)
QWEN35 = (
    rf"{_CONTRACTIONS}|{_PREFIX}[\p{{L}}\p{{M}}]+|\p{{N}}"
    rf"| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_WHITESPACE}"
)
O200K = (
    rf"{_PREFIX}{_UPPER}*{_LOWER}+{_CONTRACTIONS}?|{_PREFIX}{_UPPER}+{_LOWER}*{_CONTRACTIONS}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{_WHITESPACE}"
)
DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    rf"|[^\r\n\p{{L}}\p{{P}}\p{{S}}]?[\p{{L}}\p{{M}}]+| ?[\p{{P}}\p{{S}}]+[\r\n]*|{_WHITESPACE}"
)

# Every family that the scanner runs, with each of its parameters, as lists of patterns.
SCANNED = {
    "gpt2": [GPT2],
    "gpt2 without contractions": [GPT2.removeprefix("'s|'t|'re|'ve|'m|'ll|'d|")],
    "r50k": [R50K],
    "smollm": [r"\p{N}", GPT2],
    "whole numbers, then gpt2": [r"\p{N}+", GPT2],
    "cl100k": [CL100K],
    "llama3": [LLAMA3],
    "llama3 with a slash": [LLAMA3.replace(r"+[\r\n]*", r"+[\r\n/]*")],
    "pairs of digits": [LLAMA3.replace("{1,3}", "{1,2}")],
    "qwen": [LLAMA3.replace("{1,3}", "")],
    "qwen3.5": [QWEN35],
    "o200k": [O200K],
    "o200k without a slash": [O200K.replace(r"\n/]", r"\n]")],
    "tekken": [O200K.replace(f"{_CONTRACTIONS}?", "").replace("{1,3}", "")],
    "deepseek": [r"\p{N}{1,3}", "[一-龥぀-ゟ゠-ヿ]+", DEEPSEEK],
    "deepseek without scripts": [r"\p{N}{1,3}", DEEPSEEK],
}

# One character of each kind that some pattern tells apart, in each length that UTF-8 gives it.
CHARACTERS = [
    *"aslLS'/! \t\n\r1\0",
    *"éÉſʰǅ\u0301\xa0\x85²«\xad",
    *"中ꀀ\u0e31\u3000\u3099\u3040・€１\u200b",
    *"\U00010400\U00010428\U0001d7d7\U0001f600\U000e0100",
]
FRAGMENTS = [*CHARACTERS, *"a      ", "'s", "'ll", "'RE", "'ve", "'d", "\r\n", "!\n/", "123"]


def random_text(rng, fragments=FRAGMENTS, size=100):
    """A few of the fragments at a time, so that they meet often, now and then in long runs."""
    few = rng.sample(fragments, min(len(fragments), rng.choice([3, 5, 8, 30])))
    repeats = rng.choices([1, 2, 5, 70], [200, 20, 4, 1], k=rng.randint(0, size))
    return "".join(rng.choice(few) * repeat for repeat in repeats)


def splits(patterns):
    return tuple(Split(Pattern(pattern, "tiktoken")) for pattern in patterns)


def bytes_only(*splitters, **fields):
    """A tokenizer whose ids are bytes, but whose words are the splitters'."""
    model = RankBPE(tuple(ALPHABET))
    return toksmith.Tokenizer(Spec(model=model, splitters=(*splitters, ByteLevel()), **fields))


def every_pair(characters):
    """A model in which a wrong word boundary beside any of the characters is likely to show."""
    alphabet = sorted(set(spell("".join(characters).encode())))
    merges = tuple((left, right) for left in alphabet for right in alphabet)
    return MergeBPE((*ALPHABET, *map("".join, merges)), merges)


def words_of(tok, text):
    tokens = tok.tokenize(text, add_special=False)
    words = {}
    for word, byte in zip(tokens.word_ids, tokens.ids, strict=True):
        words.setdefault(word, bytearray()).append(byte)
    return [word.decode() for word in words.values()]


def huggingface(model, **steps):
    """The same tokenizer twice, from one tokenizer.json: toksmith's, and the reference's."""
    vocab = {piece: i for i, piece in enumerate(model.pieces)}
    bpe = tokenizers.models.BPE(vocab, list(model.merges), ignore_merges=model.whole_words)
    reference = tokenizers.Tokenizer(bpe)
    reference.decoder = tokenizers.decoders.ByteLevel()
    added = steps.pop("added_tokens", [])
    for name, step in steps.items():
        setattr(reference, name, step)
    reference.add_tokens(added)
    file = reference.to_str().encode()
    spec = formats.read(file, name="tokenizer.json")
    return toksmith.Tokenizer(spec), tokenizers.Tokenizer.from_buffer(file)


def parts_between(text, cuts):
    """The text's parts, each of which follows the one before."""
    parts = [None]
    for start, end in pairwise(sorted({0, len(text), *cuts})):
        parts.append(Part(text[start:end], parts[-1]))
    return parts[1:]


def tags(text):
    """Invisible characters that spell an ASCII text."""
    return "".join(chr(0xE0000 + ord(character)) for character in text)
