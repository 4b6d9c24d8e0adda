from tiktoken import model

from toksmith._sources import OPENAI_FILES, names
from toksmith._sources._names import HUB_REPOSITORIES, openai_encoding


def test_openai_models_have_the_encodings_that_tiktoken_gives_them():
    dated = [prefix + "2025-01-31" for prefix in model.MODEL_PREFIX_TO_ENCODING]
    for name in {*model.MODEL_TO_ENCODING, *dated, "ft:gpt-4o-mini:org::id"} - {"gpt2", "gpt-2"}:
        assert openai_encoding(name) == model.encoding_name_for_model(name), name


def test_each_listed_name_leads_to_exactly_one_place():
    for name in names():
        places = [name == "bytes", name in HUB_REPOSITORIES, openai_encoding(name) in OPENAI_FILES]
        assert sum(places) == 1, name
    assert {"bytes", "gpt2", "o200k", "cl100k", "gpt-4o", *OPENAI_FILES} <= set(names())
