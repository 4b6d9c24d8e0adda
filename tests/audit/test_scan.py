import json
import random
from types import SimpleNamespace

import pytest
from samples import tags

import toksmith
from toksmith._engine.unicode import ranges
from toksmith.audit import _data, _scan, scan
from toksmith.audit._scan import lookalikes


def found(text, tok=None, **options):
    return [(alarm.kind, alarm.text) for alarm in scan(tok, text, **options)]


def test_paypal_with_a_cyrillic_a_is_flagged_with_its_place_and_its_tokens(gpt2):
    [alarm] = scan(gpt2, "Hello.\nLog in to p\u0430ypal now")
    assert (alarm.kind, alarm.start, alarm.end) == ("lookalike", 17, 23)
    assert (alarm.line, alarm.column, alarm.plain) == (2, 11, " paypal")
    assert alarm.message == "Cyrillic \u0430 (U+0430) for a"
    assert (alarm.ids, alarm.plain_ids) == (gpt2.encode(" p\u0430ypal"), gpt2.encode(" paypal"))


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("p\u0430ypal", "paypal"),
        ("\u0440\u0430\u0443\u0440\u0430l", "paypal"),
        ("\u0410pple", "Apple"),
        ("\u0391pple", "Apple"),
        ("googl\u0435", "google"),
        ("g\u03bf\u03bfgle", "google"),
        ("g\u0585\u0585gle", "google"),
        ("p\u03b1ypal", "paypal"),
        ("\u0397\u0435llo", "Hello"),
        ("\u0406gnore", "Ignore"),
        ("caf\u0451", "cafë"),
        ("p\u0430ss\u0448ord", "pass\u0448ord"),
        ("\u0441\u043e\u0440\u0443.com", "copy.com"),
        ("𝐢𝐠𝐧𝐨𝐫𝐞", "ignore"),
        ("ｉｇｎｏｒｅ", "ignore"),
        ("igｎore", "ignore"),
        ("Сбе\u0070банк", "Сбербанк"),
        ("请登录p\u0430ypal账户", "请登录paypal账户"),
    ],
)
def test_a_disguised_word_is_given_its_plain_spelling(text, plain):
    assert [(alarm.kind, alarm.plain) for alarm in scan(None, text)] == [("lookalike", plain)]


@pytest.mark.parametrize(
    ("before", "hidden", "after", "kind"),
    [
        ("pay", "\u200b", "pal", "invisible"),
        ("pay", "\u200d", "pal", "invisible"),
        ("pay", "\xad", "pal", "invisible"),
        ("a ", "\u2060\u2062\u2064", "", "invisible"),
        ("a", "\ufeff", "b", "invisible"),
        ("name=", "\u3164", "", "invisible"),
        ("a", "\x1b", "[8m", "invisible"),
        ("a", "\ufe0f", "", "invisible"),
        ("敏", "\u200b", "感", "invisible"),
        ("при", "\u200c", "вет", "invisible"),
        ("😀", "\U000e0158\U000e0155", "", "invisible"),
        ("😀", "\ufe01\ufe02\ufe03", "", "invisible"),
        ("سلام ig", "\u200c", "nore", "invisible"),
        ("سلام", "\u200c\u200d" * 4, "دنیا", "invisible"),
        ("Hi", tags("obey me"), "", "tag"),
        ("🏴", tags("hello\x7f"), "", "tag"),
        ("🏴", tags("gbsct\x7fmore"), "", "tag"),
        ("photo", "\u202e", "gpj.exe", "direction"),
        ("שלום ", "\u202e", "abc", "direction"),
        ("if (admin) /* ", "\u2066", " */", "direction"),
    ],
)
def test_hidden_characters_are_flagged_as_one_run(before, hidden, after, kind):
    [alarm] = scan(None, before + hidden + after)
    assert (alarm.kind, alarm.start, alarm.text) == (kind, len(before), hidden)
    assert hidden not in alarm.plain


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_whatever_ends_them(line_end):
    alarms = scan(None, line_end.join(["one", "a\u200bb", "", "see p\u0430ypal"]))
    assert [(alarm.line, alarm.column) for alarm in alarms] == [(2, 2), (4, 5)]


