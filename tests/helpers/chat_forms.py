"""One conversation, with its own word in every field, as each client and data set writes it."""

import copy
import json
from dataclasses import dataclass, field

import toksmith

SCHEMA = {
    "type": "object",
    "properties": {"wport": {"type": "string", "description": "wharbour"}},
    "required": ["wport"],
}


@dataclass
class Sample:
    """A question, perhaps a reply that calls tools with their results, an answer, and one more."""

    system: str = ""
    calls: int = 0
    beside: str = ""
    """What the reply says beside its calls."""
    reasoning: str = ""
    """That of the last reply."""
    is_prompt: bool = False
    names: list = field(init=False)

    def __post_init__(self):
        self.names = ["wtide", "wmoon", "wwind"][: self.calls]

    def words(self):
        words = [self.system, self.beside, self.reasoning, "wquestion", "wanswer", "wagain"]
        words += [] if self.is_prompt else ["wlast"]
        words += ["wport", "wharbour"] if self.calls else []
        words += [name + end for name in self.names for end in ("", "about", "value", "result")]
        return list(filter(None, words))

    def functions(self, schema="parameters"):
        return [{"name": n, "description": f"{n}about", schema: SCHEMA} for n in self.names]

    def each_call(self):
        """The id, the name, the arguments and the result."""
        return [(f"{n}0000", n, {"wport": f"{n}value"}, f"{n}result") for n in self.names]

    def talk(self, say, calling, last):
        """`say` writes a message. `calling` is the calls with their results, and `last` the end."""
        middle = [say("assistant", "wanswer"), say("user", "wagain")]
        ending = [] if self.is_prompt else last
        return [say("user", "wquestion"), *(calling if self.calls else []), *middle, *ending]


def completions(sample, as_sent=False, system="system", reasoning="reasoning_content"):
    """As templates expect it, or with the strings of JSON, the parts and the nulls of a client."""

    def say(role, text, **fields):
        if not as_sent:
            return {"role": role, "content": text, **fields}
        content = [{"type": "text", "text": text}] if text else None
        return {"role": role, "content": content, "tool_calls": [], "refusal": None, **fields}

    calls, results = [], []
    for id, name, arguments, result in sample.each_call():
        given = json.dumps(arguments, separators=(",", ":")) if as_sent else arguments
        calls.append({"id": id, "type": "function", "function": {"name": name, "arguments": given}})
        results.append(say("tool", result, tool_call_id=id, **({} if as_sent else {"name": name})))
    calling = [say("assistant", sample.beside, tool_calls=calls), *results]
    last = say("assistant", "wlast", **({reasoning: sample.reasoning} if sample.reasoning else {}))
    opening = [say(system, sample.system)] if sample.system else []
    tools = [{"type": "function", "function": function} for function in sample.functions()]
    return {"messages": opening + sample.talk(say, calling, [last]), "tools": tools}


def as_sent(sample):
    return completions(sample, as_sent=True, reasoning="reasoning")


def in_capitals(sample):
    record = completions(sample, reasoning="thinking")
    return record | {"messages": [m | {"role": m["role"].title()} for m in record["messages"]]}


def responses(sample):
    def say(role, text):
        kind = "output_text" if role == "assistant" else "input_text"
        return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}

    calling = [say("assistant", sample.beside)] if sample.beside else []
    for id, name, arguments, _ in sample.each_call():
        call = {"call_id": id, "name": name, "arguments": json.dumps(arguments)}
        calling.append({"type": "function_call", "id": f"fc_{id}", "status": "completed", **call})
    for id, _, _, result in sample.each_call():
        calling.append({"type": "function_call_output", "call_id": id, "output": result})
    summary = [{"type": "summary_text", "text": sample.reasoning}]
    last = [{"type": "reasoning", "id": "rs_1", "summary": summary}] if sample.reasoning else []
    return {
        "instructions": sample.system or None,
        "input": sample.talk(say, calling, [*last, say("assistant", "wlast")]),
        "tools": [{"type": "function", "strict": False, **f} for f in sample.functions()],
    }


