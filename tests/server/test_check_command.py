"""The check as a team runs it: its totals, dismissals, SARIF, the staged files and the pre-commit hook."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
import sarif_om
from click.testing import CliRunner

from ethogram.cli import main
from tests.project import likely

DISMISSED = ".ethogram/dismissed.jsonl"


def shop(make, tills=1):
    till = "from tax import levy\n\n\ndef ring():\n    return levy({})\n"
    files = {f"till {number}.py" if number == 2 else f"till{number}.py": till.format(number) for number in range(tills)}
    project = make(files | {"tax.py": "def levy(amount):\n    return amount\n"}).commit()
    project.replace("tax.py", "(amount)", "(amount, rate)")
    return project


def run(project, command, *arguments):
    return CliRunner().invoke(main, [command, "--repo", str(project.root), *arguments])


def test_every_broken_file_is_counted_and_named(make):
    project = shop(make, 41)
    answer = project.handbook.check_change()
    assert (answer["total"], len(likely(answer)), answer["verdict"]) == (41, 41, "broken")
    assert sum(bool(file["sites"]) for file in answer["files"]) == 6
    assert "35 more" in answer["more"]
    assert len(json.dumps(answer)) < 10_000
    cut = project.handbook.check_change(limit=2)
    assert (len(cut["files"]), len(cut["more_likely"]), cut["total"]) == (2, 39, 41)
    result = run(project, "check")
    assert (result.exit_code, "41 files, with 6 shown" in result.output, result.output.count("till")) == (1, True, 41)


def test_code_that_cannot_be_read_is_never_called_clear(make):
    project = shop(make, 0)
    assert run(project, "check").exit_code == 0
    project.write({"data.json": b"[" + b"1,\n" * 700_000 + b"1]"})
    result = run(project, "check")
    assert (result.exit_code, "data.json" in result.output, "Nothing is likely" in result.output) == (0, True, False)
    project.replace("tax.py", "rate)", "rate")
    answer = project.handbook.check_change()
    assert (answer["verdict"], answer["unchecked"][0]["path"]) == ("incomplete", "tax.py")
    assert run(project, "check").exit_code == 2


def test_a_dismissal_holds_until_a_cited_line_changes(make):
    project = shop(make)
    id_ = project.handbook.check_change()["files"][0]["sites"][0]["id"]
    assert id_ in run(project, "check").output
    assert run(project, "dismiss", "0000", "--reason", "No.").exit_code == 2
    assert run(project, "dismiss", id_, "--reason", " ").exit_code == 2
    assert not (project.root / DISMISSED).exists()
    assert run(project, "dismiss", id_, "--reason", "The till goes next week.").exit_code == 0
    project.replace("till0.py", "def ring", "# Moved down.\ndef ring")
    result = run(project, "check")
    assert (result.exit_code, "The till goes next week." in result.output) == (0, True)

    project.replace("till0.py", "levy(0)", "levy(7)")
    assert run(project, "check").exit_code == 1
    run(project, "dismiss", project.handbook.check_change()["files"][0]["sites"][0]["id"], "--reason", "Still going.")
    assert [json.loads(line)["reason"] for line in (project.root / DISMISSED).read_text().splitlines()] == [
        "Still going."
    ]

    project.write({DISMISSED: b"\xef\xbb\xbf\r\n<<<<<<< HEAD\r\n"})
    result = run(project, "check")
    assert (result.exit_code, "line 2" in result.output) == (2, True)


def test_only_what_is_staged_counts_with_staged(make):
    project = shop(make)
    assert run(project, "check", "--staged").exit_code == 0
    project.git("add", "tax.py")
    assert run(project, "check", "--staged").exit_code == 1
    project.replace("till0.py", "levy(0)", "levy(0, 2)")
    assert (run(project, "check").exit_code, run(project, "check", "--staged").exit_code) == (0, 1)
    project.git("add", "till0.py")
    project.write({"draft.py": "from tax import levy\n\nlevy(1)\n"})
    assert run(project, "check", "--staged").exit_code == 0


def fits(value, kind):
    """Whether an object has the required properties of a class of the SARIF object model, and no others."""
    fields = {field.metadata["schema_property_name"]: field for field in attrs.fields(kind)}
    required = {name for name, field in fields.items() if field.default is attrs.NOTHING}
    return required <= value.keys() <= fields.keys()


def test_sarif(make, tmp_path):
    project = shop(make, 9)
    project.write({"bad.py": "def broken(:\n"})
    run(project, "dismiss", project.handbook.check_change()["files"][1]["sites"][0]["id"], "--reason", "Unused.")
    assert run(project, "check", "--sarif", str(tmp_path / "out.sarif")).exit_code == 1
    log = json.loads((tmp_path / "out.sarif").read_text())
    assert log.pop("properties").keys() == {"seal"}
    assert json.loads(run(project, "check", "--sarif", "-").output) == log
    (scan,) = log["runs"]
    first, *_, last = scan["results"]
    place = first["locations"][0]["physicalLocation"]
    notification = scan["invocations"][0]["toolExecutionNotifications"][0]
    assert (len(scan["results"]), first["level"], first["ruleId"]) == (9, "error", "broken-call")
    assert (place["artifactLocation"]["uri"], place["region"]) == ("till%202.py", {"startLine": 5})
    assert last["suppressions"][0]["justification"] == "Unused."
    parts = [
        (log, sarif_om.SarifLog),
        (scan, sarif_om.Run),
        (scan["tool"]["driver"], sarif_om.ToolComponent),
        (scan["tool"]["driver"]["rules"][0], sarif_om.ReportingDescriptor),
        (scan["invocations"][0], sarif_om.Invocation),
        (notification, sarif_om.Notification),
        (first, sarif_om.Result),
        (last, sarif_om.Result),
        (last["suppressions"][0], sarif_om.Suppression),
        (first["relatedLocations"][0], sarif_om.Location),
        (place, sarif_om.PhysicalLocation),
        (place["artifactLocation"], sarif_om.ArtifactLocation),
    ]
    assert [kind for value, kind in parts if not fits(value, kind)] == []
    if schema := os.environ.get("SARIF_SCHEMA"):
        import jsonschema

        jsonschema.validate(log, json.loads(Path(schema).read_text()), format_checker=jsonschema.FormatChecker())


@pytest.mark.skipif(sys.platform == "win32", reason="git runs the hook through a shell")
def test_the_published_hook_stops_a_commit(make, tmp_path, monkeypatch):
    """pre-commit clones the hook's definition from a git URL. `system` spares it installing Ethogram again."""
    published = make({}, "published")
    shutil.copy(Path(__file__).parents[2] / ".pre-commit-hooks.yaml", published.root)
    revision = published.commit().git("rev-parse", "HEAD").strip()
    project = shop(make)
    hooks = [{"id": "ethogram-check", "language": "system"}]
    config = {"repos": [{"repo": published.root.as_uri(), "rev": revision, "hooks": hooks}]}
    project.write({".pre-commit-config.yaml": json.dumps(config)})
    project.git("add", ".pre-commit-config.yaml")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=project.root, check=True, capture_output=True)
    project.replace("till0.py", "levy(0)", "levy(0, 2)")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        project.git("commit", "-m", "Half", "tax.py", ".pre-commit-config.yaml")
    assert "does not pass `rate`" in refusal.value.stderr
    project.git("commit", "-am", "Whole")
    assert project.git("status", "--porcelain") == ""
