"""The kernel answers short calls of `encode`, `count` and `decode`, and nobody can tell."""

import gc
import inspect
import pickle
import pydoc
import weakref
from itertools import product
from unittest import mock

import pytest
from families import family
from mixed_calls import KINDS, SHORT

import toksmith
from toksmith import Tokenizer

NAMES = ["encode", "count", "decode"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_short_call_gives_what_the_method_gives(kind):
    """An argument that is no bool takes a call to the method."""
    tok = family(kind)
    texts = ["", "é", "😀\ud800", SHORT, f"a {' '.join(tok.special_tokens)}", "a " * 2047]
    for text, add, parse in product(texts, [False, True], [False, True]):
        ids = tok.encode(text, add_special=int(add), parse_special=parse)
        assert tok.encode(text, parse_special=parse, add_special=add) == ids
        assert tok.count(text, add_special=add, parse_special=parse) == len(ids)
        for part, skip in product([ids, ids[:1], ids[1:]], [False, True]):
            assert tok.decode(part, skip_special=skip) == tok.decode(part, skip_special=int(skip))
    assert tok.encode(texts[4]) == tok.encode(text=texts[4])
    ids = tok.encode(texts[4], parse_special=True)
    assert tok.decode(ids) == tok.decode(ids=ids)


def test_a_short_call_runs_no_python(gpt2):
    with mock.patch.multiple(gpt2, _engine=None, _compiled=None):
        assert (gpt2.encode("hello"), gpt2.count("hello")) == ([31373], 1)
        assert gpt2.decode([31373], skip_special=True) == "hello"


def test_a_wrong_call_gets_pythons_own_error(gpt2):
    with pytest.raises(TypeError, match=r"encode\(\) takes 2 positional arguments but 3"):
        gpt2.encode("a", False)
    with pytest.raises(TypeError, match="unexpected keyword argument 'add_special'"):
        gpt2.decode([1], add_special=True)
    with pytest.raises(TypeError, match="missing 2 required"):
        Tokenizer.count()
    for stranger in (None, Tokenizer.__new__(Tokenizer)):
        with pytest.raises(AttributeError):
            Tokenizer.encode(stranger, "a")


@pytest.mark.parametrize("name", NAMES)
def test_the_method_looks_like_any_other(gpt2, name):
    method, bound = getattr(Tokenizer, name), getattr(gpt2, name)
    assert inspect.isfunction(method)
    assert inspect.ismethod(bound)
    assert ["self", *inspect.signature(bound).parameters] == [*inspect.signature(method).parameters]
    assert f"def {name}(" in inspect.getsource(bound)
    assert method.__doc__.splitlines()[0] in pydoc.render_doc(bound)
    assert pickle.loads(pickle.dumps(method)) is method
    assert pickle.loads(pickle.dumps(bound)).__self__ == gpt2
    assert weakref.WeakMethod(bound)() == bound
    with mock.patch.object(method, "note", "set", create=True):
        assert bound.note == "set"
    assert not hasattr(bound, "note")
    getattr(mock.create_autospec(Tokenizer, instance=True), name)("a")


def test_a_subclass_or_a_patch_takes_the_methods_place(gpt2):
    class Shouting(Tokenizer):
        def encode(self, text, **options):
            return super().encode(text.upper(), **options)

    assert Shouting(toksmith.load("bytes").spec).encode("a", add_special=False) == [ord("A")]
    with mock.patch.object(gpt2, "encode", return_value="patched"):
        assert gpt2.encode("hello") == "patched"
    assert gpt2.encode("hello") == [31373]


def test_a_tokenizer_cannot_be_started_again(gpt2):
    with pytest.raises(toksmith.ArgumentError, match="never changes"):
        gpt2.__init__(toksmith.load("bytes").spec)
    assert gpt2.encode("hello") == gpt2.encode(b"hello") == [31373]


def test_a_tokenizer_goes_with_its_last_reference():
    tok = Tokenizer(toksmith.load("bytes").spec)
    tok.decode(tok.encode("a"))
    watched = weakref.ref(tok)
    gc.disable()
    try:
        del tok
        assert watched() is None
    finally:
        gc.enable()
