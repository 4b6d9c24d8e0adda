import pytest

from toksmith._support import common_start


@pytest.mark.parametrize(
    ("texts", "start"),
    [
        (["ab"], "ab"),
        (["abc", "ab"], "ab"),
        (["abd", "ac", "abc"], "a"),
        (["a", "b"], ""),
    ],
)
def test_the_common_start_is_the_longest_that_every_text_has(texts, start):
    assert common_start(texts) == start
