import itertools
import json
import logging
import socket
import threading
import traceback
from contextlib import ExitStack
from email.utils import formatdate
from time import time

import pytest

from methodlab.backend.errors import InputError, ModelError
from methodlab.backend.models import remote
from methodlab.backend.models.chat import Request
from methodlab.backend.models.connection import check_connection
from methodlab.backend.models.endpoints import Endpoint, endpoint
from methodlab.backend.models.remote import RemoteChat
from methodlab.backend.models.replies import ask_json
from tests.chat_server import ChatServer, Raw, completion, error, prompt_of, streamed

KEY = "sk-test-0123456789abcdef"
SCHEMA = {"type": "object", "properties": {"z": {"type": "integer"}, "a": {"type": "string"}}}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT", 0.001)


@pytest.fixture
def connect():
    """Start a server for a script, or for one fixed response, and give it with a model that calls it."""
    with ExitStack() as servers:

        def start(reply, **fields):
            server = servers.enter_context(ChatServer(reply if callable(reply) else lambda body: reply))
            fields = {"name": "lab", "base_url": server.url, "concurrency": 1} | fields
            return server, RemoteChat(Endpoint(**fields), "tiny")

        yield start


@pytest.fixture
def dead_url():
    with socket.socket() as held:  # bound but not listening, so nothing else can take the port
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


def numbered(count, **fields):
    return [Request(str(n), **fields) for n in range(count)]


def samples(count, temperature=1.0):
    return [Request("a", temperature=temperature, sample=n) for n in range(count)]


def texts(replies):
    return [reply.text for reply in replies]


def in_turn(*responses):
    """A script that gives these responses and then repeats the last."""
    coming = itertools.chain(responses, itertools.repeat(responses[-1]))
    return lambda body: next(coming)


def finish_threads(before):
    for thread in set(threading.enumerate()) - before:
        if thread.is_alive():
            thread.join(10)


# Batches


def test_a_request_is_sent_as_asked_and_counted(connect):
    server, model = connect("Hello", extra_body={"top_p": 0.5})
    assert texts(model.complete([Request("Hi", "Be brief.", temperature=0.3, max_tokens=7)])) == ["Hello"]
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
    sent = {"temperature": 0.3, "max_tokens": 7, "top_p": 0.5, "stream": False}
    assert server.requests == [{"model": "tiny", "messages": messages, **sent}]
    assert (model.name, model.usage.calls, model.usage.tokens, model.warnings) == ("lab:tiny", 1, 15, [])


def test_a_model_must_be_named_or_be_the_default(dead_url):
    assert RemoteChat(Endpoint(name="lab", base_url=dead_url, model="usual"), "").name == "lab:usual"
    with pytest.raises(InputError, match="lab:MODEL"):
        RemoteChat(Endpoint(name="lab", base_url=dead_url), "")


def test_calls_run_together_up_to_the_limit(connect):
    together, places = threading.Barrier(3, timeout=20), threading.Semaphore(3)

    def reply(body):
        assert places.acquire(blocking=False)
        together.wait()
        places.release()
        return prompt_of(body)

    _, model = connect(reply, concurrency=3)
    assert texts(model.complete(numbered(9))) == list("012345678")


def test_replies_are_cached_by_request_and_sample(connect):
    server, model = connect(in_turn(*"abcd"))
    assert texts(model.complete(samples(2) + samples(1))) == ["a", "b", "a"]
    assert texts(model.complete(samples(3))) == ["a", "b", "c"]
    assert (len(server.requests), model.usage.cached, model.warnings) == (3, 2, [])
    assert not any("n" in body for body in server.requests)


def test_the_cache_tells_apart_servers_models_and_extra_bodies(connect):
    server, first = connect(in_turn(*"abc"))
    _, elsewhere = connect("z")
    models = [
        first,
        elsewhere,
        RemoteChat(first.endpoint, "large"),
        RemoteChat(Endpoint(name="lab", base_url=server.url, extra_body={"top_p": 0.5}), "tiny"),
        RemoteChat(Endpoint(name="renamed", base_url=server.url, api_key=KEY), "tiny"),
    ]
    assert [model.complete(numbered(1))[0].text for model in models] == list("azbca")


