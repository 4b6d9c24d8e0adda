import tracemalloc

import pytest
from chat_samples import chat

import toksmith
from toksmith._engine.templates.markers import Markers
from toksmith.chat import encode
from toksmith.spec import AddedToken, MergeBPE, Spec


def repeated(start, step):
    return (
        f"{{% set ns = namespace(x={start}) %}}"
        f"{{% for i in range(100) %}}{{% set ns.x = {step} %}}{{% endfor %}}{{{{ ns.x }}}}"
    )


HUGE = [
    *(
        f"{{{{ {expression} }}}}"
        for expression in [
            "'a' * 10 ** 10",
            "10 ** 10 * [1]",
            "9 ** (9 ** 9)",
            "'a' | center(10 ** 10)",
            "'a'.ljust(10 ** 10)",
            "('\t' * 1000).expandtabs(10 ** 6)",
            "('a\n' * 1000) | indent(10 ** 6)",
            "'%9999999999s' % 'a'",
            "'%*s' % (10 ** 10, 'a')",
            "'{:9999999999}'.format('a')",
            "'{:{}}'.format('a', 10 ** 10)",
            "('{0}' * 10000).format('a' * 100000)",
            "('a' * 100000).replace('', 'b' * 100000)",
            "('a' * 100000) | replace(new='b' * 100000, old='a')",
            "range(100000) | join('a' * 100000)",
            "('a' * 100000).join('b' * 100000)",
            "range(100000) | map('center', 100000) | list",
            "[[1]] | tojson(indent=10 ** 10)",
            "range(10000) | list | tojson(indent=10 ** 6)",
            "[1] | batch(10 ** 10, 0) | list",
            "[1] | slice(10 ** 10) | list",
            "('a ' * 100000) | wordwrap(1, wrapstring='b' * 100000)",
            "1.5 | round(10 ** 9, 'ceil')",
            "strftime_now('%999999999Y')",
            "strftime_now('%c' * 2000000)",
            "([namespace(x='a' * 1000000)] * 100000) | join(attribute='x')",
            "([cycler('A' * 1000000)] * 100000) | sort(attribute='current')",
            "('{0.x}' * 10000).format(namespace(x='a' * 1000000))",
            "('🎉' * 4000000) | list",
            "('🎉 ' * 2000000).split()",
            "cycler(*('🎉' * 4000000))",
        ]
    ),
    "{% for i in range(100000) %}{{ 'a' * 100000 }}{% endfor %}",
    "{% set x %}{% for i in range(100000) %}{{ 'a' * 100000 }}{% endfor %}{% endset %}",
    "{% macro m(x) %}{{ m(x + x) }}{% endmacro %}{{ m('a') }}",
]


@pytest.mark.parametrize("source", HUGE)
def test_a_huge_value_is_stopped_before_it_is_built(chatml, source):
    tracemalloc.start()
    try:
        with pytest.raises(toksmith.TemplateError, match="so it was stopped"):
            encode(chatml.tok, chat("Hi"), source, markers=[])
        assert tracemalloc.get_traced_memory()[1] < 100 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "source",
    [
        *(repeated("'a'", f"ns.x {step}") for step in ["+ ns.x", "~ ns.x", "* 2"]),
        *(repeated([1], step) for step in ["ns.x + ns.x", "[ns.x, ns.x]", "dict(a=ns.x, b=ns.x)"]),
        repeated(3, "ns.x * ns.x"),
        "{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}",
        "{% macro m(n) %}{{ m(n - 1) + m(n - 1) if n }}{% endmacro %}{{ m(40) }}",
        "{% set r = range(99999) %}" + "{{ 'a' in r or 'a' is in r }}" * 2000,
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    ],
    ids=lambda source: source[:99],
)
def test_a_template_that_grows_or_runs_for_ever_is_stopped(chatml, source):
    with pytest.raises(toksmith.TemplateError, match="so it was stopped"):
        encode(chatml.tok, chat("Hi"), source, markers=[])


@pytest.mark.parametrize(
    "expression",
    [
        "text.strip('b' * 2000000 + 'a')",
        "text | trim('b' * 2000000 + 'a')",
        "text.rfind('a' * 1000 + 'b' + 'a' * 2000000)",
        "text | wordwrap(1)",
        "('<a>' * 1000000) | striptags",
        "('.' * 100000 + 'a.') | urlize",
        "([[0]] * 100000) | sum(start=[])",
        "dict.fromkeys(range(0, (2 ** 61 - 1) * 100000, 2 ** 61 - 1))",  # all have one hash
    ],
)
def test_one_slow_operation_is_not_begun(chatml, expression):
    source = f"{{% set text = 'a' * 4000000 %}}{{{{ {expression} }}}}"
    with pytest.raises(toksmith.TemplateError, match=r"too long in|huge numbers"):
        encode(chatml.tok, chat("Hi"), source, markers=[])


@pytest.mark.parametrize(
    "source",
    [
        "{{ messages.__class__.__mro__ }}",
        "{{ messages.append(1) }}",
        "{{ raise_exception.__globals__.json }}",
        "{{ '{0.__class__.__mro__}'.format(1) }}",
        "{{ namespace(__html__=1) }}",
        "{{ dict.clear(messages[0]) }}",
        "{% include 'other.jinja' %}",
        "{{ range(10 ** 9) }}",
        "{{ " + "(" * 5000 + " }}",
        "{% for a in b %}" * 30 + "{% endfor %}" * 30,
    ],
    ids=lambda source: source[:40],
)
def test_a_template_stays_in_its_sandbox(chatml, source):
    with pytest.raises(toksmith.TemplateError):
        encode(chatml.tok, chat("Hi"), source)


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("{{ a }}" + " " * 262_138, "262,144 characters"),
        ("{{ a }}" * 13_334, "40,000 names, values and signs"),
        ("".join(f"{{% set a{i} = 1 %}}" for i in range(1000)), "1,000 different names"),
    ],
    ids=lambda value: value[:30],
)
def test_a_template_that_would_be_slow_to_compile_is_refused(chatml, source, limit):
    with pytest.raises(toksmith.TemplateError, match=f"^the chat template has over {limit}"):
        encode(chatml.tok, chat("Hi"), source)


def test_the_search_for_many_alike_markers_is_stopped():
    texts = ["other", *(f"{'<' * 50}{i}" for i in range(3000))]
    added = tuple(AddedToken(text, i, special=True) for i, text in enumerate(texts, 1))
    tok = toksmith.Tokenizer(Spec(added_tokens=added, model=MergeBPE(("<",))))
    with pytest.raises(toksmith.TemplateError, match="so it was stopped"):
        encode(tok, chat("Hi"), "{{ '<' * 100000 }}")


def test_a_long_text_has_the_markers_that_a_short_one_has():
    markers, text = Markers(["<a>", "<a><a", "a>b", "]"]), "<<a><a>b <a>b a>b]<a "
    assert len(markers.unseal(markers.seal(text)).markers) == 4
    assert markers.seal(text * 99) == markers.seal(text) * 99


def test_the_limits_grow_with_the_chat(chatml):
    source = (
        "{% set ns = namespace(x='') %}"
        "{% for m in messages %}{% set ns.x = ns.x + m.content %}{% endfor %}{{ ns.x }}"
    )
    assert len(encode(chatml.tok, chat(*["a b " * 25_000] * 50), source).text) == 5_000_000
