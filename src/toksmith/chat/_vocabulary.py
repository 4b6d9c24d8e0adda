"""Whether a template was written for a vocabulary."""

import os
import re

from toksmith._core import Tokenizer
from toksmith._engine import SEAL, StoppedError
from toksmith.chat._request import Request
from toksmith.errors import TemplateError

_MARKER = re.compile(r"<[^<>\s|｜_:]*[|｜_:][^<>\s]*>|\[e~\[")
_CHAT = [
    {"role": "user", "content": "zqquestion"},
    {"role": "assistant", "content": "zqreply"},
    {"role": "user", "content": "zqagain"},
]


def foreign_markers(tok: Tokenizer, template: str | os.PathLike[str] | None = None) -> list[str]:
    """The template's markers that are no tokens here, if the one that ends a reply is among them.

    Some models are trained with markers that are plain text, as Zephyr is with `<|user|>`. Even
    those end a reply with a token, since otherwise nothing would stop them.
    """
    request = Request(tok, _CHAT, {}, template=template, lossy=True)
    try:
        rendering = request.render(request.dialogue.messages, range(len(_CHAT)))
    except StoppedError:
        raise
    except TemplateError:
        return []  # it needs more than a plain chat, such as a variable
    sealed = rendering.sealed
    text = rendering.renderer.template.markers.unseal(sealed).text
    foreign = [match for match in _MARKER.finditer(text) if tok.token_to_id(match[0]) is None]
    reply, question = text.find("zqreply"), text.find("zqagain")
    token = SEAL.search(sealed, reply, question)
    if any(reply < match.start() < (token.start() if token else question) for match in foreign):
        return list(dict.fromkeys(match[0] for match in foreign))
    return []
