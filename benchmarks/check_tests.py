"""When a mutation fails a test, is a failing file among the first five that the review names?

    python benchmarks/check_tests.py PROJECT LINES.json [--others 2] [--mutations 50] [--seed 0]

PROJECT is a Python project whose tests run under pytest in this environment, and LINES.json is what `executed.py`
recorded there. It is cloned, and one `if` that some test executes is negated at a time. Of the files that execute it,
those among the first five are run until a test fails, and then `--others` more. A mutation that fails none of the files
that execute it is not counted. One that is left open counts as a miss, so the figure is a lower bound. At the end, the
tests that failed must pass unmutated.
"""

import argparse
import ast
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ethogram_handbook import Handbook
from ethogram_handbook.source.paths import role_of

LONGEST_RUN = 600


def conditions(work: Path, executing: dict[tuple[str, int], list[str]]) -> Iterator[tuple[str, ast.expr]]:
    for path in sorted({path for path, _ in executing if path.endswith(".py") and role_of(path) == "product"}):
        nodes = ast.walk(ast.parse((work / path).read_bytes()))
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
        tests = dict.fromkeys(node.test for one in functions for node in ast.walk(one) if isinstance(node, ast.If))
        yield from ((path, one) for one in tests if one.lineno == one.end_lineno and (path, one.lineno) in executing)


def negated(source: bytes, test: ast.expr) -> bytes:
    lines = source.split(b"\n")
    line, start, end = lines[test.lineno - 1], test.col_offset, test.end_col_offset
    lines[test.lineno - 1] = b"%bnot (%b)%b" % (line[:start], line[start:end], line[end:])
    return b"\n".join(lines)


def failure(work: Path, *tests: str) -> str | None:
    """The first test that fails. The clone's packages come before the installed ones."""
    roots = {str(work), *(str(one.parent.parent) for one in work.glob("*/*/__init__.py"))}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sorted(roots)), "PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", "-rfE", *tests]
    try:
        run = subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True, timeout=LONGEST_RUN)
    except subprocess.TimeoutExpired:
        return tests[0]
    named = re.search(r"^(?:FAILED|ERROR) (.+?)(?: - .*)?$", run.stdout, re.MULTILINE)
    return None if run.returncode in (0, 5) else named[1] if named else tests[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("lines", type=Path)
    parser.add_argument("--others", type=int, default=2)
    parser.add_argument("--mutations", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    executing, counts, failures = defaultdict(list), Counter[str](), []
    for test, lines in json.loads(args.lines.read_bytes()).items():
        for path, line in lines:
            executing[path, line].append(test)
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch).resolve()
        subprocess.run(["git", "clone", "-q", "--shared", str(args.project.resolve()), str(work)], check=True)
        handbook, pending = Handbook(work), list(conditions(work, executing))
        random.Random(args.seed).shuffle(pending)
        while pending and counts.total() - counts["unnoticed"] < args.mutations:
            path, condition = pending.pop()
            source, tests = (work / path).read_bytes(), executing[path, condition.lineno]
            (work / path).write_bytes(negated(source, condition))
            named = [test["path"] for test in handbook.check_change()["tests"]][:5]
            others = [test for test in tests if test not in named]
            tried = [test for test in named if test in tests] + others[: args.others]
            failed = next(filter(None, (failure(work, one) for one in tried)), "")
            (work / path).write_bytes(source)
            failures += filter(None, [failed])
            outcome = "found" if failed.partition("::")[0] in named else "missed" if failed else "open"
            outcome = "unnoticed" if not failed and len(tried) == len(tests) else outcome
            counts[outcome] += 1
            print(f"{path}:{condition.lineno}", outcome, failed, named, flush=True)
        if failures and (broken := failure(work, *failures)):
            sys.exit(f"{broken} fails with no mutation too, so there is no figure.")
    print(f"A failing file was among the first five for {counts['found']} of {args.mutations} mutations: {counts}")


if __name__ == "__main__":
    main()
