"""What was fixed in advance, and what was seen before a study took its final size."""

import hashlib
import json
import sqlite3
import time
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import PurePath
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from ethogram_tom.agents.roster import Roster
from ethogram_tom.design.spec import Spec
from ethogram_tom.versions import ANALYSIS

Plan = dict[str, Any]

_SIZES = ("episodes", "snapshots_per_episode", "target_draws", "forecast_draws")


class Registration(NamedTuple):
    hash: str
    time: float
    before_draws: bool  # no experiment on these snapshots was in the store when it was made
    departures: tuple[str, ...] = ()  # the parts of the plan that the experiment does not follow


class Look(NamedTuple):
    """Results were shown, from so many draws. A look at a run in progress is not `complete`."""

    experiment: str
    time: float
    episodes: int
    draws: int
    complete: bool


class Stage(NamedTuple):
    """An experiment of another size on the same draws, whose results were shown before this one was launched."""

    experiment: str
    episodes: int
    snapshots_per_episode: int
    target_draws: int
    forecast_draws: int
    looks: int


@dataclass(frozen=True)
class Record:
    registration: Registration | None = None  # the one that it follows
    looks: tuple[Look, ...] = ()  # at this experiment, and before it at those that share its draws
    stages: tuple[Stage, ...] = ()
    known: bool = True  # False if it was launched before looks were recorded
    departed: Registration | None = None  # one of its name, or of an earlier stage's, that it does not follow

    @property
    def extensions(self) -> int:
        return len(self.stages)

    def frozen(self) -> Any:
        return TypeAdapter(Record).dump_python(self, mode="json")


def plan_of(spec: Spec, roster: Roster) -> Plan:
    """All that a registration fixes. It holds no address, and of a path only the last part."""
    design: Plan = spec.design | {"name": spec.name}
    design.pop("builds_on", None)
    for table in design.get("options", {}).values():
        table |= {key: PurePath(str(value)).name for key, value in table.items() if key.lower() in ("path", "file")}
    models = {name: member.identity for name, member in roster.items()}
    return design | {"models": models, "protocol": spec.protocol, "analysis": ANALYSIS}


def hash_of(plan: Plan) -> str:
    return hashlib.sha256(_canonical(plan).encode()).hexdigest()


def register(db: sqlite3.Connection, plan: Plan) -> Registration:
    """Registering a plan again keeps its first time."""
    earlier = json.dumps([id for (id,) in db.execute("SELECT id FROM experiments")])
    row = hash_of(plan), time.time(), _canonical(plan), earlier
    db.execute("INSERT OR IGNORE INTO registrations VALUES (?, ?, ?, ?)", row)
    (made,) = db.execute("SELECT time FROM registrations WHERE hash = ?", row[:1]).fetchone()
    return Registration(row[0], made, before_draws=True)


def add_look(db: sqlite3.Connection, experiment: str, draws: int, complete: bool) -> None:
    db.execute(
        """INSERT OR IGNORE INTO looks SELECT id, ?, ?, ?, json_extract(spec, '$.episodes') FROM experiments
        WHERE id = ? AND NOT EXISTS (SELECT 1 FROM looks WHERE experiment = id AND complete)""",
        (draws, complete, time.time(), experiment),
    )


def record(db: sqlite3.Connection, id: str, plan: Plan) -> Record:
    *earlier, own = _sharing(db, id)
    if "record" in own.versions:  # it came in a bundle, without the experiments that led to it
        return _thawed(own)
    launched = datetime.fromisoformat(own.created).timestamp() + 1  # `created` is in whole seconds
    looks: list[Look] = []
    stages: dict[tuple[int, ...], Stage] = {}
    for each in earlier:
        brought = _thawed(each) if "record" in each.versions else Record()
        seen = [look for look in _looks(db, each.id) if look.time <= launched]
        looks += [*brought.looks, *seen]
        stages |= {stage[1:-1]: stage for stage in brought.stages}
        if count := len(seen) + sum(look.experiment == each.id for look in brought.looks):
            stages[each.sizes] = Stage._make((each.id, *each.sizes, count))
    stages.pop(own.sizes, None)
    found = Record(None, (*looks, *_looks(db, id)), tuple(stages.values()), known="analysis" in own.versions)
    nearest = _nearest_registration(db, plan, [*earlier, own])
    return replace(found, departed=nearest) if nearest and nearest.departures else replace(found, registration=nearest)


class _Launch(NamedTuple):
    id: str
    created: str
    spec: dict[str, Any]
    versions: dict[str, Any]

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(self.spec[size] for size in _SIZES)


def _sharing(db: sqlite3.Connection, id: str) -> list[_Launch]:
    """The earlier experiments that have one of this one's snapshots, oldest first, and then itself."""
    rows = db.execute(
        """WITH own AS MATERIALIZED (SELECT snapshot FROM design WHERE experiment = :id AND condition = 'target')
        SELECT id, created, spec, versions FROM experiments e
        WHERE id = :id OR rowid < (SELECT rowid FROM experiments WHERE id = :id) AND EXISTS (
            SELECT 1 FROM own CROSS JOIN design d ON d.experiment = e.id AND d.snapshot = own.snapshot)
        ORDER BY rowid""",
        {"id": id},
    )
    return [_Launch(each, created, json.loads(spec), json.loads(versions)) for each, created, spec, versions in rows]


def _looks(db: sqlite3.Connection, id: str) -> list[Look]:
    query = "SELECT time, episodes, draws, complete FROM looks WHERE experiment = ? ORDER BY time"
    return [Look(id, when, episodes, draws, bool(whole)) for when, episodes, draws, whole in db.execute(query, (id,))]


def _thawed(launch: _Launch) -> Record:
    return TypeAdapter(Record).validate_python(launch.versions["record"])


def _nearest_registration(db: sqlite3.Connection, plan: Plan, launches: list[_Launch]) -> Registration | None:
    found = []
    for hash, made, text, earlier in db.execute("SELECT * FROM registrations ORDER BY time"):
        fixed = json.loads(text)
        if any(each.spec["name"] == fixed["name"] for each in launches):
            is_first = not set(json.loads(earlier)) & {each.id for each in launches}
            departures = tuple(sorted(key for key in fixed | plan if fixed.get(key) != plan.get(key)))
            found.append(Registration(hash, made, is_first, departures))
    return min(found, key=lambda each: len(each.departures), default=None)


def _canonical(plan: Plan) -> str:
    return json.dumps(plan, sort_keys=True, separators=(",", ":"))
