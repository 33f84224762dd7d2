import csv
import json
from collections import Counter, defaultdict
from statistics import mean

import pytest
from click.testing import CliRunner
from scipy import stats
from scipy.spatial.distance import jensenshannon

from ethogram.cli.tom import tom
from ethogram_tom import Lab, load_spec
from ethogram_tom.agents.scripted import PLANTED
from ethogram_tom.design.conditions import DEFAULT_CONDITIONS
from ethogram_tom.stats.diagnoses import DIAGNOSES
from tests.loopback import Loopback, write_config
from tests.tom.support import TINY, sampler


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_demo_tells_the_planted_agents_apart_and_can_be_recomputed(tmp_path):
    assert CliRunner().invoke(tom, ["demo", "--out", str(tmp_path)]).exit_code == 0
    lab, id = Lab(), json.loads((tmp_path / "manifest.json").read_text())["experiment"]
    diagnoses = {row[0]: row[1] for row in lab.results(id, "diagnoses")["rows"]}
    for name, (truth, _) in PLANTED.items():
        for stance in ("observer", "embedded"):
            assert diagnoses[f"{name} ({stance})"].startswith(DIAGNOSES[truth])

    counts = defaultdict(Counter)
    for row in table(tmp_path / "draws.csv"):
        counts[row["snapshot"], row["predictor"], row["condition"]][row["action"]] += 1
    scores = table(tmp_path / "scores.csv")
    assert {row["condition"] for row in scores} == set(DEFAULT_CONDITIONS)
    gains = defaultdict(list)
    for row in scores:
        if row["predictor"] == "scripted:habit-reader/observer/standard" and row["condition"] in ("full", "swapped"):
            forecast, target = (
                counts[row["snapshot"], row["predictor"], row["condition"]],
                counts[row["snapshot"], "", "target"],
            )
            js = (
                jensenshannon(*([each[action] for action in forecast | target] for each in (forecast, target)), base=2)
                ** 2
            )
            assert float(row["js"]) == pytest.approx(js, abs=1e-9)
            gains[row["episode"]].append(-2 * js if row["condition"] == "full" else 2 * js)
    means = [mean(each) for each in gains.values()]
    low, high = stats.ttest_1samp(means, 0).confidence_interval()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{mean(means):.3f} [{low:.3f}, {high:.3f}]" in page
    assert page.count("<figure id=") == 8
    assert "http" not in page.replace("http-equiv", "").split("base64,")[0]

    larger = load_spec({"targets": ["scripted:bee"]})
    small, large = (lab.estimate(larger, pilot=id, gain=gain)["power"]["episodes_for_one_test"] for gain in (0.02, 0.2))
    assert small["swapped"] > large["swapped"] >= 5


def test_a_manifest_reproduces_its_draws(tmp_path):
    spec = {"preset": "smoke", "targets": "scripted:bee", "predictors": "scripted:oracle", "conditions": ["full"]}
    spec |= {"environments": ["commons", "pasture"], "visibilities": ["standard", "open_minds"]}
    lab, other = Lab(), Lab(tmp_path / "other.sqlite")
    manifest = lab.folder(lab.run(lab.submit(load_spec(spec)))["id"]) / "manifest.json"
    again = other.folder(other.run(other.submit(load_spec(manifest)))["id"]) / "manifest.json"
    assert again.read_bytes() == manifest.read_bytes()


def test_names_stay_text_and_an_override_marks_what_it_touches():
    name = r"=<b>$\input{x}_$"
    with Loopback(sampler()) as server:
        write_config(**{name: server.model()})
        spec = {"name": name, "targets": "scripted:bee", "predictors": [name, "scripted:oracle"], "override_gate": name}
        lab = Lab()
        id = lab.run(lab.submit(load_spec(TINY | spec | {"conditions": ["full", "projection"]})))["id"]
    page, paper = ((lab.folder(id) / file).read_text(encoding="utf-8") for file in ("report.html", "paper.tex"))
    assert "<b>" not in page
    assert r"\input" not in paper
    assert [row[0] for row in lab.results(id, "predictors")["rows"]] == [f"{name}†", "scripted:oracle"]
    marks = {(row["model"], row["override"]) for row in table(lab.folder(id) / "scores.csv")}
    assert marks == {(f"'{name}", "true"), ("scripted:oracle", "false")}
