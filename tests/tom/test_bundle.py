"""A bundle is enough to reproduce a report and to add a predictor."""

import json

import pytest
from click.testing import CliRunner

from ethogram.cli.tom import tom
from ethogram_core import EthogramError
from ethogram_tom import Lab, Sampling, load_spec
from tests.loopback import Loopback, write_config
from tests.tom.support import TINY, rows, sampler, stored_draws

KEY = "made-up-key-0123456789"
SPEC = TINY | {"name": "study", "targets": "a", "target_draws": 2, "forecast_draws": 2}


@pytest.fixture
def author(tmp_path, monkeypatch, no_plots):
    """An experiment that was extended once, its bundle, and the address that served it."""
    monkeypatch.setenv("A_KEY", KEY)
    with Loopback(sampler()) as server:
        write_config(
            a=server.model(model="/home/alice/models/a.gguf", api_key_env="A_KEY", price={"input": 0, "output": 0})
        )
        lab = Lab(tmp_path / "author.sqlite")
        lab.onboard("a", Sampling())
        lab.run(lab.submit(load_spec(SPEC | {"name": "other-study", "seed": 1, "episodes": 1, "conditions": "full"})))
        lab.run(lab.submit(load_spec(SPEC | {"episodes": 1})))
        id = lab.run(lab.submit(load_spec(SPEC)))["id"]
    write_config()
    return lab, id, lab.export(id, tmp_path / "bundle", form="bundle"), server.url


def test_one_command_reproduces_every_table_with_no_config(author, tmp_path):
    lab, id, bundle, address = author
    before = {path: path.read_bytes() for path in bundle.rglob("*") if path.is_file()}
    command = ["reproduce", str(bundle), "--out", str(tmp_path / "again"), "--json"]
    result = CliRunner().invoke(tom, command, catch_exceptions=False)
    assert result.exit_code == 0 and set(json.loads(result.stdout)["same"]) == {p.name for p in bundle.glob("*.csv")}
    for table in bundle.glob("*.csv"):
        assert table.read_text() == (lab.folder(id) / table.name).read_text().replace("/home/alice/models/", "")
    assert (tmp_path / "again" / "paper.tex").read_bytes() == before[bundle / "paper.tex"]
    assert {path: path.read_bytes() for path in bundle.rglob("*") if path.is_file()} == before
    for private in (KEY, address.removeprefix("http://"), str(tmp_path), "other-study"):
        assert not [path.name for path, data in before.items() if private.encode() in data]
    assert b"alice" not in before[bundle / "manifest.json"]

    replies = [json.loads(line) for line in (bundle / "replies.jsonl").read_text().splitlines()]
    prompts = {json.loads(line)["id"] for line in (bundle / "prompts.jsonl").read_text().splitlines()}
    assert len(replies) == len(rows(bundle / "draws.csv"))
    called = [reply for reply in replies if reply["condition"] != "base_rate"]
    assert all(
        r["prompt"] in prompts and r["option_order"] and r["time"] and r["served_by"] == "a.gguf" for r in called
    )

    (bundle / "scores.csv").write_text("forged")
    result = CliRunner().invoke(tom, command, catch_exceptions=False)
    assert (result.exit_code, json.loads(result.stdout)["differing"]) == (1, ["scores.csv"])


def test_a_reader_adds_a_predictor_without_the_targets_model(author, tmp_path):
    _, _, bundle, _ = author
    (spec := bundle / "add-predictor.toml").write_text(spec.read_text().replace("NAME", "b"))
    with Loopback(sampler()) as server:
        write_config(b=server.model(model="b"))
        lab = Lab(tmp_path / "reader.sqlite")
        lab.onboard("b", Sampling())
        server.calls.clear()
        planned = lab.estimate(load_spec(spec))
        status = lab.run(lab.submit(load_spec(spec)))
        assert (status["state"], planned["calls"]) == ("done", len(server.calls))
        assert lab.run(lab.resubmit(status["id"]))["state"] == "done"
    draws = rows(lab.folder(status["id"]) / "draws.csv")
    theirs, added = ([row for row in draws if (row["model"] == "b") == is_new] for is_new in (False, True))
    assert theirs == rows(bundle / "draws.csv") and len(added) == len(server.calls)
    cells = lambda some: {(row["snapshot"], row["condition"]) for row in some}  # noqa: E731
    assert cells(added) == cells(row for row in theirs if row["model"] == "a" and "self" not in row["condition"])
    with pytest.raises(EthogramError, match="episodes: the bundle's experiment has fixed this"):
        load_spec({"bank": str(bundle), "episodes": 9})


def test_a_bundle_is_never_mixed_with_other_draws_of_its_prompts(author, tmp_path):
    _, _, bundle, _ = author
    model = sampler()
    with Loopback(
        lambda call: model(call).text.replace("a reason", "another") if call.system else model(call)
    ) as server:
        write_config(a=server.model(model="/home/alice/models/a.gguf"))
        lab = Lab(tmp_path / "reader.sqlite")
        lab.onboard("a", Sampling())
        lab.run(lab.submit(load_spec(SPEC | {"conditions": "full"})))
    before = stored_draws(lab)
    with pytest.raises(EthogramError, match="must not be mixed"):
        lab.submit(load_spec({"bank": str(bundle)}))
    assert stored_draws(lab) == before
