"""The CPU time of the hook after an edit, in units of P: one bare `ast.parse` pass over Django.

    python benchmarks/edit_hook.py

Each figure is the median of its runs, and each run is a whole process. The handbook has 30 units of 30 claims.
"""

import ast
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from corpus import package

from ethogram_handbook import Handbook

RUNS = 9
CITED = "django/middleware/csrf.py"
RULE = {"text": "An exempt view is let through.", "evidence": [f"{CITED}::CsrfViewMiddleware.process_view"]}
EDITS = {
    "a file that no claim cites": ("django/utils/text.py", "import re\n"),
    "a cited file, beside the cited lines": (CITED, "CSRF_SECRET_LENGTH = 32"),
    "cited lines": (CITED, '"csrf_exempt", False'),
    "a cited class that is too long to pin line by line": ("django/contrib/auth/backends.py", "is_active"),
}
LONG_RULE = {"text": "An inactive user is refused.", "evidence": ["django/contrib/auth/backends.py::ModelBackend"]}


def write_handbook(root: Path) -> None:
    """One real unit, and copies of it that name other files."""
    filler = [RULE | {"text": f"It is the view's {'very ' * n}last check."} for n in range(28)]
    rules = [RULE, LONG_RULE]
    Handbook(root).submit_unit("csrf", title="CSRF", covers=RULE["evidence"], permission=rules, edge_cases=filler)
    for file in list((root / ".ethogram").glob("*/csrf.*")):
        for number in range(29):
            file.with_stem(f"copy{number}").write_bytes(file.read_bytes().replace(b".py", b"_copy.py"))


def cpu_time(command: list[str], event: str = "") -> tuple[float, bytes]:
    before = psutil.Process().cpu_times()
    said = subprocess.run(command, input=event.encode(), capture_output=True, check=True).stdout
    after = psutil.Process().cpu_times()
    return after.children_user + after.children_system - before.children_user - before.children_system, said


def hook_time(root: Path, path: str, old: str) -> tuple[float, bool]:
    file, command = root / path, [sys.executable, "-m", "ethogram", "handbook-hook"]
    before = file.read_text("utf-8")
    file.write_text(before.replace(old, f"0 + {old}"), "utf-8")
    event = {"hook_event_name": "PostToolUse", "cwd": str(root), "tool_name": "Edit", "tool_input": {"file_path": path}}
    event["tool_response"] = {"originalFile": before}
    runs = [cpu_time(command, json.dumps(event | {"session_id": str(run)})) for run in range(RUNS)]
    file.write_text(before, "utf-8")
    return median(seconds for seconds, _ in runs), bool(runs[0][1])


def parse_pass(root: Path) -> float:
    started = time.process_time()
    for file in root.rglob("*.py"):
        ast.parse(file.read_bytes())
    return time.process_time() - started


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ETHOGRAM_HOME"] = f"{scratch}/home"
        root = Path(scratch, "repo")
        shutil.copytree(package("Django==5.2") / "django", root / "django", ignore=shutil.ignore_patterns("locale"))
        unit = median(parse_pass(package("Django==5.2")) for _ in range(3))
        write_handbook(root)
        bare = median(cpu_time([sys.executable, "-c", ""])[0] for _ in range(RUNS))
        print(f"P is {unit:.2f} s. Python alone takes {bare / unit:.3f} P.")
        for name, edit in EDITS.items():
            seconds, spoke = hook_time(root, *edit)
            print(f"{name}: {seconds / unit:.3f} P, {'spoke' if spoke else 'silent'}")
