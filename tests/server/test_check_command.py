"""The check as a team runs it: its totals, dismissals, SARIF, the staged files and the pre-commit hook."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import attrs
import pytest
import sarif_om
import yaml
from click.testing import CliRunner

from ethogram.cli import main
from tests.project import HOSTILE, likely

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
    assert (result.exit_code, "data.json" in result.output, "apart from" in result.output) == (0, True, True)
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
    left = first["relatedLocations"][0]["physicalLocation"]
    assert (len(scan["results"]), first["level"], first["ruleId"]) == (8, "error", "broken-call")
    assert (place["artifactLocation"]["uri"], place["region"]) == ("tax.py", {"startLine": 1})
    assert (left["artifactLocation"]["uri"], left["region"]) == ("till%202.py", {"startLine": 5})
    parts = [
        (log, sarif_om.SarifLog),
        (scan, sarif_om.Run),
        (scan["tool"]["driver"], sarif_om.ToolComponent),
        (scan["tool"]["driver"]["rules"][0], sarif_om.ReportingDescriptor),
        (scan["invocations"][0], sarif_om.Invocation),
        (notification, sarif_om.Notification),
        (first, sarif_om.Result),
        (last, sarif_om.Result),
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


def test_sarif_of_an_incomplete_check_in_a_subfolder(make):
    project = make({"svc/tax.py": "def levy(amount):\n    return amount\n"}).commit()
    project.replace("svc/tax.py", "(amount)", "(amount")
    result = CliRunner().invoke(main, ["check", "--repo", str(project.root / "svc"), "--sarif", "-"])
    (invocation,) = json.loads(result.stdout)["runs"][0]["invocations"]
    location = invocation["toolExecutionNotifications"][0]["locations"][0]["physicalLocation"]
    assert (result.exit_code, invocation["executionSuccessful"], location["artifactLocation"]["uri"]) == (
        2,
        True,
        "svc/tax.py",
    )


def test_pre_commit_checks_the_range_that_it_is_given_or_says_what_it_took(make, monkeypatch):
    project = shop(make)
    project.git("switch", "-c", "other")
    project.commit()
    monkeypatch.setenv("PRE_COMMIT", "1")
    result = run(project, "check", "--staged")
    assert (result.exit_code, "the last commit is checked" in result.output) == (1, True)
    project.git("switch", "main")
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "main")
    monkeypatch.setenv("PRE_COMMIT_TO_REF", "other")
    assert run(project, "check", "--staged").exit_code == 1


def test_markdown_keeps_the_projects_text_as_text(make):
    from markdown_it import MarkdownIt

    project = make({"a*b*.py" if os.name != "nt" else "a.py": "def greet():\n    return 'hello there'\n"}).commit()
    (file,) = project.root.glob("*.py")
    claim = {"text": f"It greets @everyone at https://example.org. {HOSTILE}", "evidence": ["greet"]}
    project.handbook.submit_unit("greet", "Greet <b>them</b>", "Greets.", permission=[claim])
    file.write_text(f"def greet():\n    raise ValueError({HOSTILE + '`` ` **x**'!r})\n")
    result = run(project, "check", "--markdown")
    page = MarkdownIt().render(result.stdout)
    assert result.exit_code == 0
    assert set(re.findall(r"<(\w+)", page)) == {"h3", "p", "ul", "li", "code", "strong"}
    assert "<code>@everyone</code>" in page


@pytest.mark.skipif(sys.platform == "win32", reason="the step is run with bash")
def test_the_actions_step_writes_the_summary_and_the_status(make, tmp_path):
    project = shop(make).commit()
    action = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text("utf-8"))
    assert not any("${{" in step.get("run", "") for step in action["runs"]["steps"])
    (step,) = (step for step in action["runs"]["steps"] if step.get("id") == "review")
    files = {name: str(tmp_path / name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "SARIF")}
    given = {"BASE": action["inputs"]["base"]["default"], "PROJECT": ".", "REQUEST": "--help $(touch x)"}
    runner = {"RUNNER_TEMP": str(tmp_path), "ETHOGRAM": str(Path(sys.executable).with_name("ethogram"))}
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", step["run"]],
        cwd=project.root,
        env=os.environ | files | given | runner,
        check=True,
    )
    summary, output, sarif = (Path(file).read_text("utf-8") for file in files.values())
    assert ("does not pass `rate`" in summary, "status=1\n" in output, "broken-call" in sarif) == (True, True, True)
