from itertools import pairwise

import pytest

import toksmith


def texts_of(data, patches):
    assert patches.ids[patches.mask == 1].tolist() == list(data)
    return [data[start:end] for start, end in pairwise(patches.bounds)]


def test_fixed_patches_pad_the_last_and_mask_it():
    patches = toksmith.patch(toksmith.load("bytes").encode("abcdé"), 4, pad_id=256)
    assert patches.ids.tolist() == [[97, 98, 99, 100], [195, 169, 256, 256]]
    assert patches.mask.tolist() == [[1, 1, 1, 1], [1, 1, 0, 0]]


def test_a_patch_ends_after_each_run_of_whitespace():
    data = b" to  be,\nunglamorous"
    assert texts_of(data, toksmith.patch(data, at_spaces=True)) == [
        b" ",
        b"to  ",
        b"be,\n",
        b"unglamorous",
    ]
    assert texts_of(data, toksmith.patch(data, 5, at_spaces=True))[3:] == [b"ungla", b"morou", b"s"]


def test_a_patch_starts_where_a_score_is_above_the_threshold():
    patches = toksmith.patch(b"abcde", scores=[0.1, 0.5, 0.9, 0.2, 3], threshold=0.5)
    assert texts_of(b"abcde", patches) == [b"ab", b"cd", b"e"]


def test_no_bytes_make_no_patches():
    assert toksmith.patch([], 4).ids.shape == (0, 4)
    assert len(toksmith.patch(b"", at_spaces=True)) == 0


@pytest.mark.parametrize(
    ("ids", "options", "message"),
    [
        (b"ab", {}, "say where to cut"),
        (b"ab", {"size": 0}, "size must be"),
        (b"ab", {"size": 2, "pad_id": "0"}, "pad_id must be"),
        (b"ab", {"scores": [1, 2]}, "go together"),
        (b"ab", {"scores": [1], "threshold": 1}, "2 numbers"),
        (b"ab", {"scores": [[1], [1, 2]], "threshold": 1}, "2 numbers"),
        ([97, 464], {"size": 2}, "id 464 at position 1"),
        ("text", {"size": 2}, "one row of ints"),
        ([[1], [1, 2]], {"size": 2}, "one row of ints"),
    ],
)
def test_a_wrong_argument_gets_an_error_that_names_it(ids, options, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        toksmith.patch(ids, **options)