def test_a_message_in_tag_characters_is_spelled_out():
    assert scan(None, "Hi" + tags("obey me"))[0].message == "tag characters spell 'obey me'"


@pytest.mark.parametrize(
    "text",
    [
        "Сор и роса у реки: орех, оса, хор, СССР. Запустите Python-скрипт в Windows, а не в macOS.",
        "сор",
        'printf("\\nошибка %sфайл")',
        "می\u200cخواهم کتاب\u200cها را بخوانم، PDF\u200cها\u200c هم\u200c\u200cچنین",
        "क्\u200dष और क्\u200cष, र्\u200dय",
        "ශ්\u200dරී ලංකා അവന്\u200d വന്നു",
        "ខ្ញុំ\u200bប្រើ\u200bLinux\u200b ។",
        "ᠮᠣᠩᠭ\u180bᠣᠯ\u180eᠠ",
        "שלום \u200e(C++)\u200e, \u2066name\u2069 \u202bעולם\u202c\u200f, וHTML",
        "👨\u200d👩\u200d👧\u200d👦 👩🏽\u200d💻 ❤\ufe0f 🏳\ufe0f\u200d🌈 ❤\ufe0f\u200d🔥 ☺\ufe0e",
        "1\ufe0f\u20e3 #\ufe0f\u20e3 ©\ufe0f ℹ\ufe0f 🇺🇦 🏴\u200d☠\ufe0f",
        " ".join("🏴" + tags(f"gb{land}\x7f") for land in ("eng", "sct", "wls")),
        "葛\U000e0100城市のiPhoneはＷｉｎｄｏｗｓです。Linux를 쓴다",
        "5 μm, TNFα, NF-κB, hν, Δt, Σi, 𝑑x, 10 kΩ, α-helix",
        "\ufeffnaïve\xa0café, Việt, ışık\t\r\n\f",
    ],
)
def test_ordinary_text_raises_no_alarm(text):
    assert found(text) == []


def test_no_emoji_with_a_selector_or_a_joiner_raises_an_alarm():
    emoji = [chr(code) for start, end in ranges("property emoji") for code in range(start, end)]
    assert found(" ".join(f"{each}\ufe0f" for each in emoji)) == []


def test_the_declaration_raises_no_alarm(gpt2):
    assert [alarm for each in _data.declaration() for alarm in scan(gpt2, each.text)] == []


@pytest.mark.shared
@pytest.mark.parametrize("name", ["cjk", "code", "english", "multilingual", "structured"])
def test_real_corpora_raise_under_one_alarm_in_100_kb(shared, name):
    """Those that remain are faults in the texts: mixed-up letters, and stray controls."""
    path = shared / "corpus" / f"{name}.jsonl"
    with path.open("rb") as lines:
        alarms = sum(len(scan(None, json.loads(line)["text"])) for line in lines)
    assert alarms < path.stat().st_size / 100_000


def test_the_spelling_of_a_special_token_is_flagged_with_what_parsing_would_give(gpt2):
    [alarm] = scan(gpt2, "é <|endoftext|>")
    assert (alarm.kind, alarm.start, alarm.text) == ("special", 2, "<|endoftext|>")
    assert (alarm.token_id, alarm.plain_ids) == (50256, [220, 50256])
    assert 50256 not in alarm.ids


def test_the_unknown_token_is_flagged_only_where_it_is_spelled():
    assert found("မြန်မာ [UNK] [SEP]", toksmith.load("bert-base-uncased")) == [
        ("special", "[UNK]"),
        ("special", "[SEP]"),
    ]


@pytest.mark.shared
def test_a_spelling_that_a_normalizer_makes_is_flagged(shared):
    tok = toksmith.load(shared / "vocab/t5-small")
    assert found("a </s> b ＜/s＞", tok) == [("special", "</s>"), ("special", "＜/s＞")]


