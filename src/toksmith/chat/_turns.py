"""Where each message lies in a rendered chat, and which part of it the assistant wrote.

A message's *turn* is what the template writes while its loop is at that message. A *reply* is an
assistant's turn less its header, which is learnt from the generation prompt.
"""

from bisect import bisect_right
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from toksmith._engine.templates.markers import SEAL
from toksmith.chat._ids import Span
from toksmith.chat._messages import ASSISTANTS, REASONING, Message, for_template, text_of
from toksmith.chat._request import Rendering, Request
from toksmith.errors import TemplateError

_PROBE = "ZqProbeReplyqZ"


def turns(request: Request, rendering: Rendering) -> dict[int, Span]:
    """The turn of each message that has one, by its index."""
    messages, text = rendering.messages, rendering.sealed
    indexes = {id(message): i for i, message in enumerate(messages)}
    found: dict[int, Span] = {}
    ranks: dict[int, tuple[bool, int]] = {}  # several loops may write at one message
    for (start, item), (end, _) in pairwise(rendering.run.turns):
        if (i := indexes.get(id(item))) is not None and (turn := text[start:end].strip()):
            rank = text_of(messages[i].get("content")).strip() in turn, len(turn)
            if rank >= ranks.get(i, rank):
                found[i], ranks[i] = (start, end), rank

    # A template may loop by index, or in a macro, or keep the last reply for after its loop.
    lost = {i for i, m in enumerate(messages) if not found or m["role"] in ASSISTANTS} - set(found)
    ending = _ending(request, messages) if lost else ""

    @cache
    def end_of(count: int) -> int | None:
        """Where the text of the first messages alone ends, if the whole begins with it."""
        with suppress(TemplateError):
            alone = request.render(messages[:count]).sealed.removesuffix(ending) if count else ""
            return len(alone) if text.startswith(alone) else None
        return None

    for i in lost:
        if (first := end_of(i)) is not None and first < (last := end_of(i + 1) or 0):
            found[i] = first, last
    return found


def _ending(request: Request, messages: list[Message]) -> str:
    """What a template writes after the last message, whichever that is, such as an EOS."""
    at = next((i for i, m in enumerate(messages) if m["role"] in ASSISTANTS), len(messages))
    question, reply = _plain_turn(request)
    chats = [[*messages[:at], *more] for more in ([], [reply], [reply, question])]
    try:
        asked, answered, followed = (request.render(chat).sealed for chat in chats)
    except TemplateError:
        return ""
    start = _shared(answered, followed)
    markers = request.template.markers.unseal(answered).markers.items()
    ending = answered[min([start, *(i for i, marker in markers if i + len(marker) > start)]) :]
    is_bracket = not any(map(str.isalnum, ending))  # it closes what holds the messages as data
    return ending if asked.endswith(ending) and not is_bracket else ""


def _plain_turn(request: Request) -> list[Message]:
    return [
        for_template({"role": role, "content": content}, request.template.markers)
        for role, content in [("user", "."), ("assistant", _PROBE)]
    ]


def places(request: Request, rendering: Rendering) -> list[tuple[int, Span]]:
    """Messages' indexes with their spans. Where spans overlap, the later one holds.

    A message without a turn, as a system message often is, has the span of its content.
    """
    found, text = turns(request, rendering), rendering.sealed
    spans, before = list(found.items()), 0
    for i, message in enumerate(rendering.messages):
        if i in found:
            before = found[i][0]
        elif content := text_of(message.get("content")).strip():
            start = text.find(content, before)
            spans += [(i, (start, start + len(content)))] * (start >= 0)
    return spans