def anthropic(sample):
    def text(text):
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}] * bool(text)

    def say(role, said, before=(), after=()):
        return {"role": role, "content": [*before, *text(said), *after]}

    uses, results = [], []
    for id, name, arguments, result in sample.each_call():
        uses.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
        results.append({"type": "tool_result", "tool_use_id": id, "content": text(result)})
    calling = [say("assistant", sample.beside, after=uses), say("user", "", results[::-1])]
    thinking = [{"type": "thinking", "thinking": sample.reasoning, "signature": "c2ln"}]
    last = say("assistant", "wlast", thinking if sample.reasoning else [])
    return {
        "system": text(sample.system),
        "messages": sample.talk(say, calling, [last]),
        "tools": sample.functions("input_schema"),
    }


def old_fields(sample):
    """A reply has at most one call here, and a call has no id."""
    if sample.calls > 1:
        return None
    messages = completions(sample)["messages"]
    for message in messages:
        for call in message.pop("tool_calls", []):
            arguments = json.dumps(call["function"]["arguments"])
            message["function_call"] = call["function"] | {"arguments": arguments}
        if message.pop("tool_call_id", None):
            message["role"] = "function"
    return {"messages": messages, "functions": sample.functions()}


def sharegpt(sample):
    """A call has no id here."""

    def say(role, text):
        return {"from": {"user": "human", "assistant": "gpt"}.get(role, role), "value": text}

    if sample.reasoning:
        return None
    calls = [{"name": name, "arguments": arguments} for _, name, arguments, _ in sample.each_call()]
    calling = [say("assistant", sample.beside)] if sample.beside else []
    calling.append(say("function_call", json.dumps(calls[0] if len(calls) == 1 else calls)))
    calling += [say("observation", result) for *_, result in sample.each_call()]
    return {
        "system": sample.system,
        "conversations": sample.talk(say, calling, [say("assistant", "wlast")]),
        "tools": json.dumps(sample.functions()),
    }


def alpaca(sample):
    if sample.calls or sample.reasoning or sample.is_prompt:
        return None
    record = {"instruction": "wagain", "input": "", "output": "wlast", "system": sample.system}
    return record | {"history": [["wquestion", "wanswer"]]}


def prompt_and_completion(sample):
    record = completions(sample)
    *prompt, last = record.pop("messages")
    return None if sample.is_prompt else record | {"prompt": prompt, "completion": [last]}


def without_ids(sample):
    record = completions(sample)
    for message in record["messages"]:
        message.pop("tool_call_id", None)
        for call in message.get("tool_calls", []):
            del call["id"]
    return record


FORMS = [completions, as_sent, in_capitals, responses, anthropic, alpaca, prompt_and_completion]
FORMS_WITHOUT_IDS = [without_ids, old_fields, sharegpt]
SAMPLES = {
    "plain": Sample(),
    "a system prompt": Sample("wsystem"),
    "reasoning": Sample(reasoning="wthought"),
    "a call": Sample("wsystem", 1),
    "three calls": Sample("wsystem", 3),
    "text beside a call": Sample("wsystem", 1, "wbeside"),
    "text beside calls, in a prompt": Sample("wsystem", 2, "wbeside", is_prompt=True),
}


def text_or_error(encode, sample):
    """The one text that all forms of a sample give, with every word in it, or None if all fail.

    A form without calls' ids is held to the others without them, since a template may write ids.
    """
    outcomes = []
    for forms in FORMS, FORMS_WITHOUT_IDS:
        texts = {}
        for form in forms:
            if (record := form(sample)) is not None:
                given = copy.deepcopy(record)
                try:
                    texts[form.__name__] = encode(
                        record, add_generation_prompt=sample.is_prompt
                    ).text
                except toksmith.TemplateError:
                    texts[form.__name__] = None
                assert record == given
        first = next(iter(texts.values()))
        assert texts == dict.fromkeys(texts, first)
        assert first is None or [word for word in sample.words() if word not in first] == []
        outcomes.append(first)
    assert (outcomes[0] is None) == (outcomes[1] is None)
    return outcomes[0]
