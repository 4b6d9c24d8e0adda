"""What each name under "tokenizer.ggml.pre" stands for.

A pattern is spelled as in the models' own tokenizer.json, which is the form that the engine's
scanner recognizes.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from toksmith import spec
from toksmith.formats._byte_level import GPT2, LLAMA3, O200K, QWEN2
from toksmith.spec import MARKER, Pattern, Replace, Split, Splitter


class Rule(NamedTuple):
    """The steps and the defaults that llama.cpp gives to a BPE with some name."""

    splitters: tuple[Splitter, ...]
    normalizers: tuple[spec.Normalizer, ...] = ()
    spelling: Literal["bytes", "metaspace", "plain"] = "bytes"
    """How pieces are written: in GPT-2's alphabet, with "▁" for a space, or as they are."""
    whole_words: bool = False
    gives_unknown: bool = False
    bos: bool = False
    sep: bool = False
    """These two are the defaults of the file's add_bos_token and add_sep_token."""
    insists_on_bos: bool = False


def _splits(*steps: str | Splitter) -> tuple[Splitter, ...]:
    return tuple(Split(Pattern(s, "oniguruma")) if isinstance(s, str) else s for s in steps)


def _replace(text: str, content: str) -> Replace:
    return Replace(Pattern(text, "literal"), content)


# The alternatives that patterns are made of.
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_WORD = rf"{_CONTRACTION}|{_LEAD}\p{{L}}+"
_DIGIT = r"\p{N}"
_THREE_DIGITS = r"\p{N}{1,3}"
_THOUSANDS = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+[\r\n]*"
_SYMBOLS_AND_SLASH = r" ?[^\s\p{L}\p{N}]+[\r\n/]*"
_BLANKS = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_STRICT_WORD = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
)


def _cased_word(suffix: str, within: str = "") -> str:
    upper = rf"[\p{{Lu}}\p{{Lt}}\p{{Lm}}\p{{Lo}}\p{{M}}{within}]"
    lower = rf"[\p{{Ll}}\p{{Lm}}\p{{Lo}}\p{{M}}{within}]"
    return f"{_LEAD}{upper}*{lower}+{suffix}|{_LEAD}{upper}+{lower}*{suffix}"


_CASED_WORD = _cased_word(f"{_CONTRACTION}?")
_CASED_WORD_BUT_HAN = _cased_word(f"{_CONTRACTION}?", within=r"&&[^\p{Han}]")

_TEKKEN = f"{_cased_word('')}|{_DIGIT}|{_SYMBOLS_AND_SLASH}|{_BLANKS}"
_DEEPSEEK3 = rf"{_STRICT_WORD}| ?[\p{{P}}\p{{S}}]+[\r\n]*|{_BLANKS}"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_HAN_AND_KANA = "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+"
# In llama.cpp, no range matches whitespace outside ASCII, so this leaves it out.
_DEEPSEEK_SCRIPTS = r"[\u0800-\u9fa5\uac00-\ud7ff&&\S]+"
_DEEPSEEK_LETTERS = (
    "\\s?[A-Za-z\u00b5\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01ba\u01bc-\u01bf\u01c4-\u0293"
    "\u0295-\u02af\u0370-\u0373\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a"
    "\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f\u0531-\u0556\u10a0-\u10c5"
    "\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77"
    "\u1d79-\u1d9a\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57"
    "\u1f59\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4"
    "\u1fc6-\u1fcc\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc"
    "\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d"
    "\u212f-\u2134\u2139\u213c-\u213f\u2145-\u2149\u214e\u2183\u2184\u2c00-\u2c7b"
    "\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f"
    "\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a"
    "\uff41-\uff5a\U00010400-\U0001044f\U000104b0-\U000104d3\U000104d8-\U000104fb"
    "\U00010c80-\U00010cb2\U00010cc0-\U00010cf2\U000118a0-\U000118df\U0001e900-\U0001e943]+"
)
_AFMOE_SCRIPTS = (
    "[\u4e00-\u9fff\u3400-\u4dbf\u8c48-\ufaff\u3040-\u309f\u30a0-\u30ff\uff65-\uff9f"
    "\u2f00-\u2fdf\u0e40-\u0e7f\u0e80-\u0eff\u1780-\u17ff\u1000-\u109f\uaa60-\uaa7f"
    "\ua9e0-\ua9ff\uac00-\ud7af\u1100-\u11ff]+"
)
_YOUTU_SCRIPTS = (
    "[\uac00-\ud7a3\u3131-\u318e]+|[\uff01\u2026\u201c\u201d\u2018\u2019\u2014"
    "\uff1a\uff1b\uff0c\u3001-\u303f\ufe30-\ufe4f]+|[\u3105-\u312f]+|[\u4e00-\u9fa5"
    "\u3040-\u309f\u30a0-\u30ff]+"
)
_HALVING_BLANKS = "|".join(rf"\s{{{512 >> i}}}(?!\S)" for i in range(8))
_LINES = Split(Pattern("\n", "literal"), "contiguous")
_ESCAPED = Rule((_LINES,), (_replace(" ", MARKER),), "metaspace")

