import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from ethogram.cli.tom import tom
from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from ethogram_tom.store import schema
from tests.loopback import Loopback, write_config
from tests.tom.support import rows, sampler, stored_draws


@pytest.fixture
def old(tmp_path):
    """A store as version 1 wrote it. Never regenerate the file: add another for each new version."""
    return Lab(shutil.copy(Path(__file__).with_name("store_v1.sqlite"), tmp_path))


def assert_whole(lab):
    (run,) = lab.describe()["experiments"]
    assert [row[4] for row in lab.results(run["id"], "models")["rows"]] == ["72"]
    assert len(lab.results(run["id"], "gate")["rows"]) == 4
    snapshot = lab.inspect(run["id"])["rows"][0][0]
    assert "private goal" in lab.inspect(run["id"], snapshot, part="prompt")["text"]
    assert lab.inspect(run["id"], snapshot, part="events")["rows"]


def test_a_first_version_store_opens_whole(old):
    assert_whole(old)


def test_a_second_version_store_opens_whole(tmp_path):
    lab = Lab(shutil.copy(Path(__file__).with_name("store_v2.sqlite"), tmp_path))
    (run,) = lab.describe()["experiments"]
    assert lab.status(run["id"])["open_batches"] == {"b": "msgbatch_0"}
    assert lab.results(run["id"], "endings")["rows"][0][3] == "reviewer_approved"
    assert "private goal" in str(lab.inspect(run["id"], lab.inspect(run["id"])["rows"][0][0], part="events"))


def test_a_migration_applies_whole_or_not_at_all(old, monkeypatch):
    before, known = stored_draws(old), schema.MIGRATIONS
    monkeypatch.setattr(schema, "MIGRATIONS", [*known, ("DELETE FROM draws", "NOT SQL")])
    with pytest.raises(EthogramError, match="It is unchanged"):
        old.describe()
    monkeypatch.setattr(schema, "MIGRATIONS", [*known, ("ALTER TABLE draws ADD COLUMN later TEXT",)])
    assert_whole(old)
    assert stored_draws(old) == before
    monkeypatch.setattr(schema, "MIGRATIONS", known)
    with pytest.raises(EthogramError, match="newer Ethogram"):
        old.describe()


def test_other_files_are_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE notes (text)")
    (tmp_path / "notes.txt").write_text("not a database")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(EthogramError, match="path"):
            Lab(path).describe()
        assert path.read_bytes() == before


# Each release wrote its file, and these are digests of the draws.csv that it exported for each experiment.
RELEASES = {
    "f512e4e": {
        "finished-d65814e1": "0f737374be5c",
        "company-5924fa44": "467558786006",
        "stopped-050c01dd": "9a2aa79bd308",
    },
    "582fec5": {
        "finished-c9d3e5b7": "21d62892b702",
        "company-62c5bce8": "806d81f5b94c",
        "stopped-9043df8a": "ed9b39484303",
    },
}


def written_by(release, tmp_path):
    return Lab(shutil.copy(Path(__file__).with_name(f"store_{release}.sqlite"), tmp_path))


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_store_opens_inspects_and_reports_whole(release, tmp_path, no_plots):
    lab = written_by(release, tmp_path)
    before = stored_draws(lab)
    assert {run["id"] for run in lab.describe()["experiments"]} == set(RELEASES[release])
    for id, digest in RELEASES[release].items():
        page = lab.export(id)
        columns = "snapshot", "predictor", "condition", "draw", "action"
        draws = sorted([row[key] for key in columns] for row in rows(page.with_name("draws.csv")))
        assert hashlib.sha256(json.dumps(draws).encode()).hexdigest()[:12] == digest
        assert ("protocol 1" in " ".join(lab.results(id)["caveats"])) == (release == "582fec5")
        snapshot = lab.inspect(id)["rows"][0][0]
        assert "The possible actions" in lab.inspect(id, snapshot, part="prompt")["text"]
        assert lab.inspect(id, snapshot, part="events")["rows"]
    assert stored_draws(lab) == before


def test_protocol_1_says_what_to_do_instead_of_running(tmp_path, no_plots):
    lab, id = written_by("582fec5", tmp_path), next(id for id in RELEASES["582fec5"] if id.startswith("stopped"))
    manifest = lab.export(id).with_name("manifest.json")
    unnamed = {"manifest_version": 1, "spec": {"targets": "scripted:bee"}}
    for launch in (lambda: lab.resubmit(id), lambda: lab.run(id), lambda: lab.submit(load_spec(manifest))):
        with pytest.raises(EthogramError, match="set protocol = 2"):
            launch()
    assert (load_spec(unnamed).protocol, lab.status(id)["state"]) == (1, "capped")
    assert "protocol = 2" in lab.status(id)["next"]


def test_the_last_releases_draws_are_used_again_from_another_port(tmp_path, no_plots):
    lab, id = written_by("f512e4e", tmp_path), next(id for id in RELEASES["f512e4e"] if id.startswith("stopped"))
    before, price = stored_draws(lab), {"input": 1, "output": 5}
    with Loopback(sampler()) as server:
        write_config(5, a=server.model(model="a", price=price), b=server.model("anthropic", model="b", price=price))
        for name in "ab":
            lab.onboard(name, Sampling())
        server.calls.clear()
        assert lab.run(lab.resubmit(id, 5))["state"] == "done"
    assert before < stored_draws(lab) and 0 < len(server.calls) == len(stored_draws(lab) - before) < 50
    assert {call.body["model"] for call in server.calls} == {"a"}
    assert not any(
        "Choose your action" in call.messages[0] and "private goal" in call.messages[0] for call in server.calls
    )


@pytest.mark.parametrize("harm", ["cut short", "a hole", "no header"])
def test_a_damaged_store_says_so_and_what_is_left_can_be_saved_and_resumed(tmp_path, harm, no_plots):
    lab, saved = Lab(tmp_path / "lab.sqlite"), Lab(tmp_path / "saved.sqlite")
    id = lab.run(lab.submit(load_spec({"targets": "scripted:bee", "episodes": 5})))["id"]
    draws, whole, found = stored_draws(lab), lab.path.read_bytes(), lab.results(id)
    middle = len(whole) // 8192 * 4096
    start, end = {"cut short": (middle * 3 // 2, None), "a hole": (middle, middle + 40960), "no header": (0, 100)}[harm]
    broken = whole[:start] + (b"\xff" * (end - start) + whole[end:] if end else b"")
    lab.path.write_bytes(broken)
    with pytest.raises(EthogramError, match=r"is damaged.*ethogram tom salvage"):
        lab.export(id)
    result = CliRunner().invoke(tom, ["salvage", str(saved.path), "--store", str(lab.path)])
    assert (result.exit_code, lab.path.read_bytes()) == (0, broken)
    assert stored_draws(saved) <= draws
    assert len(stored_draws(saved)) >= len(draws) * (1 if harm == "no header" else 0.3)
    assert saved.run(saved.resubmit(id))["state"] == "done"
    assert (stored_draws(saved), saved.results(id)) == (draws, found)
    with pytest.raises(EthogramError, match="exists already"):
        lab.salvage(saved.path)
