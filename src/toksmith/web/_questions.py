"""What the page can ask about a tokenizer. Each answer is cut down to what a page can draw."""

from functools import lru_cache
from typing import Annotated, TypeAlias

import msgspec

from toksmith import audit, chat
from toksmith._core import Tokenizer, inner
from toksmith._support import visible
from toksmith.audit import RULE_NAMES, measure_cell
from toksmith.fit import chunk
from toksmith.spec import unknown_id
from toksmith.web import _drawing, _prices, _search

_Index: TypeAlias = Annotated[int, msgspec.Meta(ge=0)]

_TOKENS_A_PAGE = 1000
_CHUNKS_A_PAGE = 20
_PIECES_A_PAGE = 50


class _Question(msgspec.Struct, tag_field="view", tag=str.lower, rename="camel", kw_only=True):
    tokenizer: _Index
    page: _Index = 0

    def paged(self, total: int, size: int) -> tuple[slice, dict[str, int]]:
        """The rows of the page, or of the last if there are fewer, and what its buttons need."""
        page = min(self.page, max(total - 1, 0) // size)
        rows = slice(page * size, min((page + 1) * size, total))
        return rows, {"page": page, "start": rows.start, "end": rows.stop, "total": total}


class Tokens(_Question):
    text: str
    parse_special: bool = False
    price: Annotated[str, msgspec.Meta(max_length=200)] = ""

    def answer(self, tok: Tokenizer) -> object:
        ids = tok.encode_array(self.text, parse_special=self.parse_special)
        rows, paging = self.paged(len(ids), _TOKENS_A_PAGE)
        before, after = map(len, inner(tok).wrapping)
        return paging | {
            "tokens": _drawing.tokens(tok, ids[rows].tolist()),
            "textTokens": (before, len(ids) - after),
            "bytes": len(self.text.encode()),
            "unknown": int((ids == unknown_id(tok.spec.model)).sum()),
            "cost": _prices.cost(tok, len(ids), self.price),
        }


class Word(_Question):
    text: str
    token: _Index
    parse_special: bool = False

    def answer(self, tok: Tokenizer) -> object:
        [word] = audit.explain(tok, self.text, token=self.token, parse_special=self.parse_special)
        return _drawing.word(tok, word) | {"rule": RULE_NAMES[word.rule]}


class Chat(_Question):
    messages: list[dict[str, str]]
    prompt: bool = False

    def answer(self, tok: Tokenizer) -> object:
        encoded = chat.encode(tok, self.messages, add_generation_prompt=self.prompt)
        rows, paging = self.paged(len(encoded), _TOKENS_A_PAGE)
        return paging | {
            "tokens": _drawing.tokens(tok, encoded.ids[rows]),
            "control": encoded.control_mask[rows],
            "assistant": encoded.assistant_mask[rows],
            "controlTotal": sum(encoded.control_mask),
            "assistantTotal": sum(encoded.assistant_mask),
        }


class Chunks(_Question):
    text: str
    max_tokens: int
    overlap: int

    def answer(self, tok: Tokenizer) -> object:
        chunks = chunk(tok, self.text, self.max_tokens, self.overlap)
        rows, paging = self.paged(len(chunks), _CHUNKS_A_PAGE)
        drawn = [
            _drawing.chunk(chunks[i], chunks[i - 1].end if i else 0)
            for i in range(rows.start, rows.stop)
        ]
        return paging | {"chunks": drawn}


class Languages(_Question):
    def answer(self, tok: Tokenizer) -> object:
        return _languages(tok, tok.name)


class Vocabulary(_Question):
    query: Annotated[str, msgspec.Meta(max_length=1000)]

    def answer(self, tok: Tokenizer) -> object:
        ids = _search.search(tok, self.query)
        rows, paging = self.paged(len(ids), _PIECES_A_PAGE)
        return paging | {"tokens": [_drawing.alone(tok, token_id) for token_id in ids[rows]]}


Question: TypeAlias = Tokens | Word | Chat | Chunks | Languages | Vocabulary


@lru_cache(maxsize=16)
def _languages(tok: Tokenizer, name: str | None) -> object:
    """The notes have the name in them, and tokenizers with two names can be equal."""
    comparison = audit.compare({visible(name or "tokenizer"): tok})
    rows = [
        {
            "name": row.name,
            "tokens": row.tokens,
            "premium": row.premium,
            "lost": row.lost_rate,
            "label": measure_cell(row, "premium"),
        }
        for row in comparison.rows
    ]
    return {"rows": rows, "notes": comparison.notes, "credit": comparison.credit}
