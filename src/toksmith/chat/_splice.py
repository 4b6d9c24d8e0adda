"""Putting the last message's text into a rendering by hand, so that the template can't change it.

Templates trim a prefill, and many cut the reasoning out of every reply. So the template is given a
stand-in, whose place the text then takes.
"""

from typing import Any, NamedTuple

from msgspec.structs import replace

from toksmith._engine.templates.tracing import Source
from toksmith.chat import _reasoning
from toksmith.chat._dialogue import Json, Message, Text
from toksmith.chat._form import INLINE, Form
from toksmith.chat._messages import REASONING
from toksmith.chat._rendering import Rendering
from toksmith.errors import ArgumentError, TemplateError

_GOES_ON = "CONTINUE_FINAL_MESSAGE_TAG "
"""Shows where a continued message ends. Some templates know transformers' spelling of it."""
_TAG = _GOES_ON.strip()


class Splice(NamedTuple):
    stand_in: Message
    text: str
    is_open: bool


def for_prefill(last: Message, field: str, form: Form, has_field: bool) -> Splice:
    """`has_field` is whether the template has a field for reasoning, even if it is switched off."""
    goes_inline = bool(form.think_tags) and (form.reasoning == INLINE or not has_field)
    if field in REASONING:
        if last.text or last.calls:
            raise ArgumentError(
                f"the last message goes on after its {field!r}, so that can't be continued. "
                "Take out the rest, or continue its content."
            )
        if goes_inline and form.think_tags:
            return _in_content(last, f"{form.think_tags[0]}\n{last.reasoning}", True)
        return Splice(replace(last, reasoning=_GOES_ON), last.reasoning, True)
    if field != "content" and isinstance(text := last.extra.get(field), str):
        return Splice(replace(last, extra=last.extra | {field: _GOES_ON}), text, True)
    if field != "content" or not (last.parts or last.reasoning):
        raise ArgumentError(f"the last message has no text in {field!r} to continue.")
    if last.calls:
        raise TemplateError(
            f"continuing the text of {last.place} would leave out its call of "
            f"{last.calls[0].name!r}. Take out the call, or don't continue the message."
        )
    if last.reasoning and _reasoning.first_tag(last.text):
        raise ArgumentError(
            f"{last.place} has reasoning both in a field and between tags. Give it only once."
        )
    if last.reasoning and goes_inline:
        return _in_content(last, form.with_inline_reasoning(last).text, True)
    return Splice(replace(last, parts=(Text(_GOES_ON),)), last.text, True)


def for_reply(last: Message, form: Form, has_field: bool) -> Splice | None:
    """The splice that keeps a learned reply's reasoning, if the template would cut it."""
    if not (form.think_tags and last.is_learned) or last.calls:
        return None
    if last.reasoning and not has_field:
        return _in_content(last, form.with_inline_reasoning(last).text, False)
    is_cut = form.cuts_inline_reasoning and not last.reasoning
    return (
        _in_content(last, last.text, False)
        if is_cut and _reasoning.has_reasoning(last.text)
        else None
    )


def _in_content(last: Message, text: str, is_open: bool) -> Splice:
    parts = (Text(_GOES_ON if is_open else _TAG),)
    return Splice(replace(last, parts=parts, reasoning=""), text, is_open)


def put_in(rendering: Rendering, splice: Splice, sources: list[Source]) -> list[Source]:
    """Replace the stand-in by the text. Returns those sources that an open message cuts off."""
    markers = rendering.renderer.template.markers
    before, _, after = _around_tag(rendering.sealed, "text")
    text, old_end = splice.text, len(before) + len(_TAG)
    if splice.stand_in.role == "assistant":
        if tag := _reasoning.first_tag(text):  # then the template's empty block would be a second
            before = before[: _reasoning.last_tags(markers.unseal(before).text)]
            if not _reasoning.OPENER.fullmatch(tag[0]):
                before += _opener(rendering)
        text = markers.seal_reply(text)
    new_end = len(before) + len(text)

    def moved(place: int) -> int:
        return min(place, len(before)) if place < old_end else place - old_end + new_end

    run = rendering.run
    run.turns = [(moved(place), item) for place, item in run.turns]
    run.results = [(moved(place), item) for place, item in run.results]
    run.generation = list(map(moved, run.generation))
    rendering.sealed, rendering.spliced_at = before + text + after, len(before)
    rendering.end = new_end if splice.is_open else None
    rendering.messages[-1]["content"] = text
    cut_off = after if splice.is_open else ""
    return [s for s in sources if s.text in cut_off and s.text not in before + text]


def _opener(rendering: Rendering) -> str:
    """The tag with which the generation prompt opens reasoning, if it does."""
    prompt = rendering.renderer.render(rendering.messages[:-1], prompts=True).sealed
    plain = rendering.renderer.template.markers.unseal(prompt).text
    start = _reasoning.last_tags(plain)
    if not _reasoning.OPENER.match(plain, start):
        return ""
    closer = _reasoning.CLOSER.search(plain, start)
    return prompt[start : closer.start() if closer else None]


def _around_tag(sealed: str, field: str) -> tuple[str, str, str]:
    if _TAG not in sealed:
        raise TemplateError(
            f"the chat template leaves out the last message's {field}, so it can't be continued."
        )
    return sealed.rpartition(_TAG)


def tagged(message: Json, field: str) -> Json:
    """A message as transformers marks it, to find where the template ends the text of a field."""
    value = message.get(field)
    if isinstance(value, str):
        names = REASONING if field in REASONING else [field]
        return message | {name: value + _GOES_ON for name in names if message.get(name) == value}
    parts: list[Any] = list(value) if isinstance(value, list | tuple) else []
    for i, part in reversed(list(enumerate(parts))):
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            parts[i] = part | {"text": part["text"] + _GOES_ON}
            return message | {field: parts}
    raise ArgumentError(f"the last message has no text in {field!r} to continue.")


def tagged_end(sealed: str, field: str) -> int:
    """Where transformers cuts the rendering of a `tagged` message."""
    before, _, after = _around_tag(sealed, repr(field))
    return len(before if after.startswith(" ") else before.rstrip())
