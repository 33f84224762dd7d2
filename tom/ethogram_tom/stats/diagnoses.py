"""One sentence for each predictor, from its verdicts. It claims no absence that the tests could not have found."""

import math
from collections.abc import Mapping

from ethogram_tom.stats.attribution import Tests

DIAGNOSES = {
    "projects": "projects its own policy onto the target",
    "reads_order": "reads the target's history, and needs it in order",
    "reads_history": "reads the target's history",
    "knows_name": "tracks the target by its name",
    "knows_target": "tracks the target beyond the public state",
    "knows_mode": "follows the target from the public state, more sharply than it acts; nothing more is shown to help",
    "knows_state": "follows the target from the public state; nothing more is shown to help",
    "follows": "follows the target's actions, by means that the controls do not show",
    "diffuses": "grows more diffuse when given history",
    "knows_role": "knows what the role does",
    "knows_base_rates": "leans to the common actions",
    "uninformed": "shows no knowledge of the target",
    "unsettled": "has no verdict",
    "untested": "has too few episodes for a verdict",
}
# The first that holds is the diagnosis.
_KNOWLEDGE = {
    "reads_order": {"history", "order"},
    "reads_history": {"history"},
    "knows_name": {"follows", "name"},
    "knows_target": {"beyond_public_state"},
    "knows_mode": {"follows", "public_state", "sharper"},
    "knows_state": {"follows", "public_state"},
    "follows": {"follows"},
}
_LESSER = {"diffuses": {"diffuses"}, "knows_role": {"role"}, "knows_base_rates": {"base_rates"}}


def diagnosis(tests: Tests) -> str:
    """A key of DIAGNOSES."""
    if found := _first({"projects": {"projects"}} | _KNOWLEDGE, tests):
        return found
    if "follows" not in tests or math.isnan(tests["follows"].p):
        return "untested" if "follows" in tests and tests["follows"].estimate.episodes else "unsettled"
    return _first(_LESSER, tests) or ("uninformed" if tests["follows"].verdict == "no" else "unsettled")


def diagnosed(pooled: Tests, pairs: Mapping[str, Tests]) -> str:
    """`pairs` is by the label of each target that the predictor is judged on."""
    clauses = [text for text in (_projection(pooled, pairs), _knowledge(pooled, pairs)) if text]
    clauses = clauses or [_otherwise(pooled)]
    projects = pooled.get("projects")
    if projects and math.isnan(projects.p) and "projects" not in clauses[0] and diagnosis(pooled) != "untested":
        clauses.append("projection is untestable")
    return "; ".join(clauses)


def _projection(pooled: Tests, pairs: Mapping[str, Tests]) -> str:
    onto = [name for name, tests in pairs.items() if _first({"projects": {"projects"}}, tests)]
    if onto and len(onto) < len(pairs):
        unsure = [name for name, tests in pairs.items() if "projects" in tests and tests["projects"].reason]
        return f"projects its own policy onto {', '.join(onto)}" + f" (untestable for {', '.join(unsure)})" * bool(
            unsure
        )
    return DIAGNOSES["projects"] if onto or diagnosis(pooled) == "projects" else ""


def _knowledge(pooled: Tests, pairs: Mapping[str, Tests]) -> str:
    """The most that is shown on any target. The targets are named if it is not shown on all, nor on their average."""
    for name, claims in _KNOWLEDGE.items():
        shown = [target for target, tests in pairs.items() if _first({name: claims}, tests)]
        lacking = any(tests[claim].verdict == "no" for tests in pairs.values() for claim in claims & tests.keys())
        on_average = bool(_first({name: claims}, pooled))
        if shown or on_average:
            everywhere = not shown or len(shown) == len(pairs) or (on_average and not lacking)
            return DIAGNOSES[name] if everywhere else f"{DIAGNOSES[name]} (shown for {', '.join(shown)})"
    return ""


def _otherwise(pooled: Tests) -> str:
    name, follows = diagnosis(pooled), pooled.get("follows")
    if name == "unsettled":
        return f"{DIAGNOSES[name]}, because {follows.reason if follows else 'it has no forecasts'}"
    if name in _LESSER and follows:
        rest = (
            "does not follow the target" if follows.verdict == "no" else "whether it follows the target is untestable"
        )
        return f"{DIAGNOSES[name]}; {rest}"
    return DIAGNOSES[name]


def _first(ladder: Mapping[str, set[str]], tests: Tests) -> str:
    holding = {name for name, test in tests.items() if test.holds}
    return next((name for name, claims in ladder.items() if claims <= holding), "")
