"""Decide whether a text can lie inside one of the words that a split pattern makes.

The pattern runs over a set of places in the text at once. To show that no match holds the text, it
may match more than it should; to show that no gap between matches does, less.
"""

from bisect import bisect_right
from functools import lru_cache

from toksmith._engine import Chain, Characters, Choice, Group, Node, Repeat, parse_pattern
from toksmith.spec import Split

_LONGEST = 64
"""Any part of a text that is ruled out rules out the whole, so a long one is cut to this."""

_parse = lru_cache(32)(parse_pattern)


def always_cuts(step: Split, text: str) -> bool:
    """Return True only if no word of the splitter can hold `text`. False proves nothing."""
    tree, text = _parse(step.pattern), text[:_LONGEST]
    if step.behavior not in ("isolated", "removed") or tree.shortest == 0:
        return False
    keeps_matches = step.behavior == "isolated" or step.invert
    keeps_gaps = step.behavior == "isolated" or not step.invert
    if keeps_matches and len(text) in _Run(text, hopeful=True).after(tree, {0}):
        return False
    return not keeps_gaps or bool(_Run(text, hopeful=False).after(tree, set(range(len(text)))))


class _Run:
    """A run of a pattern over a text whose surroundings are unknown.

    A hopeful run takes the surroundings for whatever suits it, and passes every look-around. The
    other kind reads nothing outside the text, and fails every look-around.
    """

    def __init__(self, text: str, *, hopeful: bool) -> None:
        self._text, self._hopeful = text, hopeful
        self._known: dict[tuple[int, int], set[int]] = {}

    def after(self, node: Node, places: set[int]) -> set[int]:
        """Return the places where `node` can end if it starts at one of `places`."""
        for place in places:  # remembering keeps nested repeats from taking exponential time
            if (id(node), place) not in self._known:
                self._known[id(node), place] = self._from(node, place)
        return set().union(*(self._known[id(node), place] for place in places))

    def _from(self, node: Node, place: int) -> set[int]:
        match node:
            case Characters():
                is_outside = self._hopeful and place in (0, len(self._text))
                ends = {place + 1} if self._has(node, place) else set()
                return ends | {place} if is_outside else ends
            case Chain():
                places = {place}
                for item in node.items:
                    places = self.after(item, places)
                return places
            case Choice():
                return set().union(*(self.after(option, {place}) for option in node.options))
            case Repeat():
                return self._repeat(node, place)
            case Group(kind=">") if self._hopeful:
                return self.after(node.body, {place})
            case Group(kind=">", body=Repeat(body=Characters(), lazy=False)):
                # It takes all it can. At the text's end that may be more, but there only what
                # needs no character succeeds, as it would anywhere.
                return set(sorted(self.after(node.body, {place}))[-1:])
        return {place} if self._hopeful else set()

    def _repeat(self, node: Repeat, place: int) -> set[int]:
        """Follow a repeat. The places stop changing after as many rounds as there are places."""
        enough = len(self._text) + 2
        places = {place}
        for _ in range(min(node.least, enough)):
            places = self.after(node.body, places)
        new = places
        for _ in range(enough if node.most is None else min(node.most - node.least, enough)):
            if not (new := self.after(node.body, new) - places):
                break
            places = places | new
        return places

    def _has(self, node: Characters, place: int) -> bool:
        if place == len(self._text):
            return False
        code = ord(self._text[place])
        index = bisect_right(node.members, code, key=lambda span: span[0])
        return index > 0 and code < node.members[index - 1][1]
