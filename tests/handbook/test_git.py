"""The check and the listing against real git, in the states that real checkouts get into."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ethogram.cli import main
from ethogram_core import EthogramError
from tests.project import Project, likely

SHOP = {
    "lib/tax.py": "def levy(amount):\n    return amount\n",
    "app/till.py": "from lib.tax import levy\n\n\ndef ring():\n    return levy(1)\n",
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it writes shell scripts")


def break_levy(project, folder=""):
    project.replace(f"{folder}lib/tax.py", "(amount)", "(amount, rate)")


def run(project, *arguments):
    return CliRunner().invoke(main, [*arguments, "--repo", str(project.root)])


def clone(project, *options):
    target = project.root.with_name("clone")
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", *options, project.root.as_uri(), target)
    return Project(target, git=False)


def script(path, log):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\necho "$0" >> "{log}"\ncat\n')
    path.chmod(0o755)
    return path


@posix_only
def test_nothing_that_a_repository_configures_runs_and_nothing_is_written(make, tmp_path, monkeypatch):
    project, log = (
        make(SHOP | {".gitattributes": "*.py filter=x diff=x\napp/* filter=y.z\n"}).commit(),
        tmp_path / "log",
    )
    trap = script(tmp_path / "trap", log)
    for setting in ("filter.x.clean", "filter.y.z.process", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        project.git("config", setting, trap)
    project.git("config", "filter.x.required", "true")
    script(project.root / ".git/hooks/post-index-change", log)
    script(project.root / "bin/git", log)
    monkeypatch.setenv("PATH", f"{project.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    # Files that are no older than the index are the ones whose content git has to read.
    os.utime(project.root / ".git/index", (1, 1))
    break_levy(project)

    def state():
        return {
            path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in project.root.rglob("*")
        }

    before = state()
    assert likely(project.handbook.check_change()) == ["app/till.py"]
    for command in (
        ["check", "--base", "main"],
        ["check", "--staged"],
        ["verify"],
        ["locate", "levy"],
        ["eval", "mine"],
    ):
        run(project, *command)
    assert not log.exists()
    assert state() == before


def test_a_file_that_was_only_touched_or_given_other_line_endings_is_unchanged(make):
    project = make(SHOP).commit()
    os.utime(project.root / "app/till.py", (1, 1))
    project.write({"lib/tax.py": SHOP["lib/tax.py"].replace("\n", "\r\n").encode()})
    assert project.handbook.check_change()["files_changed"] == 0


@pytest.mark.parametrize("kind", ["submodule", "nested clone"])
def test_a_change_inside_a_nested_repository(make, kind):
    inner = make({"tax.py": SHOP["lib/tax.py"]}, "inner").commit()
    project = make({"app/till.py": SHOP["app/till.py"]}).commit()
    if kind == "submodule":
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.root.as_uri(), "lib")
        project.commit()
    else:
        project.git("clone", "-q", inner.root.as_uri(), "lib")
    assert project.handbook.check_change()["files_changed"] == 0
    break_levy(project)
    assert likely(project.handbook.check_change()) == ["app/till.py"]
    if kind == "submodule":
        Project(project.root / "lib", git=False).commit()
        assert likely(project.handbook.check_change()) == ["app/till.py"]
        project.git("add", "lib")
        assert likely(project.handbook.check_change(staged=True)) == ["app/till.py"]
        project.commit()
        assert likely(project.handbook.check_change(base="HEAD~1")) == ["app/till.py"]
        result = run(clone(project), "check", "--base", "HEAD~1")
        assert (result.exit_code, "git submodule update --init" in result.output) == (2, True)


def test_a_partial_clone_names_the_command_that_fetches_what_is_missing(make):
    project = make(SHOP).commit()
    break_levy(project)
    partial = clone(project.commit(), "--filter=blob:none")
    result = run(partial, "check", "--base", "HEAD~1")
    assert result.exit_code == 2
    assert "No miss was found" not in result.output
    partial.git(*result.output.split("`")[1].split()[1:])
    assert run(partial, "check", "--base", "HEAD~1").exit_code == 1


def test_a_shallow_clone_names_the_command_that_fetches_the_base(make):
    project = make(SHOP).commit()
    project.git("switch", "-qc", "work")
    break_levy(project)
    project.commit().write({"notes.md": "More.\n"})
    shallow = clone(project.commit(), "--depth=1")
    result = run(shallow, "check", "--base", "origin/main")
    assert result.exit_code == 2
    shallow.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    result = run(shallow, "check", "--base", "origin/main")
    assert (result.exit_code, "shallow" in result.output) == (2, True)
    shallow.git(*result.output.split("`")[1].split()[1:])
    assert run(shallow, "check", "--base", "origin/main").exit_code == 1


def test_a_pull_request_needs_only_two_commits(make):
    project = make(SHOP).commit()
    project.git("switch", "-qc", "work")
    break_levy(project)
    project.commit().git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "work")
    assert run(clone(project, "--depth=2"), "check", "--base", "HEAD^1").exit_code == 1


def write_claims(project):
    claims = [
        {"text": "It rings up.", "evidence": ["ring", "levy"]},
        {"text": "`ring` asks for the tax.", "evidence": ["ring"], "facts": ["calls levy"]},
        {"text": "It gives the amount.", "evidence": ["levy"]},
    ]
    assert project.handbook.submit_unit("sale", "Sale", "`ring` sells.", success_path=claims)["accepted"] == 3
    return project.commit()


@pytest.mark.parametrize("kept", ["lib", "app"])
def test_a_sparse_checkout_says_so_and_withdraws_nothing(make, kept):
    project = write_claims(make(SHOP))
    project.git("sparse-checkout", "set", kept, ".ethogram")
    verified = project.handbook.verify(accept=True)
    assert (verified["withdrawn"], verified["stale"]) == ([], [])
    assert "sparse" in verified["unchecked"][0]["reason"]
    assert project.git("status", "--porcelain") == ""
    if kept == "lib":
        break_levy(project)
        result = run(project, "check")
        assert (result.exit_code, "sparse" in result.output, "No miss" in result.output) == (2, True, False)
        project.git("add", "lib")
        assert run(project, "check", "--staged").exit_code == 1


def test_a_conflict_stops_the_check_and_verify(make):
    project = write_claims(make(SHOP))
    project.git("switch", "-qc", "work")
    project.replace("lib/tax.py", "return amount", "return amount * 2")
    project.commit().git("switch", "-q", "main")
    project.replace("lib/tax.py", "return amount", "return amount * 3")
    project.commit().git("switch", "-q", "work")
    with pytest.raises(subprocess.CalledProcessError):
        project.git("rebase", "main")
    for _ in ("unmerged", "added with its markers"):
        for command in (["check"], ["verify", "--accept"]):
            result = run(project, *command)
            assert (result.exit_code, "conflict" in result.output, "lib/tax.py" in result.output) == (2, True, True)
        project.git("add", "-A")
    assert ".ethogram" not in project.git("status", "--porcelain")
    project.write(SHOP)
    assert run(project, "check").exit_code == 0


def test_markers_that_a_prompt_quotes_are_no_conflict(make):
    project = make(SHOP).commit()
    block = "<<<<<<< {}\nold\n=======\nnew\n>>>>>>> REPLACE\n"
    project.write({"prompts.py": f'EDIT = """\n{block.format("SEARCH")}"""\n', "merging.md": block.format("HEAD")})
    assert run(project, "check").exit_code == 0


@pytest.mark.parametrize("trouble", ["not on PATH", "owned by another user"])
@pytest.mark.parametrize("folder", ["", "lib"])
def test_without_a_usable_git_the_cause_is_named_and_excluded_files_stay_hidden(make, monkeypatch, trouble, folder):
    private = {"lib/mine.py": "def private(): pass\n", "lib/made.py": "def generated(): pass\n"}
    project = make(SHOP | {".gitignore": "made.py\n"}).commit()
    project.write(private | {".git/info/exclude": "/lib/mine.py\n"})
    if trouble == "not on PATH":
        monkeypatch.setenv("PATH", str(project.root / "nowhere"))
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    project = Project(project.root / folder, git=False)
    assert [project.has(name) for name in ("levy", "private", "generated")] == [True, False, False]
    with pytest.raises(EthogramError, match=trouble):
        project.handbook.check_change()
