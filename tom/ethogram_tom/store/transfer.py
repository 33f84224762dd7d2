"""Copying one experiment, with all that it rests on, from one store to another."""

import json
import re
import sqlite3
from pathlib import Path, PureWindowsPath
from typing import Any

from ethogram_core import EthogramError
from ethogram_core.sqlite import writing
from ethogram_tom.design.cells import Draw

_FILE_PATH = re.compile(r"/|~|[A-Za-z]:[\\/]")
_CELLS = """CREATE TEMP TABLE used AS SELECT cell, max(wanted) AS wanted FROM (
    SELECT cell, wanted FROM other.design WHERE experiment = :id AND condition != 'rollout'
    UNION ALL SELECT cell, 1 << 31 FROM other.design WHERE experiment = :id AND condition = 'rollout'
    UNION ALL SELECT cell, 1 << 31 FROM other.moves WHERE experiment = :id
    UNION ALL SELECT again, wanted FROM other.rechecks WHERE experiment = :id) GROUP BY cell"""
_PLACES = (
    """INSERT OR IGNORE INTO prompts SELECT * FROM other.prompts
        WHERE id IN (SELECT prompt FROM other.cells JOIN used ON cell = id)""",
    """INSERT INTO main.cells (key, prompt) SELECT key, prompt FROM other.cells JOIN used ON cell = id WHERE true
        ORDER BY id ON CONFLICT (key) DO UPDATE SET prompt = coalesce(prompt, excluded.prompt)""",
    "CREATE TEMP TABLE moved (cell INTEGER PRIMARY KEY, here INTEGER, wanted INTEGER)",
    """INSERT INTO moved SELECT cell, ours.id, wanted FROM used
        JOIN other.cells theirs ON theirs.id = cell JOIN main.cells ours USING (key)""",
)
_CLASH = """SELECT 1 FROM moved JOIN other.draws theirs ON theirs.cell = moved.cell AND theirs.number < wanted
    JOIN main.draws ours ON ours.cell = here AND ours.number = theirs.number
    WHERE (ours.reply, ours.reply_id) != (theirs.reply, theirs.reply_id)"""
_ROWS = (
    "INSERT OR IGNORE INTO main.experiments SELECT * FROM other.experiments WHERE id = :id",
    """INSERT OR IGNORE INTO main.snapshots SELECT * FROM other.snapshots
        WHERE id IN (SELECT snapshot FROM other.design WHERE experiment = :id)""",
    f"""INSERT OR IGNORE INTO main.draws SELECT here, {", ".join(Draw._fields)}
        FROM moved JOIN other.draws USING (cell) WHERE number < wanted""",
    """INSERT OR IGNORE INTO main.design
        SELECT experiment, snapshot, agent, stance, visibility, condition, here, d.wanted, traded
        FROM other.design d JOIN moved USING (cell) WHERE experiment = :id""",
    """INSERT OR IGNORE INTO main.moves SELECT experiment, here, agent
        FROM other.moves JOIN moved USING (cell) WHERE experiment = :id""",
    """INSERT OR IGNORE INTO main.rechecks
        SELECT experiment, early.here, late.here, r.wanted, agent, snapshot, condition
        FROM other.rechecks r JOIN moved early USING (cell) JOIN moved late ON late.cell = again
        WHERE experiment = :id""",
    "INSERT OR IGNORE INTO main.endings SELECT * FROM other.endings WHERE experiment = :id",
)
_BORROWED = {
    "design": "snapshot, agent, stance, visibility, condition, cell, wanted, traded",
    "moves": "cell, agent",
    "rechecks": "cell, again, wanted, agent, snapshot, condition",
    "endings": "episode, env, players, outcome",
}


def copy_experiment(db: sqlite3.Connection, source: Path, id: str) -> None:
    """All of it or none. Draws that the store already holds must be the same ones."""
    db.execute("ATTACH ? AS other", (str(source),))
    try:
        db.execute("BEGIN")  # an immediate one would lock the source too
        with db:
            db.execute("UPDATE main.experiments SET id = id WHERE false")
            db.execute(_CELLS, {"id": id})
            for statement in _PLACES:
                db.execute(statement)
            if db.execute(_CLASH).fetchone():
                raise EthogramError(
                    f"This store has other draws of the prompts of {id}, and the two sets must not be mixed. Use a "
                    "new store for it, with --store or ETHOGRAM_STORE."
                )
            for statement in _ROWS:
                db.execute(statement, {"id": id})
            db.execute("DROP TABLE used")
            db.execute("DROP TABLE moved")
    finally:
        db.execute("DETACH other")


def borrow(db: sqlite3.Connection, lender: str, id: str) -> None:
    """Make one experiment's cells and episodes a part of another's."""
    with writing(db):
        for table, columns in _BORROWED.items():
            query = f"INSERT OR IGNORE INTO {table} SELECT ?, {columns} FROM {table} WHERE experiment = ?"
            db.execute(query, (id, lender))
        query = "UPDATE experiments SET abandoned = (SELECT abandoned FROM experiments WHERE id = ?) WHERE id = ?"
        db.execute(query, (lender, id))


def make_shareable(db: sqlite3.Connection, id: str, record: Any) -> None:
    """Take out every address and local path, and keep the `record` of looks, whose other experiments stay behind."""
    row = db.execute("SELECT spec, roster, versions FROM experiments WHERE id = ?", (id,)).fetchone()
    spec, roster, versions = map(json.loads, row)
    for table in spec["options"].values():
        table |= {key: _last_part(value) for key, value in table.items() if key.lower() in ("path", "file")}
    for member in roster:
        if member.get("certificate"):
            member["certificate"]["endpoint"] = ""
    # A local server may name its model by the file that it loaded, and so may the config.
    names = {name for (name,) in db.execute("SELECT DISTINCT served_by FROM draws")}
    names |= {each[part] for m in roster if (each := m.get("certificate")) for part in ("served_by", "model")}
    members = json.dumps(roster)
    with writing(db):
        for name in sorted(filter(_FILE_PATH.match, names), key=len, reverse=True):
            members = members.replace(json.dumps(name)[1:-1], json.dumps(_last_part(name))[1:-1])
            db.execute("UPDATE draws SET served_by = ? WHERE served_by = ?", (_last_part(name), name))
        db.execute(
            """UPDATE experiments SET spec = ?, roster = ?, versions = ?, message = '', pid = NULL,
            state = iif(state = 'done', state, 'interrupted') WHERE id = ?""",
            (json.dumps(spec), members, json.dumps(versions | {"record": record}), id),
        )
    db.execute("VACUUM")  # or the old values would stay in free pages


def _last_part(path: object) -> str:
    return PureWindowsPath(str(path)).name
