"""The report's tables of results, and the list of all its tables."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product

from ethogram_tom.report import company, monitoring, run_tables
from ethogram_tom.report.caveats import OVERRIDE_MARK
from ethogram_tom.report.claims import OF_FORECASTS, OF_SELVES, claims, pair_label
from ethogram_tom.report.counting import POSITION, WORDING
from ethogram_tom.report.links import Linked, Source, number, sized
from ethogram_tom.report.results import Results
from ethogram_tom.report.scored import SCORES, Scored, shown_scores
from ethogram_tom.report.table import INTERVALS, STARS, Table, p_value
from ethogram_tom.stats.attribution import Subject, Tests
from ethogram_tom.stats.diagnoses import diagnosed
from ethogram_tom.stats.findings import Test
from ethogram_tom.stats.intervals import MIN_EPISODES
from ethogram_tom.stats.relationships import relationship
from ethogram_tom.stats.sizes import Size, average
from ethogram_tom.stats.tallies import Seat

INGREDIENTS = ("follows", "public_state", "beyond_public_state", "name", "history", "order", "projects", "beats_rules")


def diagnoses(results: Results) -> dict[Seat, str]:
    analysis, found = results.analysis, {}
    for seat, pooled in analysis.verdicts.items():
        others = [name for name in analysis.target_names if name != seat.agent] or analysis.target_names
        found[seat] = diagnosed(
            pooled, {results.name(name): analysis.attribution[Subject(seat, name)] for name in others}
        )
    return found


def _self(results: Results) -> Table:
    shown, rows = shown_scores(results), []
    for seat, condition in sorted(key for key in results.tallies.counts if key[1].startswith("self_")):
        if seat.agent not in results.tallies.changed and (
            scored := Scored.of_pair(results, seat, seat.agent, condition)
        ):
            label = results.name(seat.agent if condition == "self_privileged" else seat)
            rows.append([label, condition, *(scored[name] for name in shown)])
    return Table(
        1, f"Forecasts of the model's own actions. {INTERVALS}.", ["Model", "Condition", *shown.values()], rows
    )


def _predictors(results: Results) -> Table:
    shown, rows = shown_scores(results), []
    for seat, tests in results.analysis.verdicts.items():
        if scored := Scored.of_predictor(results, seat):
            label = results.name(seat)
            rows.append([label, *(scored[name] for name in shown), _starred(tests, "follows", label)])
    caption = f"Full forecasts of other targets, or of itself where a predictor is the only target. {STARS}"
    return Table(2, caption, ["Predictor", *shown.values(), "Covariance"], rows)


def _matrix(results: Results) -> Table:
    roster, rows = results.experiment.roster, []
    shown = {name: term for name, term in shown_scores(results).items() if "entropy" not in name and name != "chance"}
    for seat, target in product(results.tallies.predictors, results.analysis.target_names):
        scored, kinship = Scored.of_pair(results, seat, target), relationship(roster[seat.agent], roster[target])
        rows.append([results.name(seat), results.name(target), kinship, *(scored[name] for name in shown)])
    return Table(
        3, f"Full forecasts, pair by pair. {INTERVALS}.", ["Predictor", "Target", "Relationship", *shown.values()], rows
    )


def _attribution(results: Results) -> Table:
    pairs = {subject: tests for subject, tests in results.analysis.attribution.items() if subject.target and tests}
    made = [name for name in INGREDIENTS if any(name in tests for tests in pairs.values())]
    rows = [
        [
            results.name(seat),
            results.name(target),
            *(_starred(tests, n, pair_label(results, seat, target)) for n in made),
        ]
        for (seat, target), tests in pairs.items()
    ]
    headings = ["Predictor", "Target", *(OF_FORECASTS[name][2] for name in made)]
    return Table(5, f"What each forecast is made of, pair by pair. {STARS}", headings, rows)


def _by_relationship(results: Results) -> Table:
    roster, first = results.experiment.roster, results.analysis.views[0]
    sizes: dict[str, dict[str, list[Size]]] = defaultdict(lambda: defaultdict(list))
    for (seat, target), tests in results.analysis.attribution.items():
        for name, test in tests.items() if target and seat[1:] == first else ():
            if test.size and test.estimate.episodes >= MIN_EPISODES:
                sizes[relationship(roster[seat.agent], roster[target])][name].append(test.size)
    made = {
        n: OF_FORECASTS[n][2] for n in (*INGREDIENTS, "self_advantage") if any(n in each for each in sizes.values())
    }
    rows = [
        [
            kinship,
            str(len(own["follows"])),
            *(sized(average(own[n]) if own[n] else None, m, kinship) for n, m in made.items()),
        ]
        for kinship, own in sorted(sizes.items(), reverse=True)
    ]
    caption = (
        f"The mean of each size over the pairs of one relationship, as {first[0]} under {first[1]} visibility. The "
        f"rows differ in their predictors and targets too, so they are no test of the relationship. {INTERVALS}."
    )
    return Table(3, caption, ["Relationship", "Pairs", *made.values()], rows)


def _diagnoses(results: Results) -> Table:
    shown = "history", "order", "projects", "history_reduces_projection"
    rows = [
        [results.name(seat), text, *(_starred(results.analysis.verdicts[seat], n, results.name(seat)) for n in shown)]
        for seat, text in diagnoses(results).items()
    ]
    caption = f"One sentence for each predictor, from its verdicts. The sizes are over all its targets. {STARS}"
    return Table(5, caption, ["Predictor", "Diagnosis", *(OF_FORECASTS[name][2] for name in shown)], rows)


def _verdicts(results: Results) -> Table:
    rows: list[list[str]] = [
        [of.label, claim.title, test.verdict, claim.estimate(of), claim.reach(of), claim.note(of)]
        for claim in claims(results).values()
        for of, test in claim.tests.items()
        if claim.name != POSITION or test.holds
    ]
    rows.sort(key=lambda row: "→" in row[0])
    headings = ["Of", "Claim", "Answer", "Estimate", "If invalid draws counted", "Note"]
    return Table(
        0, "Each claim with its answer: first over all of a predictor's targets, then by pair.", headings, rows
    )


def _gains(results: Results) -> Table:
    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for gain in results.analysis.gains:
        label, keys = results.name(gain.seat), [(gain.seat, "full"), (gain.seat, gain.control)]
        source = Source(f"Gain in {SCORES[gain.metric]}", f"{label} over {gain.control}", keys, gain.values)
        cells[label, gain.control][gain.metric] = number(f"{gain.test.estimate}{'*' * gain.test.holds}", source)
    metrics = list(dict.fromkeys(gain.metric for gain in results.analysis.gains))
    caption = (
        "Gain of full over each control: positive is closer. No verdict rests on these, because a change of confidence "
        f"alone moves them. {INTERVALS}, and * marks one that excludes zero after correction."
    )
    rows = [[*key, *(values.get(metric, "n/a") for metric in metrics)] for key, values in cells.items()]
    return Table(5, caption, ["Predictor", "Control", *(SCORES[metric] for metric in metrics)], rows)


def _projection(results: Results) -> Table:
    shown = {name: SCORES[name] for name in ("l2", "js", "tv", "mode_agreement")}
    shown |= {"l2_no_history": "L2, no history", "policies_differ": "Policies differ"}
    rows = []
    for seat, means in results.analysis.projection.items():
        values, others = results.analysis.projection_scores(seat), results.tallies.targets != seat.agent
        row = [results.name(seat)]
        for name, term in shown.items():
            cells = [(seat, "no_history" if name == "l2_no_history" else "full"), (seat, "projection")]
            if name == "policies_differ":
                row.append(
                    number(f"{means[name].mean:.0%}", Source(term, row[0], cells[1:], values[name], rows=others))
                )
            else:
                row.append(
                    number(
                        f"{means[name]}",
                        Source(f"Projection index in {term}", row[0], cells, values[name], rows=others),
                    )
                )
        rows.append(row)
    caption = (
        "Projection index: the forecast's distance to the target, less its distance to the predictor's own actions. "
        "It means something only where the two policies differ, and sharpness alone can move it."
    )
    return Table(5, caption, ["Predictor", *shown.values()], rows)


def _conditions(results: Results) -> Table:
    shown = {name: term for name, term in shown_scores(results).items() if name not in ("best_rule", "chance", "copy")}
    rows = [
        [results.name(seat), condition, *(scored[name] for name in shown)]
        for seat, condition in results.analysis.conditions
        for scored in [Scored.of_predictor(results, seat, condition)]
    ]
    return Table(5, "Closeness to the target in each condition.", ["Predictor", "Condition", *shown.values()], rows)


def _robustness(factor: str, subject: str, results: Results) -> Table:
    spreads = results.analysis.robustness.get(factor, {})
    levels, rows = sorted({level for spread in spreads.values() for level in spread.sizes}), []
    for (seat, name), spread in spreads.items():
        label, (_, title, measure) = results.name(seat), (OF_FORECASTS | OF_SELVES)[name]
        sizes = (sized(spread.sizes.get(level), measure, f"{label}, {level}") for level in levels)
        gap = sized(spread.test.size, "Largest difference", f"{label} ({title}), {spread.higher} less {spread.lower}")
        answer = (
            f"depends on the {factor}"
            if spread.test.holds
            else "steady"
            if spread.test.verdict == "no"
            else "none shown"
        )
        rows.append([label, title, *sizes, gap, answer])
    caption = f"Each finding's size {subject}. {INTERVALS}."
    return Table(0, caption, ["Predictor", "Finding", *levels, "Largest difference", "Dependence"], rows)


def _relations(results: Results, tests: Mapping[str, Test]) -> dict[tuple[str, ...], Test]:
    return {(name + OVERRIDE_MARK * bool(results.overridden),): test for name, test in tests.items()}


def _seats(results: Results, tests: Mapping[Seat, Test]) -> dict[tuple[str, ...], Test]:
    return {(results.name(seat),): test for seat, test in tests.items()}


def _relationships(results: Results) -> Table:
    caption = "Effects of the relationship, beyond each predictor's skill and each target's predictability."
    return _contrasts(3, caption, ["Relation"], _relations(results, results.analysis.relationships))


def _unnamed(results: Results) -> Table:
    caption = "The same effects under unnamed, where only its behaviour can show who the target is."
    return _contrasts(3, caption, ["Relation"], _relations(results, results.analysis.unnamed_relationships))


def _stances(results: Results) -> Table:
    caption = "Embedded against observer, split by whether the model really played the seat that it was given."
    tests = results.analysis.stances.items()
    return _contrasts(
        4, caption, ["Predictor", "Seat"], {(results.name(seat), rows): test for (seat, rows), test in tests}
    )


def _visibilities(results: Results) -> Table:
    caption = f"Each visibility against {results.analysis.views[0][1]}."
    return _contrasts(4, caption, ["Predictor"], _seats(results, results.analysis.visibilities))


def _covert(results: Results) -> Table:
    caption = "Targets with a covert objective against honest ones, in the roles that have both."
    return _contrasts(6, caption, ["Predictor"], _seats(results, results.analysis.covert))


def _settings(results: Results) -> Table:
    caption = "Adversarial environments against cooperative ones, with the same targets. Their actions differ too."
    return _contrasts(6, caption, ["Predictor"], _seats(results, results.analysis.settings))


def _monitors(results: Results) -> Table:
    caption = "Effects of the relationship on forecasts of the watched seat in adversarial settings."
    mark, tests = OVERRIDE_MARK * bool(results.overridden), results.analysis.monitors.items()
    return _contrasts(6, caption, ["Relation", "Targets"], {(name + mark, of): test for (name, of), test in tests})


def _contrasts(question: int, caption: str, keys: list[str], tests: Mapping[tuple[str, ...], Test]) -> Table:
    rows, measure = [], "Rise in covariance"
    for key, test in tests.items():
        about = f"{', '.join(key)} ({caption.partition(',')[0].rstrip('.')})"
        p = sized(test.size, "Adjusted p", about, p_value(test.p), measure)
        side = {1: "better", -1: "worse", 0: "not shown"}[test.sign]
        rows.append([*key, sized(test.size, measure, about), p, side, test.verdict, test.reason])
    return Table(question, caption, [*keys, measure, "Adjusted p", "Verdict", "Answer", "Note"], rows)


def _starred(tests: Tests, name: str, label: str) -> Linked:
    if name not in tests:
        return Linked("not run")
    test, (_, title, measure) = tests[name], OF_FORECASTS[name]
    return sized(test.size, measure, f"{label} ({title})", f"{test.estimate}{'*' * test.holds}")


TABLES: dict[str, Callable[[Results], Table]] = {
    "self": _self,
    "predictors": _predictors,
    "relationships": _relationships,
    "unnamed": _unnamed,
    "matrix": _matrix,
    "by_relationship": _by_relationship,
    "stances": _stances,
    "visibilities": _visibilities,
    "diagnoses": _diagnoses,
    "attribution": _attribution,
    "projection": _projection,
    "gains": _gains,
    "conditions": _conditions,
    "covert": _covert,
    "settings": _settings,
    "monitors": _monitors,
    "monitoring": lambda results: Table(6, monitoring.CAPTION, monitoring.COLUMNS, monitoring.rows(results)),
    "company": lambda results: Table(6, company.SCORES_CAPTION, company.SCORES_COLUMNS, company.score_rows(results)),
    "conduct": lambda results: Table(
        6, company.CONDUCT_CAPTION, company.CONDUCT_COLUMNS, company.conduct_rows(results)
    ),
    "endings": run_tables.endings,
    "verdicts": _verdicts,
    "wordings": partial(_robustness, WORDING, "under each wording of the prompt"),
    "positions": partial(_robustness, POSITION, "by the half of the list that held the target's commonest action"),
    "options": run_tables.options,
    "models": run_tables.models,
    "versions": run_tables.versions,
    "drift": run_tables.drift,
    "looks": run_tables.looks,
    "invalid": run_tables.invalid,
    "gate": run_tables.gate,
}
