"""When a mutation fails a test, is a failing file among the first five that the review names?

    python benchmarks/check_tests.py PROJECT --code FOLDER... [--others 0] [--mutations 50] [--seed 0]

PROJECT is a Python project whose tests run under pytest in this environment. It is cloned, and one `if` of the clone is
negated at a time. The five named files are run until a test fails. At the end, those tests must pass unmutated.

If they all pass, the mutation is a miss, unless all the other files of tests pass too. Those take long, so only
`--others` of them are run. Where that leaves it open, it counts as a miss, so the figure is a lower bound.
"""

import argparse
import ast
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from ethogram_handbook import Handbook

LONGEST_RUN = 300


def negated(rng: random.Random, source: bytes) -> tuple[bytes, int] | None:
    functions = (
        node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    )
    tests = [node.test for function in functions for node in ast.walk(function) if isinstance(node, ast.If)]
    tests = [test for test in tests if test.lineno == test.end_lineno]
    if not tests:
        return None
    test, lines = rng.choice(tests), source.split(b"\n")
    line, start, end = lines[test.lineno - 1], test.col_offset, test.end_col_offset
    lines[test.lineno - 1] = b"%bnot (%b)%b" % (line[:start], line[start:end], line[end:])
    return b"\n".join(lines), test.lineno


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
    parser.add_argument("--code", nargs="+", required=True, help="the folders to mutate")
    parser.add_argument("--others", type=int, default=0, help="how many other files to run when the five pass")
    parser.add_argument("--mutations", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, counts, failures = random.Random(args.seed), Counter[str](), []
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch).resolve()
        subprocess.run(["git", "clone", "-q", "--shared", str(args.project.resolve()), str(work)], check=True)
        handbook, files = Handbook(work), sorted(file for code in args.code for file in (work / code).rglob("*.py"))
        every = sorted(one.relative_to(work).as_posix() for one in work.rglob("test_*.py"))
        while counts.total() - counts["unnoticed"] < args.mutations:
            file = rng.choice(files)
            if mutation := negated(rng, source := file.read_bytes()):
                file.write_bytes(mutation[0])
                named = [test["path"] for test in handbook.check_change(limit=1)["tests"]]
                others = [test for test in dict.fromkeys(named + every) if test not in named[:5]][: args.others]
                tried = [test for test in named[:5] if test in every] + others
                test = next(filter(None, (failure(work, one) for one in tried)), "")
                file.write_bytes(source)
                failed = test.partition("::")[0]
                failures += filter(None, [test])
                is_open = not failed and not set(every) <= set(tried)
                outcome = "found" if failed in named[:5] else "missed" if failed else "open" if is_open else "unnoticed"
                counts[outcome] += 1
                print(f"{file.relative_to(work)}:{mutation[1]}", outcome, test, named[:5], flush=True)
        if failures and (broken := failure(work, *failures)):
            sys.exit(f"{broken} fails with no mutation too, so there is no figure.")
    print(f"A failing file was among the first five for {counts['found']} of {args.mutations} mutations: {counts}")


if __name__ == "__main__":
    main()
