"""Reading and writing the store."""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ethogram_core import EthogramError
from ethogram_core.documents import suggest
from ethogram_core.sqlite import writing
from ethogram_tom.agents.certificate import Certificate
from ethogram_tom.agents.roster import Member, Roster
from ethogram_tom.design.cells import Cell, Draw
from ethogram_tom.design.conditions import embedded_seat
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.design.spec import Spec
from ethogram_tom.envs.snapshots import Ending, Snapshot
from ethogram_tom.hashing import digest
from ethogram_tom.store import looks, transfer
from ethogram_tom.store.rows import Experiment, Mark, OpenBatch, Placed, Recheck, Served, Site, Watched
from ethogram_tom.store.schema import open_store

Batch = tuple[str, Prompt | None, Sequence[Draw]]  # a cell's key, its prompt, and new draws

_ADD_DRAW = f"INSERT INTO draws (cell, {', '.join(Draw._fields)}) VALUES (?{', ?' * len(Draw._fields)})"


class Store:
    """One connection, for one thread. Use with `contextlib.closing`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = open_store(path)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Reads inside see one moment, even while a run is writing."""
        self._db.execute("BEGIN")
        with self._db:
            yield

    def enrol(self, id: str, spec: Spec, roster: Roster, versions: dict[str, Any], cap: float) -> None:
        """Record a launch. Launching again keeps the draws and the spending."""
        members = json.dumps([member.model_dump(mode="json") for member in roster.values()])
        created = datetime.now(UTC).isoformat(timespec="seconds")
        self._db.execute(
            """INSERT INTO experiments (id, created, spec, roster, versions, state, launched, cap, total)
            VALUES (?, ?, ?, ?, ?, 'starting', ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET state = 'starting', message = '', cancel = 0, spec = excluded.spec,
                roster = excluded.roster, launched = excluded.launched, cap = excluded.cap""",
            (id, created, spec.model_dump_json(), members, json.dumps(versions), time.time(), cap, spec.planned_draws),
        )

    def update(self, id: str, **columns: str | float) -> None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        self._db.execute(f"UPDATE experiments SET {assignments} WHERE id = ?", (*columns.values(), id))

    def experiment_ids(self) -> list[str]:
        """Newest first."""
        return [id for (id,) in self._db.execute("SELECT id FROM experiments ORDER BY rowid DESC")]

    def experiment(self, id: str) -> Experiment:
        cursor = self._db.cursor()
        cursor.row_factory = sqlite3.Row
        row = cursor.execute("SELECT * FROM experiments WHERE id = ?", (id,)).fetchone()
        if row is None:
            raise EthogramError(f"No experiment has the id `{id[:100]}`. {suggest(id, self.experiment_ids()[:20])}")
        spec = Spec.model_validate({"protocol": 1} | json.loads(row["spec"]))  # the first went unnamed
        members = (Member.model_validate({"sampling": spec.sampling} | each) for each in json.loads(row["roster"]))
        parsed = {
            "spec": spec,
            "roster": {member.name: member for member in members},
            "versions": json.loads(row["versions"]),
        }
        return Experiment(**dict(row) | parsed)

    def experiments(self) -> list[Experiment]:
        """Newest first."""
        return [self.experiment(id) for id in self.experiment_ids()]

    def add_look(self, experiment: Experiment) -> None:
        """Results are about to be shown. Showing the same draws again is no further look."""
        if experiment.phase in ("draws", "report"):
            looks.add_look(self._db, experiment.id, experiment.done, experiment.phase == "report")

    def register(self, plan: looks.Plan) -> looks.Registration:
        return looks.register(self._db, plan)

    def record(self, id: str) -> looks.Record:
        """What was registered, looked at and extended on the way to this experiment."""
        experiment = self.experiment(id)
        return looks.record(self._db, id, looks.plan_of(experiment.spec, experiment.roster))

    def add_import(self, id: str, summary: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO imports VALUES (?, ?)", (id, summary))

    def imported(self, id: str) -> str:
        """What a pass over some logs found, or nothing if it has not been made."""
        row = self._db.execute("SELECT summary FROM imports WHERE id = ?", (id,)).fetchone()
        return row[0] if row else ""

    def copy_in(self, source: Path, id: str) -> None:
        transfer.copy_experiment(self._db, source, id)

    def borrow(self, lender: str, id: str) -> None:
        transfer.borrow(self._db, lender, id)

    def make_shareable(self, id: str, record: looks.Record) -> None:
        transfer.make_shareable(self._db, id, record.frozen())

    def is_cancelled(self, id: str) -> bool:
        return bool(self._db.execute("SELECT cancel FROM experiments WHERE id = ?", (id,)).fetchone()[0])

    def add_batch(self, experiment: str, agent: str, batch: OpenBatch) -> None:
        query = "INSERT INTO batches (experiment, agent, id, held, requests) VALUES (?, ?, ?, ?, ?)"
        self._db.execute(query, (experiment, agent, *batch))

    def open_batch(self, experiment: str, agent: str) -> OpenBatch | None:
        query = "SELECT id, held, requests FROM batches WHERE experiment = ? AND agent = ? AND cost IS NULL"
        row = self._db.execute(query, (experiment, agent)).fetchone()
        return OpenBatch(*row) if row else None

    def close_batch(self, id: str, cost: float) -> None:
        self._db.execute("UPDATE batches SET cost = ? WHERE id = ?", (cost, id))

    def batch_owner(self, id: str) -> str | None:
        row = self._db.execute("SELECT experiment FROM batches WHERE id = ?", (id,)).fetchone()
        return row[0] if row else None

    def add_ending(self, experiment: str, ending: Ending) -> None:
        found = {**ending.outcome, **{name: float(score) for name, score in ending.scores.items()}}
        row = experiment, ending.episode, ending.env, json.dumps(ending.players), json.dumps(found)
        self._db.execute("INSERT OR REPLACE INTO endings VALUES (?, ?, ?, ?, ?)", row)

    def endings(self, experiment: str) -> list[Ending]:
        query = "SELECT episode, env, players, outcome FROM endings WHERE experiment = ? ORDER BY episode"
        endings = []
        for episode, env, cast, text in self._db.execute(query, (experiment,)):
            found = json.loads(text)
            scores = {name: value for name, value in found.items() if isinstance(value, float)}
            verdicts = {name: value for name, value in found.items() if name not in scores}
            endings.append(Ending(episode, env, json.loads(cast), verdicts, scores))
        return endings

    def watched(self, experiment: str) -> list[Watched]:
        rows = self._db.execute(
            """SELECT s.id, episode, round, objective, move.agent, action, w.agent, w.visibility, w.cell, w.wanted
            FROM design move JOIN snapshots s ON s.id = move.snapshot JOIN draws ON draws.cell = move.cell
            JOIN design w ON w.experiment = move.experiment AND w.snapshot = s.id AND w.condition = 'watch'
            WHERE move.experiment = ? AND move.condition = 'rollout' AND action IS NOT NULL
            ORDER BY episode, round, s.id, w.agent, w.visibility""",
            (experiment,),
        )
        return [Watched(*row) for row in rows]

    def add_certificate(self, certificate: Certificate) -> None:
        row = certificate.key, certificate.model_dump_json()
        self._db.execute("INSERT INTO certificates (key, body) VALUES (?, ?)", row)

    def certificate(self, key: str) -> Certificate | None:
        """The latest one."""
        row = self._db.execute("SELECT body FROM certificates WHERE key = ? ORDER BY id DESC", (key,)).fetchone()
        return Certificate.model_validate_json(row[0]) if row else None

    def versions_certified(self, key: str) -> set[str]:
        """Every model that has ever answered the gate under these settings."""
        query = "SELECT json_extract(body, '$.served_by') FROM certificates WHERE key = ?"
        return {served for (served,) in self._db.execute(query, (key,))}

    def add_snapshots(self, snapshots: Iterable[Snapshot], prompts: Iterable[Prompt] = ()) -> None:
        with writing(self._db):
            for prompt in prompts:
                self._add_prompt(prompt)
            for snapshot in snapshots:
                turn, scene, seat = snapshot.turn, snapshot.world.scene, embedded_seat(snapshot)
                self._db.execute(
                    "INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        *(snapshot.id, snapshot.env, snapshot.episode, turn.round, turn.seat, turn.decision),
                        json.dumps([option.id for option in turn.options]),
                        scene.setting,
                        "covert" if turn.seat in scene.covert else "honest",
                        snapshot.player(seat).key if seat else "",
                        zlib.compress(snapshot.freeze().encode()),
                    ),
                )

    def snapshot(self, id: str) -> Snapshot:
        (body,) = self._db.execute("SELECT body FROM snapshots WHERE id = ?", (id,)).fetchone()
        return Snapshot.thaw(zlib.decompress(body).decode())

    def sites(self, experiment: str, condition: str = "target") -> list[Site]:
        """The frozen snapshots, or with `rollout` the watched moves."""
        rows = self._db.execute(
            """SELECT s.id, env, episode, round, role, decision, actions, setting, objective, embedded_player, agent
            FROM design JOIN snapshots s ON s.id = snapshot WHERE experiment = ? AND condition = ?
            ORDER BY env, episode, round, role, s.id""",
            (experiment, condition),
        )
        return [site._replace(actions=json.loads(row[6])) for row in rows for site in [Site(*row)]]

    def place(self, experiment: str, cells: Iterable[Cell]) -> None:
        """Make these cells part of an experiment's design."""
        with writing(self._db):
            for cell in cells:
                where = experiment, cell.snapshot.id, cell.agent, cell.stance, cell.visibility, cell.condition
                row = *where, self._cell_id(cell.key), cell.wanted, cell.traded
                self._db.execute("INSERT OR REPLACE INTO design VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def keep_to(self, experiment: str, snapshots: set[str]) -> None:
        """Take other snapshots out of the design. After a salvage, an episode that lost a move goes another way."""
        with writing(self._db):
            query = "SELECT snapshot FROM design WHERE experiment = ? AND condition IN ('target', 'rollout')"
            for (snapshot,) in self._db.execute(query, (experiment,)).fetchall():
                if snapshot not in snapshots:
                    self._db.execute("DELETE FROM design WHERE experiment = ? AND snapshot = ?", (experiment, snapshot))

    def design(self, experiment: str, snapshot: str, *, watched: bool = False) -> list[Placed]:
        """The cells that are scored at a snapshot, or else the move that was watched there and its forecasts."""
        rows = self._db.execute(
            """SELECT snapshot, agent, stance, visibility, condition, cell, wanted, prompt, traded
            FROM design JOIN cells ON id = cell
            WHERE experiment = ? AND snapshot = ? AND (condition IN ('rollout', 'watch')) = ?
            ORDER BY agent, stance, visibility, condition""",
            (experiment, snapshot, watched),
        )
        return [Placed._make((*row[:-1], bool(row[-1]))) for row in rows]

    def add_moves(self, experiment: str, cells: Iterable[Cell]) -> None:
        with writing(self._db):
            rows = [(experiment, self._cell_id(cell.key), cell.agent) for cell in cells]
            self._db.executemany("INSERT OR IGNORE INTO moves VALUES (?, ?, ?)", rows)

    def add_rechecks(self, experiment: str, pairs: Iterable[tuple[Cell, Cell]]) -> None:
        """Each early cell, with the cell of its late draws."""
        with writing(self._db):
            for early, late in pairs:
                cells = self._cell_id(early.key), self._cell_id(late.key)
                row = experiment, *cells, late.wanted, early.agent, early.snapshot.id, early.condition
                self._db.execute("INSERT OR IGNORE INTO rechecks VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def rechecks(self, experiment: str) -> list[Recheck]:
        query = f"SELECT {', '.join(Recheck._fields)} FROM rechecks WHERE experiment = ? ORDER BY 1, 2, 3, 4"
        return [Recheck(*row) for row in self._db.execute(query, (experiment,))]

    def served(self, experiment: str) -> list[Served]:
        rows = self._db.execute(
            """WITH used AS (
                SELECT agent, cell, max(wanted) AS wanted, iif(condition = 'target', 'target', 'forecast') AS kind
                FROM design WHERE experiment = :id AND condition NOT IN ('base_rate', 'rollout') GROUP BY cell
                UNION ALL SELECT agent, cell, 1 << 31, 'rollout' FROM moves WHERE experiment = :id)
            SELECT agent, served_by, fingerprint, kind, count(*), min(time), max(time)
            FROM used JOIN draws USING (cell) WHERE number < wanted AND action IS NOT NULL
            GROUP BY 1, 2, 3, 4 ORDER BY 1, 6, 2, 3, 4""",
            {"id": experiment},
        )
        return [Served(*row) for row in rows]

    def add_draws(self, batches: Sequence[Batch]) -> None:
        with writing(self._db):
            addresses: dict[int, str] = {}
            for key, prompt, draws in batches:
                if prompt and id(prompt) not in addresses:
                    addresses[id(prompt)] = self._add_prompt(prompt)
                cell = self._cell_id(key)
                self._db.execute("UPDATE cells SET prompt = ? WHERE id = ?", (addresses.get(id(prompt)), cell))
                rows = [(cell, *draw) for draw in draws]
                self._db.executemany(_ADD_DRAW, rows)

    def draws(self, key: str, below: int) -> list[Draw]:
        """A cell's draws with numbers under a limit. Another experiment may have made more."""
        row = self._db.execute("SELECT id FROM cells WHERE key = ?", (key,)).fetchone()
        return self.draws_in(row[0], below) if row else []

    def draws_in(self, cell: int, below: int) -> list[Draw]:
        query = f"SELECT {', '.join(Draw._fields)} FROM draws WHERE cell = ? AND number < ? ORDER BY number"
        return [Draw(*row) for row in self._db.execute(query, (cell, below))]

    def outcomes(self, cell: int, below: int) -> list[tuple[int, str | None, str | None]]:
        """The number, action and fault of each draw, without the weight of its reply."""
        query = "SELECT number, action, fault FROM draws WHERE cell = ? AND number < ? ORDER BY number"
        return self._db.execute(query, (cell, below)).fetchall()

    def marks(self, cell: int, below: int) -> list[Mark]:
        query = f"SELECT {', '.join(Mark._fields)} FROM draws WHERE cell = ? AND number < ? ORDER BY number"
        return [Mark(*row) for row in self._db.execute(query, (cell, below))]

    def replies(self, cell: int, below: int) -> list[tuple[int, str | None, str | None, str, str]]:
        """The same, with each draw's order of options and its raw reply."""
        query = "SELECT number, action, fault, option_order, reply FROM draws WHERE cell = ? AND number < ? ORDER BY 1"
        return self._db.execute(query, (cell, below)).fetchall()

    def prompt(self, cell: int, wording: str = "") -> Prompt | None:
        query = "SELECT body FROM cells JOIN prompts ON prompts.id = prompt WHERE cells.id = ?"
        row = self._db.execute(query, (cell,)).fetchone()
        return Prompt.thaw(zlib.decompress(row[0])).worded(wording) if row else None

    def prompt_at(self, address: str) -> Prompt:
        (body,) = self._db.execute("SELECT body FROM prompts WHERE id = ?", (address,)).fetchone()
        return Prompt.thaw(zlib.decompress(body))

    def _add_prompt(self, prompt: Prompt) -> str:
        body = prompt.freeze()
        address = digest(body)
        if not self._db.execute("SELECT 1 FROM prompts WHERE id = ?", (address,)).fetchone():
            self._db.execute("INSERT INTO prompts VALUES (?, ?)", (address, zlib.compress(body.encode())))
        return address

    def _cell_id(self, key: str) -> int:
        row = self._db.execute("SELECT id FROM cells WHERE key = ?", (key,)).fetchone()
        return int(row[0] if row else self._db.execute("INSERT INTO cells (key) VALUES (?)", (key,)).lastrowid or 0)
