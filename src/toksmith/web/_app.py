"""The playground's routes, and the guards around them."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from toksmith._core import Tokenizer
from toksmith._support import visible
from toksmith.errors import ToksmithError
from toksmith.web._questions import Question

LARGEST_REQUEST = 4_000_000

_UNREADABLE = msgspec.DecodeError, UnicodeDecodeError, RecursionError, ClientDisconnect

_HEADERS = {
    # Trusted Types with no policy: the browser refuses to read any string as HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(named: Mapping[str, Tokenizer]) -> Starlette:
    """Build the app. A request picks a tokenizer by its index, so none can load another."""
    tokenizers = list(named.values())

    async def describe(_request: Request) -> Response:
        return _json(
            {
                "tokenizers": list(map(visible, named)),
                "hasTemplate": [bool(tok.spec.config.chat_templates) for tok in tokenizers],
                "largestRequest": LARGEST_REQUEST,
            }
        )

    async def answer(request: Request) -> Response:
        # Another site's page can send JSON only after a preflight, which nothing here allows.
        if request.headers.get("content-type") != "application/json":
            return PlainTextResponse("The request must be application/json.", 415)
        try:
            question: Question = msgspec.json.decode(await request.body(), type=Question)
            if question.tokenizer >= len(tokenizers):
                return PlainTextResponse("That tokenizer is not served. Reload the page.", 404)
            return _json(await run_in_threadpool(question.answer, tokenizers[question.tokenizer]))
        except (ToksmithError, *_UNREADABLE) as error:
            return PlainTextResponse(visible(str(error)), 400)

    return Starlette(
        routes=[
            Route("/api", describe),
            Route("/api", answer, methods=["POST"], max_body_size=LARGEST_REQUEST),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[
            Middleware(BaseHTTPMiddleware, dispatch=_add_headers),
            # Another site can point a name of its own at the loopback address.
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
        ],
    )


def _json(content: object) -> Response:
    return Response(msgspec.json.encode(content), media_type="application/json")


async def _add_headers(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    response = await respond(request)
    response.headers.update(_HEADERS)
    if response.status_code == 200 and request.url.path.endswith(".js"):
        # Windows' registry often says text/plain, which browsers refuse to run.
        response.headers["Content-Type"] = "text/javascript; charset=utf-8"
    return response
