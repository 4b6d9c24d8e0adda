from datetime import UTC, date, datetime
from functools import partial

import pytest
from genai_prices import Usage, calc_price, extract_usage

import toksmith
from toksmith.cost import Model, total_usage

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
CHAT = {
    "model": "gpt-4o-2024-08-06",
    "created": int(NOON.timestamp()),
    "usage": {
        "prompt_tokens": 2000,
        "prompt_tokens_details": {"cached_tokens": 1024},
        "completion_tokens": 100,
        "completion_tokens_details": {"reasoning_tokens": 64},
    },
}
RESPONSE = {
    "model": "gpt-5",
    "created_at": NOON.timestamp(),
    "usage": {
        "input_tokens": 2000,
        "input_tokens_details": {"cached_tokens": 1024},
        "output_tokens": 100,
        "output_tokens_details": {"reasoning_tokens": 64},
    },
}
MESSAGE = {
    "model": "claude-sonnet-4-5-20250929",
    "timestamp": "2026-03-02T01:00:00+13:00",
    "usage": {
        "input_tokens": 676,
        "cache_read_input_tokens": 1024,
        "cache_creation_input_tokens": 300,
        "cache_creation": {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 100},
        "output_tokens": 100,
        "output_tokens_details": {"thinking_tokens": 64},
    },
}


@pytest.mark.parametrize(
    ("record", "provider", "flavor"),
    [
        (CHAT, "openai", "chat"),
        (RESPONSE, "openai", "responses"),
        (MESSAGE, "anthropic", "default"),
    ],
)
def test_each_apis_counts_mean_what_its_bill_says(record, provider, flavor):
    [total] = total_usage([record, record]).totals
    usage = extract_usage(record, provider_id=provider, api_flavor=flavor)
    bill = usage.calc_price(genai_request_timestamp=NOON)
    assert (total.day, total.requests, total.input_tokens) == (date(2026, 3, 1), 2, 4000)
    assert (total.cached_tokens, total.output_tokens, total.reasoning_tokens) == (2048, 200, 128)
    assert total.cost == pytest.approx(2 * float(bill.total_price))


def test_totals_are_by_model_and_day():
    later, undated = (
        CHAT | {"created": CHAT["created"] * 1000 + 86_400_000},
        CHAT | {"created": None},
    )
    report = total_usage([undated, later, MESSAGE, CHAT, {"error": {}}, CHAT, {"usage": None}])
    rows = [(t.model[:3], t.day and t.day.day, t.requests) for t in report.totals]
    assert rows == [("cla", 1, 1), ("gpt", 1, 2), ("gpt", 2, 1), ("gpt", None, 1)]
    assert report.total_cost == pytest.approx(sum(total.cost for total in report.totals))
    assert report.skipped == 2


@pytest.mark.parametrize("final", [{"output_tokens": 100}, MESSAGE["usage"]])
def test_a_stream_of_anthropics_is_one_request(final):
    whole = MESSAGE | {"usage": MESSAGE["usage"] | {"output_tokens_details": None}}
    start = whole | {"usage": whole["usage"] | {"output_tokens": 1}}
    delta = {"type": "message_delta", "usage": final | {"output_tokens_details": None}}
    stream = [{"type": "message_start", "message": start}, {"type": "ping"}, delta]
    assert total_usage(stream * 2).totals == total_usage([whole] * 2).totals
    with pytest.raises(toksmith.ArgumentError, match=r"record 2: .* no message_start"):
        total_usage([whole, delta])


def test_a_realtime_response_has_its_audio_and_cache_priced():
    details = {"audio_tokens": 400, "cached_tokens": 500}
    usage = {
        "input_tokens": 1000,
        "input_token_details": details | {"cached_tokens_details": {"audio_tokens": 100}},
        "output_tokens": 100,
        "output_token_details": {"audio_tokens": 80},
    }
    record = {"model": "gpt-realtime", "response": {"usage": usage}}
    bill = extract_usage(record, provider_id="openai", api_flavor="realtime").calc_price()
    [total] = total_usage([record]).totals
    assert (total.cached_tokens, total.cost) == (500, pytest.approx(float(bill.total_price)))


def reply(model, usage, key="usage"):
    return {"model": model, key: usage}


def medium(modality, count):
    return {"modality": modality, "tokenCount": count}


