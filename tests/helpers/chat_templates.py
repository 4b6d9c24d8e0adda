"""Small templates, each with a habit that real ones have."""

PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
TOOLS = "{% for tool in tools or [] %}{{ tool | tojson }}{% endfor %}"
CALL = "<tool_call>{{ c.function.name }}{{ c.function.arguments | tojson }}</tool_call>"


def template(
    body="{{ m.content }}",
    call=CALL,
    calls="m.tool_calls",
    tools=TOOLS,
    messages="messages",
    prompt=PROMPT,
):
    """ChatML with tools, in which any piece can be replaced."""
    each_call = f"{{% for c in {calls} %}}{call}{{% endfor %}}"
    turn = f"<|im_start|>{{{{ m.role }}}}\n{body}{each_call}<|im_end|>\n"
    return f"{tools}{{% for m in {messages} %}}{turn}{{% endfor %}}{prompt}"


AGENT = template()
WITHOUT_TOOLS = template(calls="[]", tools="")
KNOWS_THREE_ROLES = template(
    messages="messages if m.role in ['system', 'user', 'assistant', 'tool']"
)
ONE_CALL = template(
    body="{{ ns.last ~ ' says ' if m.role == 'tool' }}{{ m.content }}",
    call=CALL + "{% set ns.last = c.function.name %}",
    calls="(m.tool_calls or [])[:1]",
    tools="{% set ns = namespace(last='') %}" + TOOLS,
)
SILENT_CALLS = template(body="{{ m.content if not m.tool_calls }}")
OPENS_THINKING = "{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n{% endif %}"
CUTS_REASONING = template(
    body="{{ m.content.split('</think>')[-1] | trim }}", prompt=OPENS_THINKING
)


def keeps_last_reasoning(field="reasoning_content", prompt=PROMPT):
    """The last reply has a block of reasoning, if only an empty one. Earlier ones have none."""
    is_last = "m.role == 'assistant' and loop.last"
    block = f"{{% if {is_last} %}}<think>\n{{{{ m.{field} }}}}\n</think>\n\n{{% endif %}}"
    return template(body=block + "{{ m.content | trim }}", prompt=prompt)


HABITS = {
    "arguments as an object": AGENT,
    "arguments as a string": template(call="{{ c.function.name + c.function.arguments }}"),
    "each argument by itself": template(
        call="{{ c.function.name }}{% for k, v in c.function.arguments.items() %}"
        "<arg_key>{{ k }}={{ v if v is string else v | tojson | safe }}{% endfor %}"
    ),
    "a call as JSON, cut open": template(call="{{ (c.function | tojson)[:-1] }}, ...}"),
    "content as a string": template(body="{{ '' + m.content }}"),
    "content as parts": template(body="{% for p in m.content %}{{ p.text }}{% endfor %}"),
    "null beside calls": template(calls="m.tool_calls if m.content is none"),
    "flat tools": template(
        tools="{% for t in tools or [] %}{{ t.name + t.description }}{{ t.parameters }}{% endfor %}"
    ),
    "tools that can't be none": template(tools=TOOLS.replace(" or []", "")),
    "tools as functions": template(tools="{{ functions }}"),
    "tools in the system message": template(body="{{ m.content }}{{ m.tools }}", tools=""),
    "ids of nine characters": template(
        call="{{ raise_exception('bad id') if c.id | length != 9 }}" + CALL
    ),
    "the name only in the id": template(call="{{ c.id }}{{ c.function.arguments | tojson }}"),
    "results by name": template(body="{{ m.name + ': ' if m.role == 'tool' }}{{ m.content }}"),
    "results as observations": template(messages="messages if m.role != 'tool'"),
    "one call at a time": ONE_CALL,
    "no text beside calls": SILENT_CALLS,
    "reasoning as thinking": keeps_last_reasoning("thinking"),
    "reasoning as a thought": keeps_last_reasoning("thought"),
    "reasoning in every reply": template(
        body="{{ '(' + m.reasoning_content + ')' if m.role == 'assistant' }}{{ m.content }}"
    ),
    "reasoning as a part": template(
        body="{% if m.content is string %}{{ m.content }}{% else %}"
        "{% for p in m.content %}{{ p.thinking or p.text }}{% endfor %}{% endif %}"
    ),
    "reasoning that it cuts": CUTS_REASONING,
    "all of it in a macro": f"{{% macro all() %}}{AGENT}{{% endmacro %}}{{{{ all() | trim }}}}",
}
