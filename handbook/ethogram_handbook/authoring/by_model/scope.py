"""What one run is to write, and what that should cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ethogram_core.config import ModelConfig
from ethogram_core.providers import Request, Usage, cost_of, estimate_tokens, price_of
from ethogram_handbook.authoring.briefs.choosing import brief_for, todo
from ethogram_handbook.authoring.briefs.outline import outline_brief
from ethogram_handbook.authoring.briefs.shapes import Brief
from ethogram_handbook.authoring.by_model import prompts
from ethogram_handbook.claims.stored.files import OVERVIEW
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.model.ids import place
from ethogram_handbook.present.naming import find_stage

_TYPICAL_REPLY, _TYPICAL_CORRECTION = 2500, 600  # tokens


@dataclass(frozen=True)
class Scope:
    stages: Sequence[str] = ()
    """Those that a writer has named, or the folders of a large project."""
    stale_only: bool = False
    brief_size: int = 48_000
    repairs: int = 1
    max_tokens: int = prompts.LONGEST_REPLY

    def _paths(self, snapshot: Snapshot) -> list[str]:
        named = {file.stage for file in snapshot.written.units.values()}
        folders = [find_stage(snapshot.stages, name) for name in self.stages if name not in named]
        return [path for stage in (folders if self.stages else snapshot.stages) for path in stage.paths]

    def _units(self, snapshot: Snapshot) -> list[str]:
        paths = set(self._paths(snapshot))
        return [
            id_
            for id_, file in snapshot.written.units.items()
            if not self.stages
            or file.stage in self.stages
            or any(place(member).path in paths for member in snapshot.members_of(id_))
        ]

    def to_outline(self, snapshot: Snapshot) -> Brief | None:
        """The outline's brief, if nothing in the scope is outlined yet."""
        paths = self._paths(snapshot)
        if self.stale_only or not paths or self._units(snapshot):
            return None
        return outline_brief(snapshot, 0, self.brief_size, paths)

    def pages(self, snapshot: Snapshot) -> list[str]:
        """A unit that only asks for review is left to a person."""
        wanted = set() if self.stale_only else {*self._units(snapshot), OVERVIEW}
        broken = {id_ for id_, path in snapshot.written.paths.items() if path in snapshot.written.broken}
        left = todo(snapshot).items()
        return [
            id_ for id_, why in left if (why == "stale" or (why == "unwritten" and id_ in wanted)) and id_ not in broken
        ]


def estimate(snapshot: Snapshot, scope: Scope, writer: ModelConfig, reviewer: ModelConfig) -> dict[str, Any]:
    """With no credit for prompt caching, if a third of the pages need a repair. An outline's units are guessed at."""

    def tokens(request: Request) -> int:
        return estimate_tokens(request.system + request.messages[0].prefix + request.messages[0].text, writer)

    briefs = [brief_for(snapshot, id_, budget=scope.brief_size) for id_ in scope.pages(snapshot)]
    pages = [
        (tokens(prompts.draft(one)), _TYPICAL_CORRECTION if one.get("rewrite") else _TYPICAL_REPLY) for one in briefs
    ]
    writing = reviewing = Usage()
    if outline := scope.to_outline(snapshot):
        writing += Usage(tokens(prompts.outline(outline)), _TYPICAL_REPLY)
        pages += _pages_to_come(snapshot, outline, scope.brief_size, writer)
    repairs = min(1, scope.repairs) / 3
    for read, reply in pages:
        writing += Usage(round(read * (1 + repairs)), reply + round(_TYPICAL_CORRECTION * repairs))
        reviewing += Usage(estimate_tokens(prompts.SYSTEM, reviewer) + 2 * reply, _TYPICAL_CORRECTION)
    total = writing + reviewing
    return {
        "outlines": int(outline is not None),
        "pages": len(pages),
        "calls": (outline is not None) + math.ceil((2 + repairs) * len(pages)),
        "input_tokens": total.input,
        "output_tokens": total.output,
        "cost_usd": round(cost_of(writing, price_of(writer)) + cost_of(reviewing, price_of(reviewer)), 4),
    }


def _pages_to_come(snapshot: Snapshot, outline: Brief, brief_size: int, writer: ModelConfig) -> list[tuple[int, int]]:
    files = [snapshot.graph.files[module["path"]] for module in outline["modules"]]
    units = outline["behaviours"]
    code = "x" * min(brief_size, sum(len(file.text) for file in files) // units)
    return [(estimate_tokens(prompts.SYSTEM + code, writer), _TYPICAL_REPLY)] * (units + 1)