def test_the_token_cap_stops_a_run_and_the_next_resumes(connect):
    server, model = connect(prompt_of, token_cap=40, concurrency=8)
    with pytest.raises(ModelError, match="cap of 40 tokens"):
        model.complete(numbered(5))
    assert len(server.requests) == 3
    assert texts(RemoteChat(model.endpoint, "tiny").complete(numbered(5))) == list("01234")
    assert len(server.requests) == 5


def test_a_stopped_batch_neither_sends_nor_retries(connect):
    def cancel(done, total):
        raise KeyboardInterrupt

    busy = error(429, "slow down", headers={"Retry-After": "60"})
    server, model = connect(lambda body: "ok" if prompt_of(body) == "0" else busy, concurrency=2)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        model.complete(numbered(20), progress=cancel)
    finish_threads(before)
    assert set(threading.enumerate()) <= before
    assert len(server.requests) <= 2
    assert texts(model.complete(numbered(1))) == ["ok"] and model.usage.cached == 1


def test_calls_in_flight_when_a_batch_stops_are_not_paid_for_again(connect):
    together, stopped = threading.Barrier(4), threading.Event()

    def reply(body):
        if not stopped.is_set():
            together.wait(60)
            if prompt_of(body) != "0":
                stopped.wait(60)
        return prompt_of(body)

    def cancel(index, reply):
        raise KeyboardInterrupt

    server, model = connect(reply, concurrency=4)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        model.complete(numbered(6), arrived=cancel)
    stopped.set()
    finish_threads(before)
    assert texts(model.complete(numbered(6))) == list("012345")
    assert sorted(map(prompt_of, server.requests)) == list("012345")


def test_every_reply_is_announced_once_cached_and_repeated_ones_too(connect):
    server, model = connect(prompt_of)
    model.complete([Request("b")])
    heard = []
    model.complete(list(map(Request, "aba")), arrived=lambda index, reply: heard.append((index, reply.text)))
    assert heard == [(1, "b"), (0, "a"), (2, "a")] and len(server.requests) == 2


def test_history_top_p_and_a_schema_are_sent(connect):
    server, model = connect("{}")
    model.complete([Request("c", "s", history=[["a", "b"]], top_p=0.9, schema=json.dumps(SCHEMA))])
    [body] = server.requests
    said = [(message["role"], message["content"]) for message in body["messages"]]
    assert said == [("system", "s"), ("user", "a"), ("assistant", "b"), ("user", "c")]
    assert body["top_p"] == 0.9 and model.warnings == []
    assert json.dumps(body["response_format"]["json_schema"]["schema"]) == json.dumps(SCHEMA)


# Faults that pass


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "slow down"),
        error(429, "Quota exceeded for requests per minute"),
        error(503, "loading"),
        Raw(502, "<html>Bad gateway</html>"),
        Raw(200, {"error": {"message": "provider failed", "code": 502}}),
        Raw(200, '{"choi', {"Content-Length": "99"}),
        Raw(0),
    ],
)
def test_a_passing_fault_is_retried(connect, fault):
    _, model = connect(in_turn(fault, fault, "ok"))
    assert texts(model.complete(numbered(1))) == ["ok"]
    assert (model.usage.calls, model.usage.failures) == (1, 0)


@pytest.mark.parametrize("form", ["seconds", "milliseconds", "date"])
def test_retry_after_is_honoured(connect, monkeypatch, form):
    waits = []

    class Recording(threading.Event):
        def wait(self, timeout=None):
            waits.append(timeout)

    monkeypatch.setattr(remote, "Event", Recording)
    headers = {
        "seconds": {"Retry-After": "90"},
        "milliseconds": {"Retry-After-Ms": "90000"},
        "date": {"Retry-After": formatdate(time() + 90, usegmt=True)},
    }
    _, model = connect(in_turn(error(429, "slow down", headers=headers[form]), "ok"))
    assert texts(model.complete(numbered(1))) == ["ok"]
    assert waits == [pytest.approx(90, abs=30)]


