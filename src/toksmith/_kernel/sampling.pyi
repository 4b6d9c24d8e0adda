from toksmith._kernel.encoding import Engine, _Allowed, _Text

def sample(
    engine: Engine, text: _Text, add_special: bool, allowed: _Allowed, seed: int, strength: float, /
) -> list[int]:
    """The ids of a random segmentation. `strength` is BPE's dropout, or Unigram's alpha."""

def nbest(
    engine: Engine, text: _Text, add_special: bool, allowed: _Allowed, count: int, /
) -> list[tuple[list[int], float]]:
    """The ids and scores of a Unigram model's best segmentations. `count` is at least 1."""
