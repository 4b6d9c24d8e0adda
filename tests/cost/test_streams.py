"""A request is billed once, however its reply was streamed and logged."""

import json
from itertools import chain

import anthropic
import httpx2
import openai
import pytest

import toksmith
from toksmith.cost import total_usage

SONNET, HAIKU = "claude-sonnet-4-5", "claude-haiku-4-5"


def claude(id, model=SONNET, output=500):
    usage = {"input_tokens": 10_000, "output_tokens": 1}
    message = {"id": id, "role": "assistant", "model": model, "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hi"}},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": output},
        },
        {"type": "message_stop"},
    ]


def chunks(id):
    """With totals so far in each, as vLLM can send them."""

    def chunk(output, *choices):
        usage = {"prompt_tokens": 10_000, "completion_tokens": output}
        about = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "gpt-4o"}
        return about | {"choices": list(choices), "usage": usage}

    choice = {"index": 0, "delta": {"role": "assistant", "content": "Hi"}}
    return [chunk(1, choice), chunk(500, choice | {"finish_reason": "stop"}), chunk(500)]


def responses(id):
    response = {"id": id, "model": "gpt-4o", "created_at": 1, "output": [], "usage": None}
    usage = {"input_tokens": 10_000, "output_tokens": 500}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def gemini(id):
    def chunk(inputs, output, **candidate):
        usage = {"promptTokenCount": inputs, "candidatesTokenCount": output}
        about = {"modelVersion": "gemini-2.5-flash", "responseId": id}
        return about | {"candidates": [{"index": 0, **candidate}], "usageMetadata": usage}

    return [chunk(10_002, None), chunk(10_000, 200), chunk(10_000, 500, finishReason="STOP")]


def converse(_):
    usage = {"inputTokens": 10_000, "outputTokens": 500}
    return [{"messageStart": {"role": "assistant"}}, {"metadata": {"usage": usage}}]


def invoked(events):
    """As Bedrock's InvokeModelWithResponseStream wraps a model's own events."""
    metrics = {"inputTokenCount": 10_000, "outputTokenCount": 500}
    events[-1]["amazon-bedrock-invocationMetrics"] = metrics
    return [{"chunk": {"bytes": json.dumps(event).encode()}} for event in events]


def llama(_):
    first = {"generation": "Hi", "prompt_token_count": 10_000, "stop_reason": None}
    return invoked([first, {"generation": "", "stop_reason": "stop"}])


def sse(events):
    return "".join(f"event: {e.get('type', '')}\ndata: {json.dumps(e)}\n\n" for e in events)


def client(kind, events):
    reply = httpx2.Response(200, text=sse(events), headers={"content-type": "text/event-stream"})
    transport = httpx2.MockTransport(lambda _: reply)
    return kind(api_key="none", http_client=httpx2.Client(transport=transport))


def anthropics_raw(id):
    api = client(anthropic.Anthropic, claude(id)).messages
    return list(api.create(model="m", max_tokens=9, messages=[], stream=True))


def anthropics_helper(id, **options):
    api = client(anthropic.Anthropic, claude(id, **options)).messages
    with api.stream(model="m", max_tokens=9, messages=[]) as stream:
        return [*stream, stream.get_final_message()]


def openais_helper(id):
    api = client(openai.OpenAI, chunks(id)).chat.completions
    with api.stream(model="m", messages=[]) as stream:
        return [*stream, stream.get_final_completion()]


def responses_helper(id):
    with client(openai.OpenAI, responses(id)).responses.stream(model="m", input="Hi") as stream:
        return [*stream, stream.get_final_response()]


def figures(log):
    report = total_usage(log, default_model="us.amazon.nova-pro-v1:0")
    assert report.caveats == []
    return [(t.requests, t.input_tokens, t.output_tokens) for t in report.totals]


def interleaved(*streams):
    return list(chain.from_iterable(zip(*streams, strict=True)))


