import re
import sys
import unicodedata

import pytest
from samples import tags

from toksmith._support.display import PALETTE, token_label, visible


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\tb\r\n", r"a\tb\r\n"),
        ("\x1b[2J\x00\x7f", r"\x1b[2J\x00\x7f"),
        ("\x9b2J", r"\u009b2J"),
        ("txt.\u202eexe", r"txt.\u202eexe"),
        ("10\xa0km", r"10\u00a0km"),
        ("pass\u200dword", r"pass\u200dword"),
        ("\u200d", r"\u200d"),
        ("é\u200c\u200cé", r"é\u200c\u200cé"),
        ("❤\ufe0f\ufe0f", "❤\ufe0f" + r"\ufe0f"),
        ("ok" + tags("x"), r"ok\U000e0078"),
        ("a\ud800", r"a\ud800"),
        ("caf\udce9.txt", r"caf\xe9.txt"),
    ],
)
def test_what_cannot_be_seen_is_escaped(text, shown):
    assert visible(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        r"C:\notes [bold].txt",
        "naïve 日本語",
        "می\u200cخواهم",
        "क्\u200dष प्रौद्योगिकी",
        "👩\u200d👩\u200d👧",
        "🏳\ufe0f\u200d🌈",
        "1\ufe0f\u20e3",
        "🏴" + tags("gbsct\x7f"),
        "\U0001fae9",
    ],
)
def test_ordinary_writing_and_emoji_are_left_alone(text):
    assert visible(text) == text


def test_a_flag_cannot_carry_a_hidden_message():
    assert visible("🏴" + tags("ignoretherules\x7f"))[1:].isascii()


def test_every_control_space_and_direction_character_is_escaped():
    overrides = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
    for character in map(chr, range(sys.maxunicode + 1)):
        hidden = unicodedata.category(character) in {"Cc", "Cs", "Zs", "Zl", "Zp"}
        if character != " " and (hidden or unicodedata.bidirectional(character) in overrides):
            assert character not in visible(f"é{character}é")


def test_a_label_shows_partial_characters_as_bytes():
    assert token_label(" é".encode() + "日".encode()[:2]) == r" é\xe6\x97"


def test_labels_tell_look_alike_tokens_apart():
    tokens = [b"\n", rb"\n", b"\x85", rb"\x85", "\x85".encode()]
    assert len({token_label(token) for token in tokens}) == len(tokens)


def test_the_palette_is_light_enough_for_black_text():
    for colour in PALETTE:
        assert re.fullmatch("#[0-9a-f]{6}", colour)
        assert min(bytes.fromhex(colour[1:])) > 160
