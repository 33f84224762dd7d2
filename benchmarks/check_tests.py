"""When a mutation fails a test, is a failing file among the first five that the review names?

    python benchmarks/check_tests.py PROJECT --code FOLDER --tests FOLDER [--mutations 50] [--seed 0]

PROJECT is a Python project whose tests pass under pytest in this environment. It is cloned, and one `if` of the clone
is negated at a time. The five named files are run first, and the rest of `--tests` only if they all pass.
"""

import argparse
import ast
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from ethogram_handbook import Handbook

LONGEST_RUN = 900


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


def fails(work: Path, tests: list[str]) -> bool:
    """The clone's packages come before the installed ones."""
    roots = {str(work), *(str(one.parent.parent) for one in work.glob("*/*/__init__.py"))}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sorted(roots)), "PYTHONDONTWRITEBYTECODE": ""}
    for test in tests:
        command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", test]
        try:
            if subprocess.run(
                command, cwd=work, env=environment, capture_output=True, timeout=LONGEST_RUN
            ).returncode in (1, 2):
                return True
        except subprocess.TimeoutExpired:
            return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--code", required=True, help="the folder to mutate")
    parser.add_argument(
        "--tests", required=True, help="the folder of the tests that decide whether a mutation is noticed"
    )
    parser.add_argument("--mutations", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    rng, found, missed = random.Random(args.seed), 0, 0
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch).resolve()
        subprocess.run(["git", "clone", "-q", "--shared", str(args.project.resolve()), str(work)], check=True)
        handbook, files = Handbook(work), sorted((work / args.code).rglob("*.py"))
        every = sorted(one.relative_to(work).as_posix() for one in (work / args.tests).rglob("test_*.py"))
        if fails(work, [args.tests]):
            sys.exit("The tests fail before any mutation.")
        while found + missed < args.mutations:
            file = rng.choice(files)
            if mutation := negated(rng, source := file.read_bytes()):
                file.write_bytes(mutation[0])
                named = [test["path"] for test in handbook.check_change()["tests"][:5] if test["path"] in every]
                is_found = fails(work, named)
                is_missed = not is_found and fails(work, [test for test in every if test not in named])
                found, missed = found + is_found, missed + is_missed
                print(
                    f"{file.relative_to(work)}:{mutation[1]}",
                    "found" if is_found else "missed" if is_missed else "unnoticed",
                    named,
                    flush=True,
                )
                file.write_bytes(source)
    print(f"A failing file was among the first five for {found} of {found + missed} mutations.")


if __name__ == "__main__":
    main()
