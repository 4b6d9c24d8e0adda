import pytest
from tiktoken import model

from toksmith._loading import known_names
from toksmith._loading.names import HUB_REPOSITORIES, openai_encoding
from toksmith.compat.tiktoken import encoding_name_for_model
from toksmith.formats._published import OPENAI_FILES


def test_openai_models_have_the_encodings_that_tiktoken_gives_them():
    dated = [prefix + "2025-01-31" for prefix in model.MODEL_PREFIX_TO_ENCODING]
    for name in {*model.MODEL_TO_ENCODING, *dated, "ft:gpt-4o-mini:org::id"} - {"gpt2", "gpt-2"}:
        assert openai_encoding(name) == model.encoding_name_for_model(name), name


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("ft:gpt-4.1-mini:acme::9x", "gpt-4.1-mini"),
        ("ft:gpt-4.1-2025-04-14:acme:gpt-4:9x:ckpt-step-8", "gpt-4.1"),
        ("ft:o4-mini-2025-04-16:acme::9x", "o4-mini"),
        ("ft:gpt-4-0613:acme::9x", "gpt-4"),
        ("gpt-4.1.ft-0ab3", "gpt-4.1"),
        ("curie:ft-acme-2022-02-15", "curie"),
    ],
)
def test_a_fine_tuned_model_has_its_bases_encoding(name, base):
    wanted = model.encoding_name_for_model(base)
    assert openai_encoding(name) == encoding_name_for_model(name) == wanted


def test_each_listed_name_leads_to_exactly_one_place():
    for name in known_names():
        places = [name == "bytes", name in HUB_REPOSITORIES, openai_encoding(name) in OPENAI_FILES]
        assert sum(places) == 1, name
    assert {"bytes", "gpt2", "o200k", "cl100k", "gpt-4o", *OPENAI_FILES} <= set(known_names())
