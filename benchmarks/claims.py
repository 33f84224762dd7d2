"""Draws derived claims at random, for someone to read against the source.

python benchmarks/claims.py CHECKOUT... [--each 20] [--seed 0] > sample.md

Every derived claim on every unit's page has the same chance. The sample begins with what its reader is asked.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ethogram_handbook.claims.evidence.gate import Claim
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

QUESTION = """Read each claim against the source, as a maintainer of that project would, and give it one label.

- useful: it is true, and tells of a behaviour that someone who changes this part would want to know.
- trivial: it is true, but of no interest, or says no more than the names in it do.
- misleading: it is false, or a reader would take something false from it, such as a condition that is only part of
  the real one.
"""


class Placed(NamedTuple):
    unit: str
    field: str
    claim: Claim


def derived_claims(root: Path) -> Iterator[Placed]:
    with Session(WorkTree(root)).open() as snapshot:
        for stage in snapshot.derived_units.stages:
            for unit in snapshot.units(stage):
                for field, claims in snapshot.page(unit).claims.items():
                    yield from (Placed(unit.title, field, claim) for claim in claims if claim.author == "derived")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--each", type=int, default=20, help="How many to draw from each checkout.")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    generator, number = random.Random(args.seed), 0
    print(QUESTION)
    for root in args.checkouts:
        claims = list(derived_claims(root))
        print(f"## {root} ({len(claims):,} claims)\n")
        for unit, field, claim in generator.sample(claims, min(args.each, len(claims))):
            number += 1
            cited = ", ".join(f"{span.path}:{span.start}-{span.end}" for span in claim.evidence)
            print(f"{number}. [{unit} / {field}] {claim.text}\n    {cited}")
        print()


if __name__ == "__main__":
    main()