_RULES = {
    "default": Rule(_splits(r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", "[0-9][0-9][0-9]")),
    # GPT-2's pattern
    "gpt-2 phi-2 mpt olmo jais trillion granite-docling exaone4 gigachat a.x-4.0 mellum "
    "modern-bert jina-es jina-de jina-v2-es jina-v2-de": Rule(_splits(GPT2)),
    "roberta-bpe jina-v1-en jina-v2-code": Rule(_splits(GPT2), sep=True),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": Rule(
        _splits(_DIGIT, GPT2)
    ),
    "falcon": Rule(_splits(r"[\p{P}$+<=>^~|`]+", GPT2, "[0-9][0-9][0-9]")),
    "chameleon": Rule(
        _splits(
            "<sentinel:[0-9]+>",
            "IMGIMG[A-I]{1,4}Z",
            r"[\t\n]|    |  ",
            _DIGIT,
            r"[\p{P}$+<=>^~|`]",
            GPT2,
        ),
        bos=True,
    ),
    # Llama 3's pattern and its variants
    "llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 jina-v5-nano lfm2": Rule(
        _splits(LLAMA3), whole_words=True, bos=True
    ),
    "glm4 glm5": Rule(_splits(LLAMA3), whole_words=True),
    "dbrx smaug-bpe chatglm-bpe": Rule(_splits(LLAMA3)),
    "qwen2 deepseek-r1-qwen kormo f2llmv2 domyn-edge megrez stablelm2 hunyuan solar-open "
    "grok-2 bailingmoe bailingmoe2 llada-moe": Rule(_splits(QWEN2)),
    "qwen35": Rule(
        _splits(
            rf"{_CONTRACTION}|{_LEAD}[\p{{L}}\p{{M}}]+|{_DIGIT}"
            rf"| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{_BLANKS}"
        )
    ),
    "ufakzeka": Rule(_splits(QWEN2.removeprefix(f"{_CONTRACTION}|"))),
    "laguna": Rule(_splits(_LINES, QWEN2)),
    "seed-coder": Rule(_splits(rf"{_WORD}|{_DIGIT}| ?[^\s\p{{L}}\p{{N}}]+|{_BLANKS}")),
    "minicpm5": Rule(
        _splits(_THREE_DIGITS, f"{_WORD}|{_DIGIT}+|{_SYMBOLS}|{_BLANKS}"), whole_words=True
    ),
    "jais-2": Rule(
        _splits(
            rf"{_WORD}|{_THREE_DIGITS}|{_SYMBOLS}|\s*[\r\n]+|{_HALVING_BLANKS}|\s{{1,2}}(?!\S)|\s"
        )
    ),
    "k2-horizon": Rule(
        _splits(
            rf"{_CONTRACTION}|{_LEAD}[\p{{L}}\p{{M}}\u200C\u200D]+"
            f"|{_THREE_DIGITS}|{_SYMBOLS}|{_BLANKS}"
        )
    ),
    "exaone-moe": Rule(
        _splits(
            rf"{_CONTRACTION}|{_LEAD}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+|{_DIGIT}"
            r"| ?[^\s\p{L}\p{N}]+[\r\n/]?|\s*[\r\n]|\s+(?!\S)|\s+"
        )
    ),
    # Words that end where the case changes
    "gpt-4o llama4 kanana2 talkie minimax-m2": Rule(_splits(O200K)),
    "inkling2 granite-embed-multi-97m": Rule(_splits(O200K), whole_words=True),
    "tiny_aya cohere2moe": Rule(_splits(r"\d{1,3}(?=(?:\d{3})*\b)", O200K)),
    "tekken pixtral": Rule(_splits(_TEKKEN), whole_words=True, bos=True),
    "tekken-num3": Rule(
        _splits(rf"{_cased_word('')}|{_THOUSANDS}|{_SYMBOLS_AND_SLASH}|{_BLANKS}"),
        whole_words=True,
        bos=True,
    ),
    "nemotron-3.5-embed": Rule(
        _splits(_TEKKEN),
        (_replace("[\u200c", "["), _replace("<\u200c", "<")),
        whole_words=True,
        bos=True,
    ),
    "youtu": Rule(
        _splits(_YOUTU_SCRIPTS, f"{_CASED_WORD}|{_DIGIT}|{_SYMBOLS_AND_SLASH}|{_BLANKS}"),
        whole_words=True,
    ),
    "flint": Rule(
        _splits(
            _THREE_DIGITS, _HAN_AND_KANA, rf"{_CASED_WORD}| ?[\p{{P}}\p{{S}}]+[\r\n]*|{_BLANKS}"
        )
    ),
    "kimi-k2": Rule(
        _splits(rf"\p{{Han}}+|{_CASED_WORD_BUT_HAN}|{_THREE_DIGITS}|{_SYMBOLS}|{_BLANKS}")
    ),
    # DeepSeek's patterns
    "deepseek-llm": Rule(
        _splits(
            r"[\r\n]",
            _DEEPSEEK_LETTERS,
            r"\s?[!-/:-~！-／：-～‘-‟、。]+",
            r"\s+$",
            _DEEPSEEK_SCRIPTS,
            r"\p{N}+",
        )
    ),
    "deepseek-coder": Rule(
        _splits(r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_SCRIPTS, _DIGIT)
    ),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": Rule(
        _splits(_THREE_DIGITS, _HAN_AND_KANA, _DEEPSEEK3)
    ),
    "spark2_5": Rule(
        _splits(
            _THREE_DIGITS,
            _HAN_AND_KANA,
            rf"{_STRICT_WORD}| ?[\p{{P}}\p{{S}}]+|[\r\n]|\s+(?!\S)|\s+",
            _DIGIT,
        )
    ),
    "afmoe": Rule(
        _splits(
            Split(Pattern(_THOUSANDS, "oniguruma"), "merged_with_previous"),
            _AFMOE_SCRIPTS,
            _DEEPSEEK3,
        )
    ),
    # Other splits of bytes
    "bloom poro-chat gpt3-finnish": Rule(_splits(_BLOOM)),
    "viking": Rule(_splits(_BLOOM, _DIGIT)),
    "superbpe": Rule(_splits(r"\p{N}+", "(?=(?:[0-9]{3})+(?![0-9]))")),
    "zonos3": Rule(_splits(r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)")),
    # BPE over characters
    "sarvam-moe domyn-small": _ESCAPED,
    "gemma4 granite-embed-multi-311m": _ESCAPED._replace(insists_on_bos=True),
    "mmbert": _ESCAPED._replace(
        splitters=(_LINES, spec.Metaspace(prepend="never")),
        normalizers=(
            *_ESCAPED.normalizers,
            Replace(Pattern(rf"^(?=[^\n{MARKER}])", "oniguruma"), MARKER),
        ),
    ),
    "whitespace": Rule(_splits(r"\S+"), spelling="plain"),
    "soprano": Rule(
        _splits(_DIGIT, r"\s+|[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+"),
        (Replace(Pattern(r"\s+", "oniguruma"), " "), spec.Lowercase()),
        spelling="plain",
        gives_unknown=True,
    ),
}

RULES: Mapping[str, Rule] = {name: rule for names, rule in _RULES.items() for name in names.split()}
