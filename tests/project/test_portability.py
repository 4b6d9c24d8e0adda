"""Results don't depend on the interpreter's Unicode tables.

Python 3.11 has Unicode 14, which lacks the letters here.
"""

import toksmith
from toksmith._engine.templates.markers import looks_like_marker
from toksmith.audit import scan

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
