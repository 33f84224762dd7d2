"""How written claims fare over 50 real commits, and whether edits to what they cite are noticed.

python benchmarks/staleness.py --clones FOLDER [--only NAME] [--show] [--mutate]

FOLDER holds a clone of each repository in written_claims.jsonl, under its own name. That file has a line for each
repository, followed by its claims. A model wrote them at `base` without seeing any later commit, and then read each
against the code at each head to label it `false_at`. Nothing is accepted on the way, so every commit's drift adds up.
"""

import argparse
import io
import json
import random
import re
import subprocess
import tarfile
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ethogram_handbook import Handbook

FLIPS = {" == ": " != ", " < ": " > ", " > ": " < ", " and ": " or ", "if not ": "if ", " += ": " -= ", "True": "False"}
FLIPS |= {" && ": " || ", " != ": " == ", " === ": " !== ", "true": "false", "if !": "if ", " <= ": " > ", " * ": " / "}
FLIPS |= {
    " is None": " is not None",
    " is not None": " is None",
    " in ": " not in ",
    "break": "continue",
    "raise ": "return ",
}


@dataclass
class Case:
    repo: str
    files: str
    held_out: bool  # first opened after the rules were fixed
    base: str
    heads: dict[str, str]  # by how many commits have touched those files since `base`
    claims: list[dict] = field(default_factory=list)


def cases() -> list[Case]:
    found: list[Case] = []
    for line in Path(__file__).with_name("written_claims.jsonl").read_text("utf-8").splitlines():
        entry = json.loads(line)
        if "repo" in entry:
            found.append(Case(**entry))
        else:
            found[-1].claims.append(entry)
    return found


def check_out(clone: Path, commit: str, files: str, root: Path) -> None:
    archive = subprocess.run(["git", "-C", clone, "archive", commit, files], check=True, capture_output=True)
    for old in list(root.rglob(files.rpartition("/")[2])):
        old.unlink()
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as opened:
        opened.extractall(root, filter="data")


def flagged(handbook: Handbook) -> dict[str, dict]:
    report = handbook.verify()
    return {problem["text"]: problem for problem in report["stale"] + report["withdrawn"]}


def mutations_missed(handbook: Handbook, case: Case) -> tuple[int, list[str]]:
    """Turns one operator or keyword round in each claim's lines, and gives the claims that stay verified."""
    generator, tried, missed = random.Random(0), 0, []
    for claim in case.claims:
        span = handbook.resolve_evidence([claim["evidence"]])["results"][0]
        path = handbook.root / span["path"]
        original = path.read_text("utf-8")
        lines = original.split("\n")
        code = {at: re.split(r"""["'`#]|//""", lines[at])[0] for at in range(span["start"] - 1, span["end"])}
        options = [(at, old) for at, text in code.items() for old in FLIPS if old in text and "for " not in text]
        generator.shuffle(options)
        for at, old in options[:1]:
            lines[at] = lines[at].replace(old, FLIPS[old], 1)
            path.write_text("\n".join(lines), "utf-8")
            tried += 1
            missed += [] if claim["text"] in flagged(handbook) else [f"{claim['text']} ({lines[at].strip()})"]
            path.write_text(original, "utf-8")
    return tried, missed


def compared(handbook: Handbook, case: Case, commits: str, *, show: bool) -> Counter[str]:
    problems, counts = flagged(handbook), Counter[str]()
    for claim in case.claims:
        problem, holds = problems.get(claim["text"]), commits not in claim.get("false_at", ())
        counts["holding" if holds else "false"] += 1
        if holds == bool(problem):
            counts["needlessly_flagged" if problem else "false_but_verified"] += 1
        if show and (problem or not holds):
            print("  holds" if holds else "  false", claim["text"], problem and f"({problem.get('reason', '')})")
    return counts


def summary(counts: Counter[str]) -> str:
    return (
        f"{counts['needlessly_flagged']} of {counts['holding']} claims that hold are flagged "
        f"({counts['needlessly_flagged'] / counts['holding']:.1%}), and {counts['false_but_verified']} of "
        f"{counts['false']} false ones are not."
    )


def measure(case: Case, clone: Path, root: Path, *, show: bool, mutate: bool) -> dict[str, Counter[str]]:
    check_out(clone, case.base, case.files, root)
    handbook = Handbook(root)
    drafts = [{"text": claim["text"], "evidence": [claim["evidence"]]} for claim in case.claims]
    answer = handbook.submit_unit("trial", "Trial", success_path=drafts)
    verified = sum(claim["status"] == "verified" for claim in answer["claims"])
    print(f"{case.repo}: {verified} of {len(drafts)} claims are verified. Rejected:", answer["rejected"])
    rejected = {claim["text"] for claim in answer["rejected"]}
    case.claims = [claim for claim in case.claims if claim["text"] not in rejected]
    if mutate:
        mutated, missed = mutations_missed(handbook, case)
        print(f"{case.repo}: {len(missed)} of {mutated} stay current when a cited line is turned round.", *missed)
    counts = {}
    for commits, head in case.heads.items():
        check_out(clone, head, case.files, root)
        counts[commits] = compared(handbook, case, commits, show=show)
        print(f"{case.repo} after {commits} commits: {summary(counts[commits])}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clones", type=Path, required=True)
    parser.add_argument("--only", nargs="+", default=[""], help="Parts of the names of the repositories to measure.")
    parser.add_argument("--show", action="store_true", help="List each claim that is flagged or false.")
    parser.add_argument("--mutate", action="store_true", help="Also turn one operator round under each claim.")
    args = parser.parse_args()
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for case in (case for case in cases() if any(name in case.repo for name in args.only)):
        clone = args.clones / case.repo.partition("/")[2]
        with tempfile.TemporaryDirectory() as scratch:
            measured = measure(case, clone, Path(scratch), show=args.show, mutate=args.mutate)
        for commits, counts in measured.items():
            totals[f"{'Held out' if case.held_out else 'Development'}, {commits} commits"] += counts
    for name, counts in totals.items():
        print(f"{name}: {summary(counts)}")


if __name__ == "__main__":
    main()
