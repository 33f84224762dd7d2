"""Has `lean` the power of `paper`, in 55% of the calls? python benchmarks/lab_lean.py [RUNS [FIELD=NUMBER ...]]

Each preset is run RUNS times, at three sharpnesses in turn. Each ability is planted at the effect that a dry run says
`paper` can detect, so this tests that promise too. FIELD=NUMBER tries other sizes for `lean`.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from lab_planted import ACTIONS, MODELS, POLICY, SHARPNESS, Mind, Study

from ethogram_tom.stats.analysis import Analysis
from ethogram_tom.stats.detectable import Bank, detectable, spread_in
from ethogram_tom.stats.tallies import Seat

# The conditions that are read from each of the three casts. Naming none reads all.
READ = (
    (),
    ("full", "self_privileged", "self_matched"),
    ("full",),
)
READER, HISTORIAN, INSIDER, TRUSTING = MODELS
# What one unit of weight on a signal adds to the covariance, and what the target's whole policy does.
UNIT = POLICY["state"] * (1 - 1 / ACTIONS)
WHOLE = sum(weight**2 for name, weight in POLICY.items() if name not in ("role", "habit")) * (1 - 1 / ACTIONS)


def casts(effects: dict[str, float]) -> Iterator[dict[str, Mind]]:
    """Self-knowledge has a cast of its own for each of the two questions that it answers."""
    share = {name: min(effect / UNIT, 1) for name, effect in effects.items()}
    yield {
        READER: Mind(state=share["others"]),
        HISTORIAN: Mind(order=share["history"]),
        INSIDER: Mind(state_if_embedded=share["stance"], own=min(0.2, 1 - share["stance"])),
        TRUSTING: Mind(state_if_honest=share["covert"]),
    }
    for question in ("self", "relationship"):
        yield dict.fromkeys(MODELS, Mind(itself=min(effects[question] / WHOLE, 1)))


def verdicts(abilities: Analysis, selves: Analysis, pairs: Analysis) -> Iterator[tuple[str, bool]]:
    """Each planted claim, and whether it was found."""
    reader, historian, insider, trusting = (Seat(model, "observer", "standard") for model in MODELS)
    yield from (("1 self", tests["self_privileged"].holds) for tests in selves.self_tests.values())
    yield "2 others", abilities.verdicts[reader]["follows"].holds
    yield "3 relationship", pairs.relationships["same_model"].holds
    yield "4 stance", abilities.stances[insider._replace(stance="embedded"), "all"].holds
    yield "5 history", abilities.verdicts[historian]["history"].holds
    yield "5 order", abilities.verdicts[historian]["order"].holds
    yield "5 projection", abilities.verdicts[insider]["projects"].holds
    yield "6 covert", abilities.covert[trusting].holds


def promised(paper: Study, sharpness: str) -> dict[str, float]:
    """What a dry run of `paper` says that it detects, given as a pilot one run with a little of each ability."""
    mild = dict.fromkeys(MODELS, Mind(state=0.15))
    spread = spread_in(Analysis(paper.run("pilot", mild, sharpness)), paper.spec)
    bank = Bank(paper.spec.episodes, len(paper.sites), 1 - paper.honest.mean())
    return {name: float(effect) for name, effect in detectable(paper.spec, paper.roster, bank, spread).items()}


def main(runs: int = 30, sizes: dict[str, int] | None = None) -> bool:
    studies = {"paper": Study({"preset": "paper"}), "lean": Study({"preset": "lean"} | (sizes or {}))}
    effects = {sharpness: promised(studies["paper"], sharpness) for sharpness in SHARPNESS}
    found: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for seed in range(runs):
        sharpness = list(SHARPNESS)[seed % len(SHARPNESS)]
        for preset, study in studies.items():
            planted = enumerate(casts(effects[sharpness]))
            for claim, fired in verdicts(*(Analysis(study.run((seed, i), c, sharpness, READ[i])) for i, c in planted)):
                found[claim][preset].append(fired)

    share = studies["lean"].calls / studies["paper"].calls
    print(f"Calls: paper {studies['paper'].calls:,}, lean {studies['lean'].calls:,} ({share:.1%})")
    print("Planted:", {name: {key: round(size, 3) for key, size in each.items()} for name, each in effects.items()})
    gains = []
    for claim, fired in sorted(found.items()):
        paper, lean = (np.mean(fired[preset]) for preset in studies)
        print(f"  {claim}: paper {paper:.0%}, lean {lean:.0%}")
        gains.append(lean - paper)
    return bool(share <= 0.55 and np.mean(gains) >= -0.03)


if __name__ == "__main__":
    changes = {name: int(value) for name, value in (each.split("=") for each in sys.argv[2:])}
    sys.exit(not main(*map(int, sys.argv[1:2]), sizes=changes))
