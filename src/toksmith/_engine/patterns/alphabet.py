"""Sorts all characters into the few kinds that a pattern can tell apart."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

from toksmith._engine.patterns.sets import ECHO, END, Ranges


class Alphabet:
    """Two characters are of one kind if they lie in the same sets.

    An automaton reads symbols. A character's symbol is its kind, unless ECHO is among the sets and
    the character equals the one before it. Then the number of kinds is added.
    """

    def __init__(self, sets: Sequence[Ranges]) -> None:
        self.sets = sets
        flips = defaultdict(int, {0: 0})
        for index, members in enumerate(sets):
            for start, end in members:
                flips[start] ^= 1 << index
                flips[end] ^= 1 << index
        self._starts = sorted(edge for edge in flips if edge < END)
        self._kinds = []
        kinds: dict[int, int] = {}
        self.examples: list[int] = []
        """The first character of each kind."""
        inside = 0
        for start in self._starts:
            inside ^= flips[start]
            if inside not in kinds:
                self.examples.append(start)
            self._kinds.append(kinds.setdefault(inside, len(kinds)))
        self.kind_count = len(kinds)
        self.has_echo = ECHO in sets
        self._masks = list(kinds)
        if self.has_echo:
            self._masks += [mask | 1 << sets.index(ECHO) for mask in kinds]

    def __len__(self) -> int:
        """Count the symbols."""
        return len(self._masks)

    @property
    def sets_by_symbol(self) -> list[list[int]]:
        return [[i for i in range(len(self.sets)) if mask >> i & 1] for mask in self._masks]

    def runs(self) -> list[tuple[int, int, int]]:
        """List the start, the end and the kind of each run of code points."""
        return list(zip(self._starts, [*self._starts[1:], END], self._kinds, strict=True))

    def symbol(self, code_point: int, *, echoes: bool = False) -> int:
        kind = self._kinds[bisect(self._starts, code_point) - 1]
        return kind + self.kind_count if echoes and self.has_echo else kind

    def spell(self, text: str) -> tuple[int, ...]:
        return tuple(
            self.symbol(ord(character), echoes=character == before)
            for before, character in zip([None, *text], text, strict=False)
        )

    def symbols_of(self, finer: "Alphabet") -> list[int]:
        """Translate each symbol of an alphabet that has all these sets, and perhaps more."""
        repeats = (False, True) if finer.has_echo else (False,)
        return [self.symbol(code, echoes=echoes) for echoes in repeats for code in finer.examples]


def joint(alphabets: Sequence[Alphabet]) -> Alphabet:
    """Make the alphabet that tells apart all that any of these does."""
    if len(alphabets) == 1:
        return alphabets[0]
    return Alphabet(list({members: None for each in alphabets for members in each.sets}))