def replies(request: Request, rendering: Rendering) -> list[Span]:
    """What the assistant wrote, with the tokens that end its turns."""
    edges = rendering.run.generation
    if marked := [(start, end) for start, end in list(pairwise(edges))[::2] if start < end]:
        return marked
    indexes = [i for i, message in enumerate(rendering.messages) if message["role"] in ASSISTANTS]
    if not indexes:
        return []
    found = turns(request, rendering)
    if lost := [i for i in indexes if i not in found]:
        raise _not_found(f"messages[{lost[0]}] has no place of its own in the text")
    frame = _frame(request, rendering.messages[: indexes[0]])

    has_turn = {id(m) for i, m in enumerate(rendering.messages) if i in found and i not in indexes}
    results = [place for place, item in rendering.run.results if id(item) not in has_turn]
    spans = []
    for i in indexes:
        start, end = found[i]
        if request.prompts and i == len(rendering.messages) - 1:  # the loop may write the prompt
            end = start + len(rendering.sealed[start:end].removesuffix(frame.prompt))
        after = bisect_right(results, start)
        own_end = min([end, *results[after : after + 1]])
        own = _reply(request, rendering, rendering.messages[i], frame, start, own_end, end)
        if text_of(rendering.messages[i].get("content")).strip() and all(a >= b for a, b in own):
            raise _not_found(f"the turn of messages[{i}] doesn't hold its reply")
        spans += own
    return spans


class _Frame(NamedTuple):
    """What a template puts around a plain reply."""

    prompt: str
    header: str
    footer: str
    has_end: bool
    """If not, the model is stopped by the marker that opens the next turn."""


def _frame(request: Request, opening: list[Message]) -> _Frame:
    question, reply = _plain_turn(request)
    if not opening or opening[-1]["role"] != "user":
        opening = [*opening, question]
    try:
        prompted = request.render(opening, prompts=True).sealed
        answered = request.render([*opening, reply])
        followed = request.render([*opening, reply, dict(question)])
    except TemplateError as error:
        raise _not_found(f"a plain reply can't be rendered ({error})") from None
    start, end = turns(request, answered).get(len(opening), (0, 0))
    header, probe, footer = answered.sealed[start:end].partition(_PROBE)
    if not probe:
        raise _not_found("the template doesn't write a reply as it is given")

    prompt = prompted[start:] if prompted[:start] == answered.sealed[:start] else ""
    prompted_size = max(n for n in range(len(header) + 1) if prompted.endswith(header[:n]))
    if (in_prompt := header[: max(prompted_size, _shared(header, prompt))]).strip():
        header = in_prompt  # the rest, such as an empty <think>, is for the model to write
    start, end = turns(request, followed).get(len(opening), (0, 0))
    has_end = not followed.sealed[start:end].rstrip().endswith(_PROBE)
    return _Frame(prompt, header, footer, has_end)


def _reply(
    request: Request,
    rendering: Rendering,
    message: Message,
    frame: _Frame,
    start: int,
    own_end: int,
    end: int,
) -> list[Span]:
    """From `own_end` on, the turn holds tools' results, and perhaps the content after them."""
    text, content = rendering.sealed, text_of(message.get("content")).strip()
    turn = text[start:end]
    at = turn.removesuffix(frame.footer).rfind(content) if content else -1
    is_plain = not any(message.get(key) for key in ("tool_calls", *REASONING))
    if at >= 0 and is_plain and not turn.startswith(frame.header):
        first = start + at
    else:
        first = start + _shared(turn, frame.header)

    eos = request.template.tokens.get("eos_token")
    after_eos = frame.footer.partition(eos)[2] if eos else ""
    last = start + len(turn.removesuffix(after_eos).rstrip())
    if not frame.has_end:
        last = _through_marker(text, last, len(text) - len(text[last:].lstrip()))
    if own_end == end:
        return [(first, last)]
    calls = (first, _through_marker(text, own_end, own_end))
    return [calls, (start + at, last)] if start + at > own_end else [calls]


def _shared(text: str, other: str) -> int:
    """The length of the start that two texts have in common."""
    differing = (i for i, (a, b) in enumerate(zip(text, other, strict=False)) if a != b)
    return next(differing, min(len(text), len(other)))


def _through_marker(text: str, end: int, place: int) -> int:
    """A span that reaches into a marker takes its token."""
    return place + 1 if SEAL.match(text, place) else end


def _not_found(reason: str) -> TemplateError:
    return TemplateError(
        f"the assistant mask can't be found: {reason}. Put {{% generation %}} and "
        "{% endgeneration %} around the assistant's text in the template."
    )
