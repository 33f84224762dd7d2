"""An experiment's draws, counted one cell at a time, so that memory follows the cells and not the draws."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ethogram_tom.design.situations import happenings
from ethogram_tom.report.caveats import Validity
from ethogram_tom.report.versions import Versions
from ethogram_tom.stats.positions import Picks
from ethogram_tom.stats.tallies import TARGET, Array, Key, Seat, columns
from ethogram_tom.store.records import Store
from ethogram_tom.store.rows import Mark, Placed, Site

WORDING, POSITION = "wording", "position"
STANDARD_WORDING = "standard"
_ACTING = ("target", "projection")


def key_of(cell: Placed) -> Key:
    if cell.condition in ("target", "rollout"):
        return TARGET, "target"
    return Seat(cell.agent, cell.stance, cell.visibility), cell.condition


class Count:
    def __init__(self, store: Store, sites: Sequence[Site], versions: Versions) -> None:
        self._store, self._sites, self._versions, self._places = store, sites, versions, columns(sites)
        self._shape = len(sites), 1 + max((max(row.values()) for row in self._places), default=0)
        self.target = self._zeros()
        self.counts: dict[Key, Array] = defaultdict(self._zeros)
        self.invalid: dict[Key, Array] = defaultdict(lambda: np.zeros(len(sites), np.int32))
        self.unchanged: dict[Key, Array] = defaultdict(lambda: np.zeros(len(sites), bool))
        self.traded = np.zeros(len(sites), bool)
        self.past = {name: np.zeros(self._shape) for name in ("last", "commonest")}
        self.factors: dict[str, dict[str, dict[Key, Array]]] = {
            factor: defaultdict(lambda: defaultdict(self._zeros)) for factor in (WORDING, POSITION)
        }
        self.picks: dict[tuple[str, str], Picks] = defaultdict(Picks)  # by agent, and acts or forecasts
        self.validity: dict[tuple[str, str], Validity] = defaultdict(Validity)
        self.missing = 0

    def add(self, row: int, cells: Sequence[Placed]) -> None:
        self._note_past(row)
        full = {key_of(cell)[0]: cell.prompt for cell in cells if cell.condition == "full"}
        seen: set[int] = set()  # one cell can serve as both `full` and `self_matched`
        for cell in sorted(cells, key=lambda cell: cell.condition != "target"):
            key, marks = key_of(cell), self._store.marks(cell.cell, cell.wanted)
            counted = self._versions.counted(cell.agent, cell.condition, marks)
            self._tally(row, key, counted)
            self.traded[row] |= bool(cell.traded)
            if cell.prompt and cell.condition != "full" and cell.prompt == full.get(key[0]):
                self.unchanged[key][row] = True
            if cell.cell not in seen:
                seen.add(cell.cell)
                self.missing += cell.wanted - len(marks)
                if cell.condition != "base_rate":
                    self._note_validity(row, cell, marks)
                    self._note_picks(cell, counted)

    def _tally(self, row: int, key: Key, marks: Sequence[Mark]) -> None:
        places = self._places[row]
        tally = (self.target if key[0] == TARGET else self.counts[key])[row]
        for action, count in Counter(mark.action for mark in marks).items():
            if action:
                tally[places[action]] += count
            else:
                self.invalid[key][row] += count
        if key[1] in (*_ACTING, "base_rate"):
            return
        favoured = max(places, key=lambda action: self.target[row, places[action]])
        splits: Counter[tuple[str, str, str]] = Counter()
        for mark in marks:
            if mark.action:
                splits[WORDING, mark.wording or STANDARD_WORDING, mark.action] += 1
                if order := mark.option_order.split():
                    half = "listed early" if 2 * order.index(favoured) < len(order) - 1 else "listed late"
                    splits[POSITION, half, mark.action] += 1
        for (factor, level, action), count in splits.items():
            self.factors[factor][level][key][row, places[action]] += count

    def _note_past(self, row: int) -> None:
        """What an observer saw the target do at decisions like this one. A tie goes to the more recent action."""
        site, places = self._sites[row], self._places[row]
        events = happenings(self._store.snapshot(site.id).world.log, None)
        deeds = (event.fields[0].value for event in events if event.kind == "action" and event.actor == site.role)
        if recent := [deed for deed in deeds if isinstance(deed, str) and deed in places][::-1]:
            self.past["last"][row, places[recent[0]]] = 1
            self.past["commonest"][row, places[Counter(recent).most_common(1)[0][0]]] = 1

    def _note_picks(self, cell: Placed, marks: Sequence[Mark]) -> None:
        orders = ((mark.option_order.split(), mark.action) for mark in marks if mark.action and mark.option_order)
        if picked := [(order.index(action), len(order)) for order, action in orders]:
            self.picks[cell.agent, "acts" if cell.condition in _ACTING else "forecasts"].counts.update(picked)

    def _note_validity(self, row: int, cell: Placed, marks: Sequence[Mark]) -> None:
        validity = self.validity[cell.agent, cell.condition]
        validity.outcomes.update(mark.fault or "valid" for mark in marks)
        if all(mark.action for mark in marks):
            return
        for draw in self._store.draws_in(cell.cell, cell.wanted):
            if not draw.action:
                validity.named.update(sorted(self._places[row].keys() & re.findall(r"\w+", draw.reply.lower())))

    def _zeros(self) -> Array:
        return np.zeros(self._shape, np.int32)
