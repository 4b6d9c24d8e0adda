"""Messages to ids."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from operator import itemgetter

from toksmith._forks import cached_property
from toksmith._tokenizer import Tokenizer
from toksmith.chat import _losses, _turns
from toksmith.chat._dialogue import Dialogue, Message
from toksmith.chat._ids import Span
from toksmith.chat._request import Ending, Request


class Chat:
    """An encoded conversation. All but `ids` and `text` is worked out when it is first read."""

    def __init__(self, request: Request, messages: list[Message], indexes: Sequence[int]) -> None:
        self._request, self._indexes = request, indexes
        self._rendering = rendering = request.render(messages, indexes)
        markers = rendering.renderer.template.markers
        self._unsealed = markers.unseal(rendering.sealed[: rendering.end])
        self.text: str = self._unsealed.text
        """The template's rendering. Encoding it again would let the messages' markers through."""
        self.ids: list[int] = request.encoder.encode(self._unsealed)

    @cached_property
    def offsets(self) -> list[Span]:
        """Each token's start and end in `text`."""
        return self._request.encoder.tokenize(self._unsealed)[1]

    @cached_property
    def control_mask(self) -> list[int]:
        """1 for each control id, and 0 for the others."""
        return list(map(int, self._request.encoder.is_control(self.ids).tolist()))

    @cached_property
    def assistant_mask(self) -> list[int]:
        """1 for each token of the assistant's replies and of their ends, and 0 for the others.

        Raises `TemplateError` if a reply can't be found in the text.
        """
        mask = [0] * len(self.ids)
        for span in _turns.replies(self._rendering, self._request.prober):
            tokens = self._tokens_in(span)
            mask[tokens] = [1] * (tokens.stop - tokens.start)
        return mask

    @cached_property
    def message_indexes(self) -> list[int | None]:
        """The index of each token's message, or None for what the template adds to the chat."""
        indexes: list[int | None] = [None] * len(self.ids)
        for place, span in _turns.places(self._rendering, self._request.prober):
            tokens = self._tokens_in(span)
            index = self._index_of(self._rendering.origins[place])
            indexes[tokens] = [index] * (tokens.stop - tokens.start)
        return indexes

    @cached_property
    def message_tokens(self) -> list[int]:
        """How many tokens each message takes, with the markers around it."""
        counts = [0] * len(self._indexes)
        for index in self.message_indexes:
            if index is not None:
                counts[index] += 1
        return counts

    @cached_property
    def rewritten(self) -> list[int]:
        """The indexes of the replies to be learned whose reasoning the template leaves out."""
        rendering = self._rendering
        thoughts = [thought for thought in rendering.thoughts if thought.owner.is_learned]
        replies = [thought.owner for thought in _losses.left_out(rendering, thoughts)]
        replies += [m for m in rendering.origins if m.has_secret_reasoning and m.is_learned]
        return sorted({i for reply in replies if (i := self._index_of(reply)) is not None})

    def _index_of(self, message: Message) -> int | None:
        """Its place among the caller's messages that were encoded."""
        return None if message.index is None else bisect_left(self._indexes, message.index)

    def _tokens_in(self, span: Span) -> slice:
        """Those that overlap the span, but for a marker before it that swallowed its spaces."""
        start, end = span
        first = bisect_right(self.offsets, start, key=itemgetter(1))
        stop = bisect_left(self.offsets, end, key=itemgetter(0))
        if first < stop and self.offsets[first][0] < start and self.control_mask[first]:
            first += 1
        while first and self.offsets[first - 1][0] == start:  # a space, trimmed to no width
            first -= 1
        return slice(first, max(first, stop) if start < end else first)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Chat: {len(self._indexes):,} messages, {len(self):,} ids>"


def encode(
    tok: Tokenizer,
    messages: Iterable[object] | Dialogue,
    template: str | os.PathLike[str] | None = None,
    tools: Iterable[object] | None = None,
    add_generation_prompt: bool = False,
    *,
    documents: Iterable[object] | None = None,
    continue_final_message: bool | str = False,
    markers: Iterable[str] | None = None,
    lossy: bool = False,
    **variables: object,
) -> Chat:
    """Render a conversation with the model's chat template, and encode it.

    `messages` is a list of them, a request or a data set's record, as OpenAI, Anthropic, ShareGPT
    or Alpaca writes it. The template gets it in the form that it wants. If it still leaves
    something out, that is a `TemplateError`; `lossy=True` gives what transformers would write.

    Only the template can yield a control id: a marker's spelling in a message, a tool or a
    document is encoded as text. The control tokens are the special ones and `markers`, which by
    default are the other added tokens that the template writes.

    `template` is Jinja source, a Path, or the name of one of the tokenizer's templates.
    `continue_final_message` leaves the last message open, or the field of it that it names.
    Other keywords, such as `enable_thinking`, are the template's variables.
    """
    ending = Ending(add_generation_prompt, continue_final_message)
    request = Request(tok, messages, variables, template, tools, documents, ending, markers, lossy)
    return _whole(request)


def encode_dialogue(
    tok: Tokenizer,
    dialogue: Dialogue,
    variables: Mapping[str, object] | None = None,
    now: datetime | None = None,
    lossy: bool = False,
) -> Chat:
    """Encode a chat to be learned, on the date `now`. The caller must act on `Chat.rewritten`."""
    return _whole(
        Request(tok, dialogue, variables or {}, lossy=lossy, now=now, reports_rewrites=True)
    )


def _whole(request: Request) -> Chat:
    return Chat(request, request.dialogue.messages, range(len(request.dialogue.given)))
