"""Write the pinned Unicode tables, by running every code point through the reference libraries.

tokenizers mixes several Unicode versions, so no one release of the Unicode Character Database gives
its behaviour. With --check, write nothing, and exit 1 if the committed tables differ.
"""

import sys
from collections.abc import Iterable, Iterator

import sentencepiece
import tiktoken
from regex._regex_core import PROPERTIES
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec
from tables import PACKAGE, as_gaps, write_or_check
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

FOLDER = PACKAGE / "_engine" / "unicode"
EVERYTHING = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
BYTES = {bytes([byte]): byte for byte in range(256)}
HANGUL_SYLLABLES = range(0xAC00, 0xD7A4)
CATEGORIES = {
    "C": "cfno",
    "L": "lmotu",
    "M": "cen",
    "N": "dlo",
    "P": "cdefios",
    "S": "ckmo",
    "Z": "lps",
}
POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"
BINARY_PROPERTIES = """
    any ascii alpha alphabetic cased dash diacritic emoji emojicomponent emojimodifier
    emojimodifierbase emojipresentation extendedpictographic hexdigit ideographic lower lowercase
    math quotationmark regionalindicator sentenceterminal space terminalpunctuation
    unifiedideograph upper uppercase whitespace xidcontinue xidstart
"""


def agreed(what: str, first: str, *others: str) -> str:
    if any(other != first for other in others):
        sys.exit(f"The references disagree about {what}, so one table can't serve them all.")
    return first


def by_oniguruma(pattern: str, text: str = EVERYTHING) -> str:
    """The characters that a one-character pattern matches, according to tokenizers."""
    others = Regex(f"(?m:(?!{pattern}).){{1,4096}}")
    return decoders.Replace(others, "").decode([text])


def by_tiktoken(pattern: str, text: str = EVERYTHING) -> str:
    encoding = tiktoken.Encoding("probe", pat_str=pattern, mergeable_ranks=BYTES, special_tokens={})
    return bytes(encoding.encode_ordinary(text)).decode()


def by_both(pattern: str) -> str:
    return agreed(pattern, by_tiktoken(pattern), by_oniguruma(pattern))


def beside_added_token(option: str, template: str) -> str:
    """The characters that an added token's option acts on, when they fill the template.

    Any other character gives two ids, its own and the token's. Swallowing the character or
    rejecting the token leaves one.
    """
    tokenizer = Tokenizer(models.WordLevel({"other": 0}, unk_token="other"))
    tokenizer.add_tokens([AddedToken("<token>", normalized=False, **{option: True})])
    found = []
    for block in blocks():
        results = tokenizer.encode_batch_fast([template.format(c) for c in block])
        found += [c for c, result in zip(block, results, strict=True) if len(result) == 1]
    return "".join(found)


def blocks() -> list[str]:
    """Every character, in parts that spare the reference's memory."""
    return [EVERYTHING[start : start + 4096] for start in range(0, len(EVERYTHING), 4096)]


def cut_out(splitter: pre_tokenizers.PreTokenizer, between: str = "xx") -> str:
    """The characters that a splitter makes words of, when each stands between two of a string."""
    texts = (between.join(["", *block, ""]) for block in blocks())
    return "".join(w for text in texts for w, _ in splitter.pre_tokenize_str(text) if len(w) == 1)


def script_groups() -> list[str]:
    """The characters that UnicodeScripts keeps together, less those that go with any script."""
    split = pre_tokenizers.UnicodeScripts()
    particular = "".join(sorted({*cut_out(split, "xx"), *cut_out(split, "11")}))
    groups: dict[str, str] = {}
    for run, _ in split.pre_tokenize_str(particular):
        first = next((c for c in groups if len(split.pre_tokenize_str(c + run[0])) == 1), run[0])
        groups[first] = groups.get(first, "") + run
    return list(groups.values())


def splitting() -> dict[str, list]:
    punctuation = agreed(
        "punctuation",
        cut_out(pre_tokenizers.Punctuation()),
        cut_out(pre_tokenizers.BertPreTokenizer()),
    )
    return {"punctuation": as_gaps(punctuation), "scripts": list(map(as_gaps, script_groups()))}