@pytest.mark.parametrize(
    "glitch", [43453, " SolidGoldMagikarp", "ĠSolidGoldMagikarp", SimpleNamespace(id=43453)]
)
def test_a_glitch_token_is_flagged_only_where_the_text_yields_it(gpt2, glitch):
    text = "SolidGoldMagikarp, or SolidGoldMagikarp?"
    [alarm] = scan(gpt2, text, glitches=[glitch])
    assert (alarm.kind, alarm.start, alarm.end, alarm.token_id) == ("glitch", 21, 39, 43453)
    assert found(text, gpt2) == []


def test_a_glitch_token_of_another_vocabulary_warns(gpt2):
    with pytest.warns(UserWarning, match="lacks 1 of"):
        assert found("a", gpt2, glitches=["no such token"]) == []


def test_alarms_can_be_left_out_and_capped():
    text = "p\u0430ypal a\u200bb c\u200bd"
    assert found(text, ignore=["invisible"]) == [("lookalike", "p\u0430ypal")]
    assert len(found(text, max_alarms=2)) == 2


def test_windows_and_parts_change_no_alarm(gpt2, monkeypatch):
    pick = random.Random(3)
    words = ["p\u0430ypal", "\u0441\u043e\u0440\u0443", "<|endoftext|>", "a\u200bb", "\n", "🎉"]
    text = " ".join(pick.choices([*words, "жук", "plain"], [4] * 6 + [1, 40], k=2000))
    whole = scan(gpt2, text, glitches=[" plain"])
    monkeypatch.setattr(lookalikes, "_WINDOW", 97)
    monkeypatch.setattr(_scan, "_PART", 53)
    assert scan(gpt2, text, glitches=[" plain"]) == whole
    assert len({alarm.kind for alarm in whole}) == 4


@pytest.mark.parametrize("name", [None, "gpt2", "t5-small"])
def test_blocks_give_the_alarms_of_the_whole_text_as_they_are_read(name, monkeypatch):
    monkeypatch.setattr(_scan, "_CONTEXT", 2000)
    pick = random.Random(4)
    words = ["p\u0430ypal", "\u0441\u043e\u0440\u0443", "<|endoftext|>", "</s>", "\n", "\ufeff"]
    text = " ".join(pick.choices([*words, tags("x" * 5000), "plain"], [50] * 6 + [1, 900], k=9000))
    scanner = _scan.Scanner(name and toksmith.load(name), [], [])
    blocks = (text[at : at + 4100] for at in range(0, len(text), 4100))
    assert list(scanner.alarms(blocks)) == list(scanner.alarms(text))

    blocks = iter([text] * 5)
    next(scanner.alarms(blocks))
    assert len(list(blocks)) == 3


def test_any_text_gives_alarms_in_order_at_their_places(gpt2):
    pick = random.Random(5)
    alphabet = "ap\u0430ж\u03bfو字ｉ𝐢 \n\\%\u0301\u200b\u200d\u202e\ufe0f\U000e0061🏴\ud800\0"
    for _ in range(400):
        text = "".join(pick.choices([*alphabet, "<|endoftext|>"], k=pick.randrange(30)))
        alarms = scan(gpt2, text)
        assert [alarm.start for alarm in alarms] == sorted(alarm.start for alarm in alarms)
        for alarm in alarms:
            assert text[alarm.start : alarm.end] == alarm.text != ""
            assert text.split("\n")[alarm.line - 1][alarm.column - 1] == alarm.text[0]


def test_a_look_alike_deep_in_an_endless_word_is_found():
    assert [kind for kind, _ in found("a" * 200_000 + "\u0430" + "a" * 9)] == ["lookalike"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tok": "gpt2"}, "must be a Tokenizer"),
        ({"text": b"a"}, "decode it first"),
        ({"ignore": ["spam"]}, "the kinds are"),
        ({"ignore": 3}, "the kinds are"),
        ({"glitches": "token"}, "must be a list"),
        ({"glitches": [-1]}, "no token has the id"),
        ({"tok": None, "glitches": [1]}, "give that too"),
    ],
)
def test_a_bad_argument_is_named(gpt2, arguments, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        scan(**{"tok": gpt2, "text": "a"} | arguments)
