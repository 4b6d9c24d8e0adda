"""Results don't depend on the interpreter's Unicode tables, or on the system's settings.

Python 3.11 has Unicode 14, which lacks the letters here.
"""

import mimetypes

import toksmith
from toksmith._engine.templates.markers import looks_like_marker
from toksmith.audit import scan
from toksmith.web._app import create_app

CYRILLIC_LETTER, SMALL_LATIN_LETTER = "\u1c8a", "\U0001df25"


def test_a_listed_word_of_new_letters_matches_only_as_a_whole_word():
    word = CYRILLIC_LETTER * 2
    tok = toksmith.extend(toksmith.load("bytes"), new_tokens=[word]).tokenizer
    assert (tok.count(word), tok.count(f"a{word}")) == (1, 7)


def test_an_added_word_with_a_new_letter_is_not_a_chat_marker():
    assert not looks_like_marker(f"a{CYRILLIC_LETTER}")
    assert looks_like_marker(f"[{CYRILLIC_LETTER}]")


def test_a_word_of_new_small_letters_is_not_scientific_notation():
    assert [alarm.kind for alarm in scan(None, SMALL_LATIN_LETTER * 4 + "α")] == ["lookalike"]


def test_the_playground_serves_scripts_as_scripts_whatever_the_system_calls_them(monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    create_app({})
    assert mimetypes.guess_type("main.js")[0] == "text/javascript"