def classes() -> dict[str, str]:
    names = [group + kind for group, kinds in CATEGORIES.items() for kind in ["", *kinds]]
    return {
        **{name: by_both(rf"\p{{{name}}}") for name in names},
        "Cs": "",  # surrogates never occur in UTF-8
        "whitespace": agreed(
            "whitespace",
            by_both(r"\s"),
            beside_added_token("lstrip", "{}<token>"),
            beside_added_token("rstrip", "<token>{}"),
        ),
        "digit": by_both(r"\d"),
        "numeric": cut_out(pre_tokenizers.Digits(individual_digits=True)),
        "word": agreed(
            "word characters",
            by_tiktoken(r"\w"),
            beside_added_token("single_word", "{}<token>"),
            beside_added_token("single_word", "<token>{}"),
        ),
        "oniguruma word": by_oniguruma(r"\w"),
        **{f"oniguruma [:{name}:]": by_oniguruma(f"[[:{name}:]]") for name in POSIX.split()},
        **{f"tiktoken [:{name}:]": by_tiktoken(f"[[:{name}:]]") for name in POSIX.split()},
        **properties(),
    }


def properties() -> dict[str, str]:
    r"""What `\p{name}` matches, for the names to which both references give the same meaning."""
    # The regex module only suggests names, in the loose spelling: no spaces or underscores.
    candidates = [*PROPERTIES["GC"][1], *PROPERTIES["SCRIPT"][1], *BINARY_PROPERTIES.split()]
    found = {}
    for name in sorted({name.lower() for name in candidates}):
        pattern = rf"\p{{{name}}}"
        try:
            members = by_tiktoken(pattern)
            if members == by_oniguruma(pattern):
                found[f"property {name}"] = members
        except Exception:  # tokenizers has no narrower type for a name that it doesn't know
            continue
    return found


def cases() -> dict[str, list[str]]:
    """The characters that `(?i)` takes for each other, and Oniguruma's longer equivalents."""
    cased = by_both(r"[\p{Cased}\p{Changes_When_Casemapped}]")
    agreed("which characters have a case", cased, by_tiktoken(f"(?i:[{cased}])"))
    # A negated class keeps Oniguruma to single characters.
    groups = {
        agreed(
            f"the cases of {c}",
            by_tiktoken(f"(?i:{c})", cased),
            decoders.Replace(Regex(f"(?i:[^{c}])"), "").decode([cased]),
        )
        for c in cased
    }
    expansions = [
        c + c.casefold()
        for c in cased
        if len(c.casefold()) > 1
        and not decoders.Replace(Regex(rf"\A(?i:{c})\z"), "").decode([c.casefold()])
    ]
    return {"groups": sorted(group for group in groups if len(group) > 1), "expansions": expansions}


def without_repeats(table: dict[str, str]) -> dict[str, list[int] | str]:
    """Each class as gaps, or as the name of an earlier class with the same members."""
    first_names: dict[str, str] = {}
    return {
        name: as_gaps(members)
        if first_names.setdefault(members, name) == name
        else first_names[members]
        for name, members in table.items()
    }


def code_points(characters: Iterable[str]) -> list[int]:
    return [ord(c) for c in characters]


def nfc() -> dict[str, object]:
    decompose, compose = normalizers.NFD().normalize_str, normalizers.NFC().normalize_str

    def swapped(first: str, second: str) -> bool:
        return decompose(first + second) != first + second

    parts = {c: decompose(c) for c in EVERYTHING if ord(c) not in HANGUL_SYLLABLES}
    composites = [c for c in parts if parts[c] != c]
    # U+0334 has the lowest combining class and U+0345 the highest: a mark moves past one of them.
    marks = [c for c in parts if parts[c] == c and (swapped(c, "\u0334") or swapped("\u0345", c))]
    ranks: list[list[str]] = []
    for mark in decompose("".join(marks)):
        if not ranks or swapped(mark, ranks[-1][0]):
            ranks.append([])
        ranks[-1].append(mark)
    return {
        "marks": [code_points(rank) for rank in ranks],
        "decompositions": {ord(c): parts[c] for c in composites},
        "compositions": [
            code_points(c + compose(parts[c][:-1]) + parts[c][-1])
            for c in composites
            if compose(parts[c]) == c
        ],
    }


def changes(normalizer: normalizers.Normalizer) -> dict[str, str]:
    """What becomes of each character that doesn't stay as it is."""
    results = zip(EVERYTHING, map(normalizer.normalize_str, EVERYTHING), strict=True)
    return {c: result for c, result in results if result != c}


