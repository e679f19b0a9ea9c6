import pytest

from methodlab.backend.errors import ModelError
from methodlab.backend.models.chat import Request
from methodlab.backend.models.connection import check_connection
from methodlab.backend.models.endpoints import Endpoint
from methodlab.backend.models.remote import RemoteChat
from tests.serve import TINY_MODEL, transformers_serve

pytestmark = [pytest.mark.model, pytest.mark.slow]


@pytest.fixture(scope="module")
def served():
    with transformers_serve(TINY_MODEL) as url:
        yield Endpoint(name="served", base_url=url)


def test_a_completion_is_counted(served):
    model = RemoteChat(served, TINY_MODEL)
    [reply] = model.complete([Request("What is the capital of France?", max_tokens=16)])
    assert "Paris" in reply.text
    assert reply.prompt_tokens > 20 and 0 < reply.completion_tokens <= 16
    assert model.warnings == []


def test_a_cut_off_reply_says_so(served):
    [reply] = RemoteChat(served, TINY_MODEL).complete([Request("Tell a long story.", max_tokens=4)])
    assert reply.cut_off and reply.completion_tokens == 4


@pytest.mark.parametrize("temperature", [0.0, 1.5])
def test_samples_differ_only_above_temperature_zero(served, temperature):
    model = RemoteChat(served, TINY_MODEL)
    requests = [Request("Invent a name.", temperature=temperature, max_tokens=6, sample=n) for n in range(4)]
    assert (len({reply.text for reply in model.complete(requests)}) > 1) == (temperature > 0)
    assert model.warnings == []


def test_an_unknown_model_is_named_beside_the_served_one(served):
    with pytest.raises(ModelError, match=f"no chat model 'other'.*It lists: {TINY_MODEL}"):
        RemoteChat(served, "other").complete([Request("Hi")])


def test_the_connection_check(served):
    found = check_connection(served)
    assert found.ok, found.message
    assert found.models == [TINY_MODEL]


def test_a_base_url_without_v1_is_explained(served):
    found = check_connection(Endpoint(name="served", base_url=served.base_url.removesuffix("/v1")), "any")
    assert not found.ok and "ends in /v1" in found.message
