"""An environment in one file runs only if the user allows that file."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from ethogram.cli.tom import tom
from ethogram_core import EthogramError, config_path
from ethogram_tom import Lab, load_spec

AUCTION = (Path(__file__).parents[2] / "examples" / "lab" / "auction.py").read_text(encoding="utf-8")


@pytest.fixture
def spec(tmp_path, monkeypatch, no_plots):
    monkeypatch.setenv("ETHOGRAM_ENVIRONMENT_FILES", "")  # so that what a command allows ends with the test
    (tmp_path / "My Game.py").write_text(f"{AUCTION}\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n", encoding="utf-8")
    fields = {"preset": "smoke", "targets": "scripted:bee", "environments": ["My Game.py"], "conditions": "full"}
    (tmp_path / "spec.json").write_text(json.dumps(fields))
    return tmp_path / "spec.json"


def allow(*files):
    config_path().parent.mkdir(parents=True, exist_ok=True)
    config_path().write_text(f"environment_files = {json.dumps(list(map(str, files)))}")


def test_a_spec_alone_runs_nothing(spec):
    allow(spec.with_name("another.py"))
    for attempt in (Lab().estimate, Lab().submit, Lab().register, lambda design: list(Lab.check(spec=design))):
        with pytest.raises(EthogramError, match="Only the user can allow"):
            attempt(load_spec(spec))
    assert not spec.with_name("ran").exists()


def test_the_command_line_allows_it(spec):
    result = CliRunner().invoke(tom, ["run", str(spec), "--allow-file", str(spec.with_name("My Game.py")), "--json"])
    assert json.loads(result.stdout)["state"] == "done"
    assert CliRunner().invoke(tom, ["check", str(spec.with_name("My Game.py")), "--seeds", "1"]).exit_code == 0


def test_its_draws_follow_its_content_and_not_its_place(spec, tmp_path):
    moved = Path(shutil.copytree(tmp_path, tmp_path / "moved"))
    allow(game := spec.with_name("My Game.py"), moved / game.name)
    lab = Lab()
    id = lab.run(lab.submit(load_spec(spec)))["id"]
    assert lab.estimate(load_spec(moved / spec.name))["calls"] == 0
    game.write_text(AUCTION + "# edited\n", encoding="utf-8")
    assert lab.estimate(load_spec(spec))["reused_draws"] == 0
    with pytest.raises(EthogramError, match="An environment or its tasks have changed"):
        lab.resubmit(id)
    allow()
    assert lab.export(id).exists()


@pytest.mark.parametrize(
    ("addition", "fault"),
    [
        (
            "import random\nold = Auction.start\nAuction.start = lambda self, _: old(self, random.getrandbits(30))",
            "seeded replay",
        ),
        ("raise KeyError('oops')", "did not load: KeyError"),
        ("del Auction", "must define one class"),
    ],
)
def test_a_broken_one_is_refused(spec, addition, fault):
    allow(game := spec.with_name("My Game.py"))
    game.write_text(f"{AUCTION}\n{addition}\n", encoding="utf-8")
    with pytest.raises(EthogramError, match=fault):
        Lab().submit(load_spec(spec))