# Faults of one request


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(400, "max_tokens is too large for this context length"), "too large"),
        (error(400, "temperature must be between 0 and 1"), "between"),
        (error(400, "no"), "HTTP 400"),
        (error(403, "flagged by moderation"), "flagged"),
        (error(500, "out of memory"), "out of memory"),
        (Raw(200, "garbled"), "garbled"),
        (Raw(200, {"choices": []}), "no choices"),
        (Raw(200, {"choices": [{"message": None}]}), "empty"),
        (completion(" "), "empty"),
        (completion(None, refusal="I cannot help."), "refused: I cannot help."),
        (completion("Half", "content_filter"), "content filter"),
        (completion("", reasoning_content="Hmm, 7."), "reasoning but no answer"),
        (completion(None, reasoning="Hmm, 7."), "reasoning but no answer"),
    ],
)
def test_failed_requests_are_no_answers_and_spare_the_rest(connect, response, cause):
    server, model = connect(lambda body: response if prompt_of(body) in "0123" else "ok")
    replies = model.complete(numbered(5))
    assert texts(replies) == ["", "", "", "", "ok"]
    assert cause in replies[0].error and model.usage.failures == 4
    assert {"max_tokens", "temperature"} <= server.requests[-1].keys()
    server.reply = lambda body: "later"
    assert texts(model.complete(numbered(5))) == ["later"] * 4 + ["ok"]


def test_one_slow_request_fails_alone(connect):
    server, model = connect(lambda body: "ok" if prompt_of(body) != "1" else hang(server), timeout=1.5)
    assert [reply.error for reply in model.complete(numbered(3))] == [
        None,
        "the server timed out after 1.5 seconds",
        None,
    ]


def hang(server):
    server.closing.wait()
    return "late"


def trickle(server):
    return Raw(200, iter(lambda: "" if server.closing.wait(0.01) else " ", ""))


# Faults that no request survives


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (error(401, "no"), "needs a key.*Save the endpoint 'lab'"),
        (error(400, "API key not valid"), "needs a key"),
        (error(403, "not in your region"), "denied access"),
        (error(404, "The model `tiny` does not exist"), "no chat model 'tiny'.*It lists: tiny"),
        (Raw(400, {"detail": "Server is pinned to 'other'"}), "no chat model 'tiny'"),
        (error(429, "You exceeded your quota", "insufficient_quota"), "used up.*Add credit"),
        (error(402, "pay"), "used up"),
        (error(429, "slow down", headers={"Retry-After": "3600"}), "3600 seconds"),
        (error(429, "slow down"), "limiting the rate.*concurrency"),
        (error(500, "boom"), "HTTP 500.*boom"),
        (Raw(422, {"detail": "Unexpected fields: {'foo'}"}), "foo.*extra body"),
        (Raw(404, {"detail": "Not Found"}), "OpenAI-compatible.*/v1"),
        (Raw(200, "<!DOCTYPE html><p>Welcome"), "OpenAI-compatible.*a web page"),
        (Raw(200, {"status": "up"}), "OpenAI-compatible"),
        (Raw(200, "data: {}\n\n"), "a stream"),
        (Raw(0), "dropped the connection"),
    ],
)
def test_a_hopeless_server_ends_the_batch_early(connect, response, cause):
    server, model = connect(response, concurrency=2)
    with pytest.raises(ModelError, match=cause) as caught:
        model.complete(numbered(200))
    assert server.url in str(caught.value)
    assert len(server.requests) < 30


def test_a_dead_endpoint_is_named(dead_url):
    with pytest.raises(ModelError, match=f"{dead_url} cannot be reached.*running"):
        RemoteChat(Endpoint(name="lab", base_url=dead_url), "tiny").complete(numbered(200))


@pytest.mark.parametrize("stall", [hang, trickle])
@pytest.mark.parametrize("count", [1, 200])
def test_everything_timing_out_ends_the_batch(connect, stall, count):
    server, model = connect(lambda body: stall(server), timeout=0.1, concurrency=4)
    with pytest.raises(ModelError, match=r"timed out.*longer timeout"):
        model.complete(numbered(count))
    assert len(server.requests) < 10


@pytest.mark.parametrize("fault", [error(402, "pay"), error(503, "down")])
def test_a_server_that_fails_midway_costs_no_finished_call(connect, fault):
    server, model = connect(in_turn("a", "b", fault))
    with pytest.raises(ModelError):
        model.complete(numbered(12))
    server.reply = lambda body: "c"
    assert texts(model.complete(numbered(12))) == ["a", "b"] + ["c"] * 10