NAMED = [claude, chunks, responses, gemini]
CLIENTS = [anthropics_raw, anthropics_helper, openais_helper, responses_helper]


@pytest.mark.parametrize(
    "stream", [*NAMED, *CLIENTS, converse, llama, lambda id: invoked(claude(id))]
)
def test_equal_streams_are_each_one_request(stream):
    assert figures(stream("a")) == [(1, 10_000, 500)]
    assert figures(stream("a") + stream("b")) == [(2, 20_000, 1000)]
    assert figures(interleaved(stream("a"), stream("b"))) == [(2, 20_000, 1000)]


def test_the_helpers_events_cost_what_the_message_does():
    assert total_usage(anthropics_helper("a")[:-1]).total_cost == 0.0375


@pytest.mark.parametrize("stream", NAMED)
def test_streams_need_no_ids(stream):
    events = stream(None)[:2] if stream is chunks else stream(None)
    assert figures(events * 2) == [(2, 20_000, 1000)]


@pytest.mark.parametrize("stream", NAMED)
def test_the_way_that_events_are_logged_changes_nothing(stream):
    events = stream("a") + stream("b")
    logs = [
        [*sse(events).splitlines(), "data: [DONE]"],
        sse(events).encode().split(b"\n\n"),
        map(json.dumps, events),
        [{"id": n, "event": event} for n, event in enumerate(events)],
        [{"events": stream(id)} for id in "ab"],
        events * 2,  # as where two copies of a log overlap
    ]
    for log in logs:
        assert figures(log) == [(2, 20_000, 1000)]


def test_a_response_that_is_logged_again_counts_once():
    message = claude("a")[0]["message"]
    times = ["2026-03-01T09:00:00Z", "2026-03-01T12:00:00Z"]
    assert figures([{"timestamp": t, "message": message} for t in times]) == [(1, 10_000, 1)]


def test_an_id_that_a_server_uses_again_is_another_request():
    first = {"id": "chatcmpl-7", "model": "gpt-4o", "created": 1, "usage": {"prompt_tokens": 5}}
    log = [first, first | {"created": 2}, first | {"usage": {"prompt_tokens": 6}}]
    assert figures(log) == [(3, 16, 0)]


def test_interleaved_streams_of_two_models_are_told_apart_or_refused():
    streams = claude("a", HAIKU, 7), claude("b", SONNET, 500)
    right = [(1, 10_000, 7), (1, 10_000, 500)]
    with pytest.raises(toksmith.ArgumentError, match=r'interleaved, .* "request_id"'):
        total_usage(interleaved(*streams))
    tagged = ([e | {"request_id": n} for e in stream] for n, stream in enumerate(streams))
    assert figures(interleaved(*tagged)) == right
    helped = anthropics_helper("a", model=HAIKU, output=7), anthropics_helper("b")
    assert figures(interleaved(*helped)) == right


def test_cumulative_deltas_are_not_summed():
    start, *_, delta, stop = claude("a")
    early = {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 200}}
    assert figures([start, early, delta, stop]) == [(1, 10_000, 500)]


def test_a_deltas_zeros_take_nothing_away():
    start, *_, delta, _ = claude("a")
    delta["usage"]["input_tokens"] = 0
    assert figures([start, delta]) == [(1, 10_000, 500)]


def test_chunks_need_not_say_that_they_are_chunks():
    assert figures([c | {"object": "text_completion"} for c in chunks("a")]) == [(1, 10_000, 500)]


def test_a_stream_without_all_its_usage_is_reported():
    silent = [chunk | {"usage": None} for chunk in chunks("b")]
    report = total_usage([*claude("a", HAIKU)[:3], *silent, *responses("c")[:1], *claude("d")])
    assert [total.output_tokens for total in report.totals] == [1, 500]
    no_usage, cut_off = report.caveats
    assert "include_usage" in no_usage
    assert no_usage.endswith("(2 requests)")
    assert "cut off" in cut_off
