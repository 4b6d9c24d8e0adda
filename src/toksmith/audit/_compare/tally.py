"""The counts behind a measurement, which grow a batch of documents at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, tee, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from toksmith._core import Tokenizer, inner
from toksmith.audit._compare.results import HEAVY_LOSS, Measurement
from toksmith.audit._compare.sample import FORMS, LongSample, Sample, in_form, plain_characters
from toksmith.spec import BYTE_PIECES, has_byte_fallback, unknown_id

_MOST_UNSPACED = 0.1
"""With a larger share of characters in scripts that have no spaces, words go uncounted."""


class Tally:
    """All that one tokenizer has made of one group."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.lengths: Counter[int] = Counter()
        self.used: NDArray[np.uint32] = np.empty(0, np.uint32)

    def add(self, counts: Counter[str], lengths: Counter[int], used: NDArray[np.uint32]) -> None:
        self.counts.update(counts)
        self.lengths.update(lengths)
        self.used = np.union1d(self.used, used)

    @property
    def lost_rate(self) -> float:
        return self.counts["lost"] / (self.counts["characters"] or 1)

    @property
    def cost(self) -> float | None:
        """Tokens a document, if that is a fair figure."""
        fair = self.counts["tokens"] and self.lost_rate < HEAVY_LOSS
        return self.counts["tokens"] / self.counts["documents"] if fair else None


class Meter:
    """Measures one tokenizer."""

    def __init__(self, name: str, tok: Tokenizer, threads: int | None) -> None:
        self.name, self._tok, self._threads = name, tok, threads
        self._tallies: dict[str, Tally] = defaultdict(Tally)
        self._added = sum(map(len, inner(tok).wrapping))
        model = tok.spec.model
        spelled = BYTE_PIECES if has_byte_fallback(model) else ()
        self._kinds = {
            "unknown": self._marking([unknown_id(model)]),
            "fallback": self._marking(map(tok.token_to_id, spelled)),
            "fragments": np.array([_is_fragment(data) for data in tok.token_bytes()]),
        }

    def _marking(self, ids: Iterable[int | None]) -> NDArray[np.bool_]:
        marks = np.zeros(self._tok.vocab_size, bool)
        marks[[i for i in ids if i is not None]] = True
        return marks

    def add(self, group: str, sample: Sample) -> None:
        """Whichever step loses a character, the decoded text has fewer of it than the original."""
        tally = self._tallies[group]
        batch = self._tok.encode_batch(sample.texts, self._threads, add_special=False)
        decoded = self._tok.decode(self._add_ids(tally, batch.ids))
        if decoded != sample.joined:
            tally.counts["lost"] += (sample.characters - plain_characters(decoded)).total()
        for form, texts in sample.forms.items():
            tally.counts[form] += len(batch.ids) if texts == sample.texts else self._count(texts)
        tally.counts.update(sample.counts)
        tally.lengths.update((np.diff(batch.bounds) + self._added).tolist())

    def adding(self, group: str, sample: LongSample, blocks: Iterator[str]) -> Iterator[None]:
        """`add` for a long document. It pauses at each safe cut, so that others can keep up."""
        tok, tally = self._tok, self._tallies[group]
        # Given another `tee`, newer Pythons' would leave it unread, and so holding every block.
        stored, *copies = tee(chain(blocks), 1 + len(FORMS))
        streams: list[Iterator[Any]] = list(
            map(inner(tok).parts, [stored, *map(in_form, FORMS, copies)])
        )
        length, last = self._added, np.empty(0, np.uint32)
        decoded: Counter[str] = Counter()
        for part, *in_forms in zip_longest(*streams, fillvalue=""):
            ids = tok.encode_batch([part], self._threads, add_special=False).ids
            length += len(ids)
            # After the last id, since a decoder may take a space off the start.
            known = np.concatenate([last, self._add_ids(tally, ids)])
            decoded += plain_characters(tok.decode(known)[len(tok.decode(last)) :])
            last = known[-1:]
            for form, text in zip(FORMS, in_forms, strict=True):
                tally.counts[form] += self._count([text])
            yield
        tally.counts.update(sample.counts, lost=(sample.characters - decoded).total())
        tally.lengths[length] += 1

    def _add_ids(self, tally: Tally, ids: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """Gives those that are not the unknown token."""
        used, times = np.unique(ids, return_counts=True)
        kinds = {kind: int(times[marks[used]].sum()) for kind, marks in self._kinds.items()}
        tally.add(Counter(tokens=len(ids), **kinds), Counter(), used)
        return ids.compress(~self._kinds["unknown"][ids])

    def _count(self, texts: list[str]) -> int:
        return sum(self._tok.count_batch(texts, self._threads, add_special=False))

    def tally(self, groups: Sequence[str]) -> Tally:
        """Of these groups together."""
        together = Tally()
        for part in map(self._tallies.__getitem__, groups):
            together.add(part.counts, part.lengths, part.used)
        return together

    def measurement(
        self, group: str, name: str, tally: Tally, baseline_cost: float | None, limit: int | None
    ) -> Measurement:
        counts, cost = tally.counts, tally.cost
        tokens, documents = counts["tokens"], counts["documents"]
        spaced = counts["words"] and counts["unspaced"] < _MOST_UNSPACED * counts["characters"]
        lengths = sorted(tally.lengths)
        up_to = np.cumsum([tally.lengths[length] for length in lengths])
        p50, p90, p99 = (lengths[np.searchsorted(100 * up_to, p * documents)] for p in (50, 90, 99))
        longer = sum(n for length, n in tally.lengths.items() if length > (limit or 0))
        return Measurement(
            group,
            name,
            self.name,
            documents,
            counts["bytes"],
            tokens,
            bytes_per_token=counts["bytes"] / tokens if cost else None,
            tokens_per_word=tokens / counts["words"] if cost and spaced else None,
            premium=cost / baseline_cost if cost and baseline_cost else None,
            loses_text=tally.lost_rate >= HEAVY_LOSS,
            lost_rate=tally.lost_rate,
            unknown_rate=counts["unknown"] / (tokens or 1),
            byte_fallback_rate=counts["fallback"] / (tokens or 1),
            fragment_rate=counts["fragments"] / (tokens or 1),
            length_p50=p50,
            length_p90=p90,
            length_p99=p99,
            length_max=lengths[-1],
            over_limit=None if limit is None else longer / documents,
            vocabulary_used=len(tally.used),
            vocabulary_share=len(tally.used) / self._tok.vocab_size,
            nfc_tokens=counts["NFC"],
            nfd_tokens=counts["NFD"],
        )


def _is_fragment(data: bytes | None) -> bool:
    return data is not None and data.decode(errors="ignore").encode() != data
