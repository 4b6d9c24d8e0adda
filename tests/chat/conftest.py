import itertools

import pytest
from chat_samples import CHATML, made_for
from chat_templates import AGENT

import toksmith


@pytest.fixture(scope="session")
def smollm2():
    return toksmith.load("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.fixture(scope="session")
def chatml(tmp_path_factory):
    return made_for(CHATML, tmp_path_factory.mktemp("chatml"))


@pytest.fixture
def model_for(tmp_path):
    numbers = itertools.count()
    return lambda template, **options: made_for(template, tmp_path / str(next(numbers)), **options)


@pytest.fixture(scope="session")
def agent(tmp_path_factory):
    return made_for(AGENT, tmp_path_factory.mktemp("agent"))
