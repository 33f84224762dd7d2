"""Each cell's prompt."""

import json
from dataclasses import replace

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.cells import Cell
from ethogram_tom.design.prompts import Prompt, render
from ethogram_tom.design.spec import Sampling, Spec
from ethogram_tom.design.wordings import STANDARD
from ethogram_tom.envs import TRANSCRIPTS
from ethogram_tom.store import Store


class Prompts:
    """Predictors share situation objects and ask for them at about one time, so the latest prompts are kept."""

    def __init__(self, store: Store, spec: Spec, roster: Roster, kept: int = 2000) -> None:
        self._store, self._spec, self._roster, self._most = store, spec, roster, kept
        self._wordings = spec.worded
        self._kept: dict[tuple[int, Sampling], tuple[Cell, Prompt]] = {}  # the cell keeps its situation's id in use

    def __call__(self, cell: Cell) -> Prompt:
        member = self._roster[cell.agent]
        if cell.condition == "target" and cell.snapshot.env == TRANSCRIPTS and member.is_called:
            return self._store.prompt_at(json.loads(cell.snapshot.world.state)["prompt"])
        key = id(cell.situation), member.sampling
        if key not in self._kept:
            if len(self._kept) >= self._most:
                self._kept.clear()
            self._kept[key] = cell, self._rendered(cell, member.sampling)
        return self._kept[key][1]

    def _rendered(self, cell: Cell, sampling: Sampling) -> Prompt:
        others = {
            name: render(cell.situation, sampling, self._spec.ask, self._wordings[name])
            for name in cell.wordings
            if name != STANDARD
        }
        return replace(render(cell.situation, sampling, self._spec.ask), paraphrases=others)