# Habits


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("max_tokens", error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")),
        ("temperature", error(400, "'temperature' does not support 0 with this model.")),
        ("response_format", error(400, "'response_format.type' must be 'json_schema' or 'text'")),
        ("response_format", error(400, "Bad request")),
        ("response_format", error(500, "response_format is not implemented")),
        ("response_format", Raw(422, {"detail": [{"loc": ["response_format"], "input": "temperature"}]})),
    ],
)
def test_a_refused_field_is_learnt_once(connect, field, refusal):
    server, model = connect(lambda body: refusal if field in body else "{}")
    assert texts(model.complete(numbered(3, system="Use JSON.", json=True))) == ["{}"] * 3
    assert [field in body for body in server.requests] == [True, False, False, False]
    assert server.requests[0].keys() - server.requests[-1].keys() == {field}
    if field == "max_tokens":
        assert server.requests[-1]["max_completion_tokens"] == 512
    else:
        assert [field in warning for warning in model.warnings] == [True]


def test_several_refusals_are_learnt_by_concurrent_calls(connect):
    def reply(body):
        refused = sorted(body.keys() & {"max_tokens", "temperature", "response_format"})
        return error(400, f"Unsupported parameter: {refused[0]}") if refused else "ok"

    server, model = connect(reply, concurrency=4)
    assert texts(model.complete(numbered(12, system="Use JSON.", json=True))) == ["ok"] * 12
    assert len(server.requests) <= 12 + 3 * 4


def test_a_refused_system_message_opens_the_prompt(connect):
    refusal = error(400, "System role not supported")
    _, model = connect(lambda body: refusal if len(body["messages"]) > 1 else prompt_of(body))
    assert texts(model.complete([Request("Hi", "Be brief.")])) == ["Be brief.\n\nHi"]


def test_a_refused_system_message_leaves_the_history_in_place(connect):
    refusal = error(400, "System role not supported")
    server, model = connect(lambda body: refusal if body["messages"][0]["role"] == "system" else "ok")
    model.complete([Request("c", "s", history=(("a", "b"),))])
    assert [message["content"] for message in server.requests[-1]["messages"]] == ["s\n\na", "b", "c"]


def test_unenforced_json_mode_still_gives_an_answer(connect):
    _, model = connect('Sure!\n```json\n{"a": 1}\n```')
    assert ask_json(model, [Request("In JSON", json=True)], lambda value: value["a"]).values == [1]


@pytest.mark.parametrize(
    ("refused", "refusal"),
    [
        (
            ["json_schema"],
            error(400, "response_format of type 'json_schema' is not supported with this model"),
        ),
        (["json_schema"], error(400, "The schema exceeds the limit of 10 levels")),
        (["json_schema"], error(400, "Bad request")),
        (["json_schema", "json_object"], error(400, "Unknown field: response_format")),
    ],
)
def test_a_refused_schema_gives_way_to_json_mode_and_then_to_nothing(connect, refused, refusal):
    def form(body):
        return body.get("response_format", {}).get("type")

    server, model = connect(lambda body: refusal if form(body) in refused else "{}")
    assert texts(model.complete(numbered(2, system="Use JSON.", schema=json.dumps(SCHEMA)))) == ["{}"] * 2
    taken = "json_object" if len(refused) == 1 else None
    assert list(map(form, server.requests)) == [*refused, taken, taken]
    assert len(model.warnings) == len(refused) and "refuses a JSON schema" in model.warnings[0]


def test_a_schema_that_is_accepted_and_not_enforced_is_named(connect):
    _, model = connect('Here it is: {"z": 1}')
    assert ask_json(model, [Request("a", schema=json.dumps(SCHEMA))], lambda value: value["z"]).values == [1]
    assert ["does not enforce" in warning for warning in model.warnings] == [True]


def test_a_refused_top_p_is_left_out(connect):
    _, model = connect(lambda body: error(400, "top_p is not supported") if "top_p" in body else "ok")
    assert texts(model.complete([Request("a", top_p=0.5)])) == ["ok"]
    assert ["refuses top_p" in warning for warning in model.warnings] == [True]


def test_a_server_that_ignores_n_still_gives_every_sample(connect):
    counter = itertools.count()
    server, model = connect(lambda body: str(next(counter)))  # one choice, whatever is asked
    assert texts(model.complete(samples(5))) == list("01234")
    assert not any("n" in body for body in server.requests)


