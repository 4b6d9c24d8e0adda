"""Learning a vocabulary. The public names are in `toksmith` itself."""

from typing import TYPE_CHECKING

from toksmith._support import lazily

# A job that needs one part doesn't wait for the others.
if TYPE_CHECKING:
    from toksmith.training._counting.counter import count_documents
    from toksmith.training._counting.held_out import HeldOut
    from toksmith.training._counting.sources import find_sources, whole_texts
    from toksmith.training._counting.word_counts import COUNTS, WordCounts
    from toksmith.training._dropping import kept_ids
    from toksmith.training._extend import extend
    from toksmith.training._extend.extension import Extension
    from toksmith.training._learning import learn
    from toksmith.training._options import choose_pipeline
    from toksmith.training._setup import Setup
    from toksmith.training._shrink import Shrunk, shrink
    from toksmith.training._sweep import SweepRow, measure_sweep, plot_sweep
    from toksmith.training._train import count_words, train
    from toksmith.training._watching import watching
else:
    _LAZY = {
        "_counting.counter": "count_documents",
        "_counting.held_out": "HeldOut",
        "_counting.sources": "find_sources whole_texts",
        "_counting.word_counts": "COUNTS WordCounts",
        "_dropping": "kept_ids",
        "_extend": "extend",
        "_extend.extension": "Extension",
        "_learning": "learn",
        "_options": "choose_pipeline",
        "_setup": "Setup",
        "_shrink": "Shrunk shrink",
        "_sweep": "SweepRow measure_sweep plot_sweep",
        "_train": "count_words train",
        "_watching": "watching",
    }
    __getattr__, __dir__ = lazily(globals(), _LAZY)