GROK = {
    "prompt_tokens": 100,
    "completion_tokens": 100,
    "completion_tokens_details": {"reasoning_tokens": 900},
    "total_tokens": 1100,
}
GEMINI = {
    "promptTokenCount": 1000,
    "promptTokensDetails": [medium("TEXT", 400), medium("AUDIO", 600)],
    "candidatesTokenCount": 50,
    "thoughtsTokenCount": 700,
    "totalTokenCount": 1750,
}
BEDROCK = {"inputTokens": 90, "outputTokens": 7, "cacheReadInputTokens": 3000}
IMAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"text_tokens": 100, "image_tokens": 900},
    "output_tokens": 50,
}
AUDIO = {
    "prompt_tokens": 900,
    "prompt_tokens_details": {"audio_tokens": 800},
    "completion_tokens": 90,
    "completion_tokens_details": {"audio_tokens": 70},
}
SONAR = {"prompt_tokens": 9, "completion_tokens": 90, "citation_tokens": 8, "num_search_queries": 3}
COHERE = {"billed_units": {"input_tokens": 5, "output_tokens": 9}, "tokens": {"input_tokens": 99}}


@pytest.mark.parametrize(
    ("response", "provider", "flavor"),
    [
        (reply("grok-4", GROK), "x-ai", "chat"),
        (reply("gpt-image-1", IMAGE), "openai", "images"),
        (reply("gpt-audio", AUDIO), "openai", "chat"),
        (reply("whisper-1", {"type": "duration", "seconds": 7.5}), "openai", "live"),
        ({"modelVersion": "gemini-2.5-flash", "usageMetadata": GEMINI}, "google", "default"),
        (reply("us.amazon.nova-pro-v1:0", BEDROCK), "aws", "default"),
        (reply("us.anthropic.claude-sonnet-4-5-20250929-v1:0", BEDROCK), "aws", "default"),
        (reply("command-r-plus", COHERE), "cohere", "default"),
        (reply("mistral-ocr-latest", {"pages_processed": 9}, "usage_info"), "mistral", "ocr"),
    ],
)
def test_each_provider_is_read_as_genai_prices_reads_it(response, provider, flavor):
    bill = extract_usage(response, provider_id=provider, api_flavor=flavor).calc_price()
    report = total_usage([response])
    assert report.total_cost == pytest.approx(float(bill.total_price))
    assert report.total_cost > 0
    assert (report.skipped, report.caveats) == (0, [])


def test_a_named_seller_reads_its_own_fields():
    response = reply("sonar-deep-research", SONAR)
    bill = extract_usage(response, provider_id="perplexity").calc_price()
    report = total_usage([response], find_model=partial(Model, provider="perplexity"))
    assert report.total_cost == pytest.approx(float(bill.total_price))


def test_fast_speed_has_its_own_rate():
    usage = {"input_tokens": 1000, "output_tokens": 100}
    fast, standard = (
        total_usage([reply("claude-opus-4-8", usage | {"speed": speed})])
        for speed in ("fast", "standard")
    )
    assert fast.total_cost == pytest.approx(2 * standard.total_cost)
    assert fast.caveats == standard.caveats == []


def test_a_gateways_sums_are_not_added_again():
    summed = GROK | {"completion_tokens": 1000}
    assert total_usage([reply("x-ai/grok-4", summed)]).totals[0].output_tokens == 1000
    assert total_usage([reply("x-ai/grok-4", GROK)]).totals[0].output_tokens == 1000
    mixed = MESSAGE["usage"] | {"prompt_tokens": 2000, "completion_tokens": 100}
    assert total_usage([MESSAGE | {"usage": mixed}]) == total_usage([MESSAGE])


def test_geminis_python_client_spells_the_same_record():
    usage = {
        "prompt_token_count": 1000,
        "prompt_tokens_details": [{"modality": "AUDIO", "token_count": 600}],
        "cached_content_token_count": 300,
        "cache_tokens_details": [{"modality": "TEXT", "token_count": 300}],
        "thoughts_token_count": None,
    }
    [total] = total_usage([{"model_version": "gemini-2.5-flash", "usage_metadata": usage}]).totals
    counts = {"cache_read_tokens": 300, "input_audio_tokens": 600, "cache_audio_read_tokens": 0}
    bill = calc_price(Usage(input_tokens=1000, **counts), "gemini-2.5-flash")
    assert total.cost == pytest.approx(float(bill.total_price))


@pytest.mark.parametrize(
    ("usage", "caveat"),
    [
        ({"total_tokens": 9000}, "in a reported total"),
        ({"prompt_cache_hit_tokens": 5}, "doesn't read prompt_cache_hit_tokens"),
        ({"service_tier": "scale"}, "no rate for gpt-4 with service_tier=scale"),
        ({"server_tool_use": {"web_search_requests": 2}}, "no price for web_searches"),
        ({"iterations": [{"type": "compaction", "input_tokens": 5}]}, "usage.iterations"),
    ],
)
def test_a_total_says_what_it_leaves_out(usage, caveat):
    [found] = total_usage([reply("gpt-4", {"input_tokens": 9} | usage)] * 2).caveats
    assert caveat in found
    assert found.endswith("(2 requests)")