def test_null_logprobs_do_no_harm(connect):
    response = completion("ok")
    response.body["choices"][0]["logprobs"] = None
    server, model = connect(response, extra_body={"logprobs": True})
    assert texts(model.complete(numbered(1))) == ["ok"] and model.warnings == []
    assert server.requests[0]["logprobs"]


@pytest.mark.parametrize("finish", ["stop", "length"])
def test_a_server_that_streams_unasked_is_understood(connect, finish):
    server, model = connect(streamed("Hel", "lo\u2028", " there", finish_reason=finish))
    [reply] = model.complete(numbered(1))
    assert server.requests[0]["stream"] is False
    assert (reply.text, reply.cut_off, reply.completion_tokens) == (
        "Hello\u2028 there",
        finish == "length",
        3,
    )


def test_a_stream_that_breaks_off_is_a_failure(connect):
    _, model = connect(streamed("The answer is 4", done=False))
    [reply] = model.complete(numbered(1))
    assert reply.text == "" and "partway" in reply.error and model.usage.failures == 1


def test_a_server_that_never_streams_answers_a_caller_who_watches(connect):
    _, model = connect("ok")
    seen = []
    model.complete(
        numbered(1), partial=lambda *text: seen.append(text), arrived=lambda i, r: seen.append(r.text)
    )
    assert seen == ["ok"]


def test_an_ignored_length_limit_is_reported(connect):
    _, model = connect(completion("long", usage=(10, 900)))
    model.complete(numbered(2, max_tokens=20))
    assert ["ignores the limit" in warning for warning in model.warnings] == [True]


@pytest.mark.parametrize("usage", [None, (0, 0)])
def test_missing_usage_is_estimated(connect, usage):
    _, model = connect(completion("x" * 40, usage=usage))
    model.complete([Request("y" * 80)])
    assert (model.usage.prompt_tokens, model.usage.completion_tokens) == (20, 10)
    assert "estimated" in model.warnings[0]


