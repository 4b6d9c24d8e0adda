"""Shrinking a vocabulary to the pieces that a corpus uses."""

from dataclasses import dataclass, field
from itertools import chain

from msgspec.structs import replace

from toksmith._core import Tokenizer, count_ids
from toksmith._loading import check_tokenizer
from toksmith._support import Paths, Texts, stage_bars
from toksmith.errors import ArgumentError
from toksmith.training import _dropping
from toksmith.training import _options as options
from toksmith.training._counting.sources import find_sources
from toksmith.training._counting.word_counts import MOST_UNCUT


@dataclass(frozen=True)
class Shrunk:
    """A tokenizer with fewer ids, and how those relate to the old ones."""

    tokenizer: Tokenizer
    id_map: dict[int, int] = field(repr=False)
    """The new id of each old id that stays."""

    @property
    def kept(self) -> list[int]:
        """The old id of each new id, so that `embeddings[kept]` are the new rows."""
        return list(self.id_map)


def shrink(
    tok: Tokenizer,
    texts: Texts | None = None,
    files: Paths | None = None,
    *,
    min_frequency: int = 1,
    vocab_size: int | None = None,
    threads: int | None = None,
    field: str | None = None,
    encoding: str = "utf-8",
    progress: bool = False,
) -> Shrunk:
    """Drop the pieces that a corpus doesn't use. Its tokens stay the same, under their new ids.

    The corpus is `texts` or `files`, read as for `train`. Added tokens stay, and so does the
    alphabet, so that any other text can still be encoded. `min_frequency` and `vocab_size` drop the
    rarer of the used pieces too.

    >>> gpt2 = toksmith.load("gpt2")
    >>> shrunk = toksmith.shrink(gpt2, ["the cat sat on the mat"])
    >>> shrunk.tokenizer.vocab_size < 300
    True
    >>> [shrunk.kept[i] for i in shrunk.tokenizer.encode("the cat")] == gpt2.encode("the cat")
    True
    """
    check_tokenizer(tok)
    if texts is None and files is None:
        raise ArgumentError("there is no corpus to shrink to. Give texts or files.")
    least = options.least_count(min_frequency)
    essential = _dropping.essential_ids(tok.spec)
    most = tok.vocab_size if vocab_size is None else options.size("vocab_size", vocab_size)
    if most < len(essential):
        raise ArgumentError(
            f"vocab_size is {most:,}, but the alphabet and the added tokens take "
            f"{len(essential):,} ids. Ask for at least that many."
        )
    with stage_bars(progress) as show:
        found = find_sources(texts, files, field=field, encoding=encoding, progress=show)
        documents = chain.from_iterable(source.documents for source in found)
        uses = count_ids(tok, documents, threads, MOST_UNCUT).tolist()
    if not any(uses):
        raise ArgumentError("the corpus is empty, so it uses no piece. Give some texts or files.")

    kept = _dropping.kept_ids(tok.spec, uses, least, most)
    id_map = {old: new for new, old in enumerate(kept)}
    smaller = replace(tok.spec, model=_dropping.with_only(tok.spec.model, kept))
    return Shrunk(Tokenizer(_dropping.renumbered(smaller, id_map)), id_map)
