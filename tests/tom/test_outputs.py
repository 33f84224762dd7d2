"""No report replaces a file that Ethogram did not write, or that was edited since."""

import json

import pytest
from click.testing import CliRunner

from ethogram.cli.tom import tom
from ethogram_tom import Lab, load_spec
from tests.tom.support import TINY

SPEC = TINY | {"targets": "scripted:bee", "conditions": "full"}


@pytest.mark.parametrize("name", ["paper.tex", "manifest.json", "scores.csv"])
@pytest.mark.parametrize("whose", ["the user's own", "ours, edited"])
def test_a_run_keeps_the_users_files(tmp_path, name, whose, no_plots):
    (tmp_path / "s.json").write_text(json.dumps(SPEC))
    (paper := tmp_path / "paper").mkdir()
    command = ["run", str(tmp_path / "s.json"), "--out", str(paper)]
    if whose == "ours, edited":
        assert [CliRunner().invoke(tom, command).exit_code for _ in range(2)] == [0, 0]
    (paper / name).write_text("A year's work.")
    refused = CliRunner().invoke(tom, command)
    assert (paper / name).read_text() == "A year's work."
    assert refused.exit_code == 1 and name in str(refused.exception)
    assert "failed" not in CliRunner().invoke(tom, ["describe"]).output
    assert CliRunner().invoke(tom, [*command, "--overwrite"]).exit_code == 0
    assert (paper / name).read_text() != "A year's work."


def test_beside_the_store_a_new_report_goes_next_to_an_edited_one(no_plots):
    lab = Lab()
    id = lab.run(lab.submit(load_spec(SPEC)))["id"]
    (lab.folder(id) / "paper.tex").write_text("A year's work.")
    again = lab.run(lab.resubmit(id))
    assert (lab.folder(id) / "paper.tex").read_text() == "A year's work."
    assert again["report"] == str(lab.folder(id) / "report-2" / "report.html") == str(lab.export(id))