@pytest.mark.parametrize(
    "response",
    [
        "<think>Hmm.</think>\n\nYes",
        "Hmm.\n</think>\nYes",
        completion("Yes", reasoning_content="Hmm."),
        completion([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Yes"}]),
    ],
)
def test_reasoning_is_left_out(connect, response):
    assert texts(connect(response)[1].complete(numbered(1))) == ["Yes"]


@pytest.mark.parametrize(
    "spent", [completion("<think>Hmm", "length"), completion(None, "length", reasoning="Hmm")]
)
def test_a_model_that_reasons_is_given_room(connect, spent):
    server, model = connect(lambda body: spent if body["max_tokens"] < 1000 else "Yes")
    assert texts(model.complete(numbered(2))) == ["Yes", "Yes"]
    assert (len(server.requests), model.usage.tokens) == (3, 45)
    assert "reasons" in model.warnings[0]


@pytest.mark.parametrize("then", [completion("<think>Hmm", "length"), error(400, "max_tokens is too large")])
def test_reasoning_that_never_ends_is_named(connect, then):
    _, model = connect(in_turn(completion("<think>Hmm", "length"), then))
    assert "reasoning but no answer within" in model.complete(numbered(1))[0].error


@pytest.mark.parametrize("finish", ["length", None])
def test_a_cut_off_reply_says_so(connect, finish):
    [reply] = connect(completion("Once upon", finish))[1].complete(numbered(1, max_tokens=5))
    assert (reply.text, reply.cut_off, reply.error) == ("Once upon", True, None)


def test_half_an_emoji_is_replaced(connect):
    _, model = connect(lambda body: prompt_of(body) + "\ud83d")
    assert texts(model.complete([Request("é\ud83d")])) == ["é??"]


@pytest.mark.parametrize(("temperature", "warnings"), [(1.0, 1), (0.0, 0)])
def test_identical_samples_are_reported(connect, temperature, warnings):
    server, model = connect("Same")
    model.complete(samples(3, temperature))
    assert ["identical" in warning for warning in model.warnings] == [True] * warnings
    assert not any("generation_config" in body for body in server.requests)


def test_transformers_serve_is_told_to_sample(connect):
    def reply(body):
        text = "sampled" if "generation_config" in body else "greedy"
        return Raw(200, completion(text).body | {"id": "7", "model": "tiny@main"}, {"X-Request-Id": "7"})

    server, model = connect(reply)
    assert texts(model.complete(samples(2) + numbered(1))) == ["sampled", "sampled", "greedy"]
    assert len(server.requests) == 4


# Keys


@pytest.mark.parametrize("key", [None, KEY])
def test_the_environment_does_not_leak_to_a_saved_endpoint(connect, monkeypatch, dead_url, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: Bearer ambient\nX-Api-Key: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", dead_url)
    monkeypatch.setenv("HTTP_PROXY", dead_url)
    server, model = connect("ok", api_key=key)
    model.complete(numbered(1))
    assert "ambient" not in str(server.headers)
    assert server.headers[0].get("authorization") == (key and f"Bearer {key}")


@pytest.mark.parametrize("key", ["", KEY])
def test_openai_uses_the_environment(connect, monkeypatch, key):
    server, _ = connect("ok")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert texts(RemoteChat(endpoint("openai"), "tiny").complete(numbered(1))) == ["ok"]
    assert server.headers[0].get("authorization", "") == (key and f"Bearer {key}")


def test_a_redirect_is_not_followed(connect):
    elsewhere, _ = connect("ok")
    _, model = connect(Raw(307, "", {"Location": f"{elsewhere.url}/chat/completions"}), api_key=KEY)
    with pytest.raises(ModelError, match=f"redirects.*{elsewhere.url}"):
        model.complete(numbered(1))
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    "echo",
    [
        error(401, f"Incorrect key: {KEY[:14]}***"),
        error(403, f"{KEY} may not"),
        error(400, f"too long for {KEY}"),
        Raw(500, "x" * 225 + KEY),
        Raw(200, f"Bearer {KEY}"),
        completion(None, refusal=KEY),
        completion(f"Your key is {KEY}"),
    ],
)
def test_an_echoed_key_goes_nowhere(connect, home, caplog, echo):
    caplog.set_level(logging.DEBUG)
    _, model = connect(echo, api_key=KEY)
    try:
        shown = repr(model.complete(numbered(1)))
    except ModelError as failure:
        shown = "".join(traceback.format_exception(failure))
    shown += repr(check_connection(model.endpoint)) + caplog.text
    assert KEY[:12] not in shown
    assert not any(KEY.encode() in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_stand_in_key_does_not_alter_replies(connect):
    assert texts(connect("ollama runs it", api_key="ollama")[1].complete(numbered(1))) == ["ollama runs it"]


# The connection check


@pytest.mark.parametrize(
    ("listed", "default", "named", "tried"),
    [
        (["only"], "", "", "only"),
        (["a", "b"], "b", "", "b"),
        (["a", "b"], "b", "a", "a"),
        (Raw(404, "no"), "", "a", "a"),
    ],
)
def test_the_check_picks_a_model_and_is_never_cached(connect, listed, default, named, tried):
    server, model = connect("OK", model=default)
    server.models = listed
    for _ in range(2):
        found = check_connection(model.endpoint, named)
    assert found.ok and found.seconds is not None and tried in found.message
    assert found.models == (listed if isinstance(listed, list) else [])
    assert [body["model"] for body in server.requests] == [tried, tried]


@pytest.mark.parametrize(
    ("listed", "response", "cause"),
    [
        (["a", "b"], "OK", "lists 2 models"),
        (Raw(200, "<html>"), "OK", "OpenAI-compatible"),
        (error(401, "no"), "OK", "needs a key"),
        (["a"], error(401, "no"), "needs a key"),
        (["a"], error(500, "boom"), "boom"),
        (["a"], "", "empty"),
    ],
)
def test_the_check_reports_a_fault(connect, listed, response, cause):
    server, model = connect(response)
    server.models = listed
    found = check_connection(model.endpoint)
    assert not found.ok and cause in found.message and server.url in found.message


def test_the_check_reports_a_dead_server_and_a_missing_key(dead_url, monkeypatch):
    monkeypatch.delenv("LAB_KEY", raising=False)
    assert "cannot be reached" in check_connection(Endpoint(name="lab", base_url=dead_url)).message
    keyless = Endpoint(name="lab", base_url=dead_url, key_variable="LAB_KEY")
    assert "LAB_KEY" in check_connection(keyless).message


def test_the_check_passes_on_warnings(connect):
    _, model = connect(completion("OK", usage=None))
    assert "estimated" in check_connection(model.endpoint).warnings[0]
