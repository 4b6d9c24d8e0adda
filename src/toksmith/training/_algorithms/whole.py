"""The vocabularies that need no learning: the commonest words, or the characters."""

import heapq

from msgspec.structs import replace

from toksmith.errors import ArgumentError
from toksmith.spec import Model
from toksmith.training._algorithms import Job, check_room
from toksmith.training._counting.word_counts import with_counts


def learn_words(job: Job) -> Model:
    """Choose the commonest words. Among equals, the lowest code points win."""
    model = job.plan.recipe.model
    if job.vocab_size <= len(model.pieces):
        raise ArgumentError(
            f"vocab_size is {job.vocab_size:,}, which leaves no room for a word after the special "
            f"tokens. Ask for at least {len(model.pieces) + 1:,}."
        )
    taken, alphabet = set(model.pieces), set(job.alphabet)
    ranked = (
        (-count, word)
        for word, count in with_counts(job.words)
        if count >= job.plan.min_frequency
        and len(word) <= (job.plan.max_piece_length or len(word))
        and word not in taken
        and alphabet.issuperset(word)
    )
    best = heapq.nsmallest(job.vocab_size - len(model.pieces), ranked)
    return replace(model, pieces=(*model.pieces, *(word for _, word in best)))


def learn_characters(job: Job) -> Model:
    model = job.plan.recipe.model
    taken = set(model.pieces)
    characters = [character for character in job.alphabet if character not in taken]
    check_room(job.plan.recipe, job.vocab_size, len(characters))
    return replace(model, pieces=(*model.pieces, *characters))