def test_a_built_in_tools_fee_is_said_to_be_missing():
    [caveat] = total_usage([RESPONSE | {"output": [{"type": "web_search_call"}]}]).caveats
    assert "built-in tools" in caveat


def test_what_a_model_wrote_is_not_taken_for_usage():
    call = {"type": "tool_use", "input": {"usage": {"input_tokens": 5}}}
    assert total_usage([{"type": "content_block_stop", "content_block": call}]).skipped == 1


def test_the_counts_in_an_error_are_not_usage():
    assert total_usage([{"error": {"type": "too_long", "input_tokens": 9000}}]).skipped == 1


def test_each_response_in_an_object_counts_and_a_copy_does_not():
    a, b = CHAT | {"id": "a"}, CHAT | {"id": "b"}
    assert total_usage([{"draft": a, "final": b, "raw": b}]) == total_usage([a, b])
    later = CHAT | {"created": CHAT["created"] + 1}
    assert total_usage([{"1": CHAT, "2": later, "raw": CHAT}]) == total_usage([CHAT, later])
    summary = {"usage": {"input_tokens": 2000, "output_tokens": 100}}
    assert total_usage([{"response": a, "metrics": summary}]) == total_usage([a])


def test_rows_of_bare_counts_at_two_times_are_two_requests():
    rows = [{"id": "job", "model": "gpt-4o", "prompt_tokens": 9, "time": t} for t in (1, 2)]
    assert total_usage(rows).totals[0].requests == 2


def test_a_date_without_its_dashes_is_not_taken_for_seconds():
    assert total_usage([CHAT | {"created": 20260301}]).totals[0].day == NOON.date()


def test_a_timestamp_may_be_text_and_beats_a_duration():
    record = {"timestamp": str(CHAT["created"]), "response": CHAT | {"created": None, "time": 1.5}}
    assert total_usage([record]).totals[0].day == NOON.date()


def test_output_without_input_is_not_skipped():
    with pytest.raises(toksmith.ArgumentError, match="record 1: it counts the output"):
        total_usage([CHAT | {"usage": {"prompt_tokens": None, "completion_tokens": 5}}])


def test_wrapped_and_bare_records_count_alike():
    bare = MESSAGE["usage"] | {"timestamp": MESSAGE["timestamp"]}
    for logged in {"message": MESSAGE}, {"response": {"body": MESSAGE}}, {"a": [MESSAGE]}, bare:
        assert total_usage([logged], default_model=MESSAGE["model"]) == total_usage([MESSAGE])


def test_a_batchs_result_has_the_batch_price():
    message = MESSAGE | {"timestamp": "2026-12-01"}
    batched = {"custom_id": "a", "result": {"type": "succeeded", "message": message}}
    assert total_usage([batched]).total_cost == pytest.approx(total_usage([message]).total_cost / 2)


def test_a_model_without_a_price_is_counted_and_named():
    report = total_usage([CHAT, CHAT | {"model": "ours"}])
    assert (report.unpriced, report.total_cost) == (["ours"], report.totals[0].cost)
    assert (report.totals[1].input_tokens, report.totals[1].cost) == (2000, None)


def test_only_a_request_far_above_its_models_usual_is_an_outlier():
    def request(tokens, model="gpt-4o"):
        return {"model": model, "usage": {"prompt_tokens": tokens}}

    records = [*map(request, [90, 95, 5000, 100, 300]), *[request(5000, "gpt-4")] * 5]
    [outlier] = total_usage(records).outliers
    assert (outlier.index, outlier.input_tokens, round(outlier.times_median)) == (2, 5000, 50)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (7, "must be an object"),
        (MESSAGE | {"type": "result", "total_cost_usd": 1}, "sum of a whole session"),
        ({"total": {"input_tokens": 9}, "last": {"input_tokens": 5}}, "several sets of counts"),
        ("Traceback", "neither JSON nor"),
        ({"model": "llama3", "prompt_eval_count": 9, "eval_count": 5}, "can't read usage"),
        (CHAT | {"usage": {"tokens_in": 9}}, "can't read usage with the keys tokens_in"),
        (MESSAGE | {"usage": {"input_tokens": 9, "cache_read_input_tokens": "5"}}, "not a count"),
        ({"usage": {"input_tokens": 1}}, "names no model"),
        (CHAT | {"usage": {"prompt_tokens": -1}}, "prompt_tokens is -1"),
        (CHAT | {"usage": CHAT["usage"] | {"prompt_tokens": 1}}, "more tokens are cached"),
        (CHAT | {"created": "03/01/2026"}, "the time '03/01/2026'"),
    ],
)
def test_a_bad_record_is_refused_by_its_number(record, message):
    with pytest.raises(toksmith.ArgumentError, match=f"record 2: .*{message}"):
        total_usage([CHAT, record])
