"""Unigram models (Kudo, 2018): start from many pieces, estimate them by EM, and prune by loss.

The seeds are the repeated substrings that cover the most text, about four for each piece asked for.
Each round takes one step of expectation-maximization (EM), and drops the quarter that the corpus
would miss least. Expected counts are summed in fixed point, so threads can't change them.
"""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from toksmith import _kernel
from toksmith.spec import BYTE_PIECES, Model
from toksmith.training._algorithms import Job, Watcher, check_room

LONGEST_PIECE = 512
"""The most characters in a piece. At four bytes each, every kind of model can take that."""

_USUAL_LENGTH = 16
_SEEDS_PER_PIECE, _MORE_SEEDS = 4, 20_000
_SHARE_KEPT = 0.75  # by each round of pruning
_LAST_STEPS = 2
_LEAST_COUNT = 0.1  # no piece becomes impossible, since pruning may yet leave it as the best
_LEAST_PROBABILITY = 2.0**-200
_DECIMALS = 6  # few enough for any JSON reader to get a score back exactly

_Numbers: TypeAlias = NDArray[np.float64]


class Search(NamedTuple):
    """What to look for in the words."""

    given: Mapping[str, float | None]
    """The pieces that stay, with their scores, or None for one to estimate.

    The single characters among them are the alphabet.
    """
    size: int
    """How many more to find, at most."""
    forbidden: Collection[str]
    min_count: int
    max_length: int | None


class Estimate(NamedTuple):
    piece: str
    score: float
    uses: float
    """How often it is expected to be used in the words."""


def learn(job: Job) -> Model:
    model = job.plan.recipe.model
    fixed = [piece or "" for piece in model.pieces]
    alphabet = dict.fromkeys(character for character in job.alphabet if character not in fixed)
    check_room(job.plan.recipe, job.vocab_size, len(alphabet))
    # tokenizers matches any piece in a text, so "<0x41>" must lose to its own characters, which
    # then need pieces. A tiny vocabulary has better uses for that room.
    spelling = set("".join(BYTE_PIECES)).difference(fixed, alphabet)
    if BYTE_PIECES[0] in fixed and len(fixed) + len(alphabet) + 4 * len(spelling) <= job.vocab_size:
        alphabet |= dict.fromkeys(sorted(spelling))
    size = job.vocab_size - len(fixed) - len(alphabet)
    search = Search(alphabet, size, fixed, job.plan.min_frequency, job.plan.max_piece_length)
    found = find_pieces(job.words, search, job.threads, job.watcher)

    lowest = math.floor(found[-1].score if found else 0) - 1
    return replace(
        model,
        pieces=(*fixed, *(estimate.piece for estimate in found)),
        scores=(*(float(lowest * len(p)) for p in fixed), *(estimate.score for estimate in found)),
    )


def find_pieces(
    words: _kernel.WordCounts, search: Search, threads: int | None, watcher: Watcher
) -> list[Estimate]:
    """Find new pieces, and score the given ones that had no score. The likeliest come first."""
    watcher.progress("Finding seed pieces", 0, 1)
    lattice = _seeded(words, search, threads)
    watcher.progress("Finding seed pieces", 1, 1)

    given = list(search.given)
    fixed = np.array(list(search.given.values()), np.float64)  # with NaN for None
    sizes = [len(lattice)]
    while sizes[-1] > len(given) + search.size:
        sizes.append(len(given) + max(search.size, int((sizes[-1] - len(given)) * _SHARE_KEPT)))

    counts = np.frombuffer(lattice.occurrences())
    for done, size in enumerate(sizes[1:], 1):
        counts = np.frombuffer(lattice.expected_counts(_probabilities(counts, fixed).data))
        losses = _losses(lattice, counts, np.log(_probabilities(counts, fixed)))
        losses[: len(given)] = np.inf
        kept = np.zeros(len(counts), bool)
        kept[np.argsort(-losses, kind="stable")[:size]] = True
        lattice.keep(kept.data)
        counts = counts[kept]
        watcher.progress("Pruning pieces", done, len(sizes) - 1)
    for _ in range(_LAST_STEPS):
        counts = np.frombuffer(lattice.expected_counts(_probabilities(counts, fixed).data))

    pieces = [*given, *map(lattice.text, range(len(given), len(lattice)))]
    scores = np.log(_probabilities(counts, fixed)).round(_DECIMALS)
    estimates = map(Estimate, pieces, scores.tolist(), counts.tolist())
    found = (estimate for estimate in estimates if search.given.get(estimate.piece) is None)
    return sorted(found, key=lambda estimate: (-estimate.score, estimate.piece))


def _seeded(words: _kernel.WordCounts, search: Search, threads: int | None) -> _kernel.Lattice:
    """Build the lattice of the given pieces and the seeds.

    Seeds that occur once would only learn the corpus by heart, so they are a last resort.
    """
    # A piece that is given is no seed, so the forbidden ones are given, and then dropped.
    barred = sorted(p for p in set(search.forbidden).difference(search.given) if len(p) > 1)
    given = [piece.encode() for piece in (*search.given, *barred)]
    seeds = _SEEDS_PER_PIECE * search.size + _MORE_SEEDS + len(given)
    longest = min(search.max_length or _USUAL_LENGTH, LONGEST_PIECE)
    lattice = _kernel.Lattice(words, given, seeds, longest, max(search.min_count, 2), threads)
    if len(lattice) < len(given) + search.size and search.min_count < 2:
        lattice = _kernel.Lattice(words, given, seeds, longest, 1, threads)
    kept = np.ones(len(lattice), bool)
    kept[len(search.given) : len(given)] = False
    lattice.keep(kept.data)
    return lattice


def _probabilities(counts: _Numbers, fixed_scores: _Numbers) -> _Numbers:
    """Turn counts into probabilities (the M step). Fixed scores stay, unless they are NaN."""
    counts = np.maximum(counts, _LEAST_COUNT)
    probabilities: _Numbers = counts / counts.sum()
    fixed = np.exp(np.minimum(fixed_scores, 0))
    np.copyto(probabilities[: len(fixed)], fixed, where=~np.isnan(fixed))
    return np.maximum(probabilities, _LEAST_PROBABILITY)


def _losses(lattice: _kernel.Lattice, counts: _Numbers, scores: _Numbers) -> _Numbers:
    """Estimate how much log-likelihood the corpus would lose without each piece.

    Where it is used, its text would have the probability of its best alternative, and not the sum
    of that and its own.
    """
    alternatives = np.frombuffer(lattice.alternatives(scores.data))
    gains = np.logaddexp(0, scores - np.nan_to_num(alternatives, neginf=0))
    losses: _Numbers = counts * gains
    return losses