def nfkc() -> dict[str, object]:
    canonical = changes(normalizers.NFD())
    return {
        "decompositions": {
            ord(c): parts
            for c, parts in changes(normalizers.NFKD()).items()
            if parts != canonical.get(c)
        }
    }


def as_map(changed: dict[str, str]) -> dict[str, object]:
    dropped = {c for c in changed if not changed[c]}
    spaced = {c for c in changed if changed[c] == f" {c} "}
    replaced = sorted(changed.keys() - dropped - spaced)
    return {
        "dropped": as_gaps(dropped),
        "spaced": as_gaps(spaced),
        "replaced": {ord(c): changed[c] for c in replaced},
    }


def maps() -> dict[str, dict[str, object]]:
    def bert(option: str) -> dict[str, str]:
        options = ["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"]
        return changes(normalizers.BertNormalizer(**{name: name == option for name in options}))

    # BERT decomposes before it strips accents, and so does toksmith.
    decomposed = changes(normalizers.NFD())
    accents = {c: result for c, result in bert("strip_accents").items() if c not in decomposed}
    return {
        "lowercase": as_map(changes(normalizers.Lowercase())),
        "strip accents": as_map(changes(normalizers.StripAccents())),
        "nmt": as_map(changes(normalizers.Nmt())),
        "bert clean": as_map(bert("clean_text")),
        "bert chinese": as_map(bert("handle_chinese_chars")),
        "bert accents": as_map(accents),
    }


def graphemes() -> dict[str, list[int]]:
    """The kinds of character that the rules for grapheme clusters (UAX #29) tell apart.

    Precompiled gives the clusters away. Each probe below is a cluster of 5 bytes whose first
    character has a rule, so its last is lost unless it joins the text before it.
    """
    letter, mark, pictograph, consonant = "x\u0300\u0300", "\u0301\u20d0", "©\u20d0", "क\u0300"
    lead, vowel, trail = "\u1100\u0300", "\u1161\u0300", "\u11a8\u0300"
    probes = [letter, mark, pictograph, consonant, lead, vowel, trail]
    sentencepiece.set_min_log_level(1)
    rules = sentencepiece.SentencePieceNormalizer(norm_map=[(probe[0], "!") for probe in probes])
    charsmap = NormalizerSpec.FromString(rules.serialized_normalizer_spec()).precompiled_charsmap
    normalize = normalizers.Precompiled(charsmap).normalize_str

    def results(template: str) -> Iterator[tuple[str, str]]:
        for block in blocks():
            texts = normalize("\n||\n".join(map(template.format, block))).split("\n||\n")
            yield from zip(block, texts, strict=True)

    def joining(template: str, probe: str) -> set[str]:
        return {c for c, result in results(template + probe) if result[-1] == probe[-1]}

    attached = {c for c, result in results("x{}") if result == "!"}
    syllables = set(map(chr, HANGUL_SYLLABLES))
    before_vowel, before_trail = joining("{}", vowel), joining("{}", trail)
    kinds = {  # a character is of the first kind that lists it
        "cr": {"\r"},
        "lf": {"\n"},
        "zwj": {"\u200d"},
        "control": set(EVERYTHING) - joining("{}", mark),
        "prepend": joining("{}", letter),
        "linker": attached & joining("क{}", consonant),
        "conjunct extend": attached & joining("क\u094d{}", consonant),
        "extend": attached & joining("©{}\u200d", pictograph),
        "spacing mark": attached,
        "consonant": joining("{}\u094d", consonant),
        "pictograph": joining("{}\u200d", pictograph),
        "l": joining("{}", lead),
        "lv": before_vowel & syllables,
        "v": before_vowel,
        "lvt": before_trail & syllables,
        "t": before_trail,
    }
    table, taken = {}, set()
    for name, members in kinds.items():
        table[name] = as_gaps(members - taken)
        taken |= members
    return table


FILES = {
    "classes": lambda: without_repeats(classes()),
    "cases": cases,
    "nfc": nfc,
    "nfkc": nfkc,
    "maps": maps,
    "graphemes": graphemes,
    "splitting": splitting,
}


if __name__ == "__main__":
    sys.exit(write_or_check(__doc__, FOLDER, FILES))
