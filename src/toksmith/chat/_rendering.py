"""One run of a template, and the means to run it again on other messages."""

from datetime import datetime

from msgspec import Struct

from toksmith._engine import Run, Source, Template
from toksmith.chat._dialogue import Json, Message


class Renderer(Struct, frozen=True):
    """A template with all that it is to see but the messages."""

    template: Template
    variables: Json
    size: int
    now: datetime

    def render(self, messages: list[Json], prompts: bool = False) -> "Rendering":
        variables = self.variables | {"add_generation_prompt": prompts}
        sealed, run = self.template.render(messages, variables, self.size, self.now)
        return Rendering(self, messages, prompts, sealed, run)


class Rendering(Struct):
    """What a template wrote for some messages."""

    renderer: Renderer
    messages: list[Json]
    prompts: bool
    sealed: str
    run: Run
    origins: list[Message] = []
    """What each of `messages` was written from."""
    thoughts: list[Source] = []
    """The reasoning that the template was free to leave out."""
    spliced_at: int | None = None
    """Where the last message's text begins, if it was put there after the template had run."""
    end: int | None = None
    """Where the text is cut, if the last message is left open."""
