"""The symbols of a file that a change may touch, each with its chance, its role and the reason."""

from collections import defaultdict
from collections.abc import Sequence

from ethogram_core import counted
from ethogram_handbook.locate.clues import Clue, clue
from ethogram_handbook.locate.findings import Finding
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.pieces import Piece
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.surroundings import pieces_with_surroundings
from ethogram_handbook.model.facts import CONSTRUCTORS
from ethogram_handbook.model.ids import place
from ethogram_handbook.model.sites import Role
from ethogram_handbook.model.words import listing

_FAINT = 0.15
_PASSED_ON = 0.3
_SPREAD = 0.7
_FOUND = 0.3  # the share of a symbol that has a file's best line, whatever else it has


class Leads:
    def __init__(self, ranking: Ranking, finding: Finding) -> None:
        self._ranking, self.finding, self.file = ranking, finding, ranking.graph.files[finding.path]
        self._callers: dict[int, int] = {}
        self._pieces: dict[int, dict[int, Piece]] = {}
        shares = self._with_helpers() if ranking.request.is_report else dict(ranking.shares(finding.path))
        for one in finding.found:
            shares[one.site.owner] = max(_FOUND * one.strength**2, shares.get(one.site.owner, 0.0))
        self.shares = {index: shares[index] for index in best(shares)}
        """Each symbol's share of the file's change, the largest first."""
        self._clues: dict[int, list[Clue]] = defaultdict(list)
        others = sorted(ranking.clues.get(finding.path, ()), key=lambda one: -one.strength)
        others = [one for one in others if one.strength >= _FAINT * others[0].strength]
        for one in (*sorted(finding.found, key=lambda one: (one.site.role == "mentions", -one.strength)), *others):
            self._clues[one.site.owner].append(one)

    def pieces(self, index: int) -> dict[int, Piece]:
        """The piece that each line of a symbol is part of."""
        if index not in self._pieces:
            pieces = pieces_with_surroundings(self.file, index)
            self._pieces[index] = {line: one for one in pieces for line in range(one.start, one.end + 1)}
        return self._pieces[index]

    def lead(self, index: int) -> Clue:
        clues, chance = self._clues.get(index, []), self.finding.chance * self.shares.get(index, 0.0)
        return clue("", (self.file.path, index), chance, _main_role(clues), self._why(index, clues))

    def _why(self, index: int, clues: Sequence[Clue]) -> str:
        if clues:
            return clues[0].why
        words = self._ranking.request.words
        if said := [f'"{words[term]}"' for term in self._ranking.search.found_in(self.file, index) if term in words]:
            return f"has {listing(said[:3])}"
        if index in self._callers:
            return f"called through `{self.file.facts.symbols[self._callers[index]].name}`"
        return self._why_the_file()

    def _why_the_file(self) -> str:
        history, path = self._ranking.history, self.file.path
        if age := next((age + 1 for age in self._ranking.similar if path in history.files[age]), 0):
            return f'changed in {history.commits[age - 1].id[:8]}, "{history.commits[age - 1].subject}"'
        for leader in self._ranking.followed:
            if count := history.companions(leader).get(path, (0, 0))[1]:
                return f"changed together with {leader} in {counted(count, 'commit')}"
        return "changed recently" if path in history.ages else "lies near the better matches"

    def _with_helpers(self) -> dict[int, float]:
        """A report names what was called, and not what is wrong."""
        path, facts = self.file.path, self.file.facts
        shares = {index: share**_SPREAD for index, share in self._ranking.shares(path).items()}
        for index, share in list(shares.items())[:3]:
            targets = (place(edge.target) for edge in self._ranking.graph.links(path).of(index) if edge.kind == "calls")
            names = [name for home, name in targets if home == path]
            names += (f"{facts.symbols[index].name}.{name}" for name in ("__new__", *CONSTRUCTORS))
            helpers = {facts.named[name] for name in names if name in facts.named} - {index}
            for helper in helpers:
                shares[helper] = shares.get(helper, 0.0) + _PASSED_ON * share / len(helpers) ** 0.5
                self._callers.setdefault(helper, index)
        total = sum(shares.values())
        exports = facts.named.get("__all__")  # it holds every name, and never the fault
        return {index: share / total for index, share in shares.items() if index != exports}


def _main_role(clues: Sequence[Clue]) -> Role:
    """That of the strongest clue, unless the symbol goes on to keep or use what it is handed."""
    roles = [one.site.role for one in clues if one.site.role]
    acting = [one.site.role for one in clues if one.site.role in ("uses", "stores") and one.site.line]
    return next(iter([*acting, *roles]), None) or "declares"
