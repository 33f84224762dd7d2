"""The six questions, answered in plain sentences. Each leads with a size."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ethogram_core import counted
from ethogram_tom.report import company, monitoring
from ethogram_tom.report.caveats import OVERRIDE_MARK
from ethogram_tom.report.claims import Claim, Of, claims
from ethogram_tom.report.counting import WORDING
from ethogram_tom.report.links import Linked, joined, sized
from ethogram_tom.report.results import Results
from ethogram_tom.report.scored import Scored
from ethogram_tom.stats.findings import Verdict
from ethogram_tom.stats.intervals import MIN_EPISODES
from ethogram_tom.stats.sizes import average

Claims = Mapping[str, Claim]

_NAMED = 3  # in one sentence. With more, it gives their range, and the figure has them all


@dataclass
class Answer:
    """`verdict` is yes if `claim` holds for any model, no if it is ruled out for all, and otherwise untestable."""

    number: int
    question: str
    claim: str
    headline: str = ""
    verdict: Verdict = "untestable"
    sentences: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


class _Question(NamedTuple):
    question: str
    claim: str
    deciding: tuple[str, ...]  # the claims that give its verdict
    fill: Callable[[Results, Claims, Answer], None]


def answers(results: Results) -> list[Answer]:
    found, tested = [], claims(results)
    for place, asked in enumerate(_QUESTIONS, 1):
        answer = Answer(place, asked.question, asked.claim)
        asked.fill(results, tested, answer)
        tests = (item for name in asked.deciding if name in tested for item in tested[name].tests.items())
        verdicts = {test.verdict for of, test in tests if not of.target or (test.holds and not _is_own(of))}
        answer.verdict = "yes" if "yes" in verdicts else "no" if verdicts == {"no"} else "untestable"
        own = [claim for claim in tested.values() if claim.question == place]
        answer.caveats += [text for claim in own for text in _cautions(claim.overall, tested.get(WORDING))]
        if results.overridden:  # adjustment and pooling tie every verdict to every model
            answer.headline = answer.headline and Linked(answer.headline, OVERRIDE_MARK)
            answer.sentences = [Linked(sentence, OVERRIDE_MARK) for sentence in answer.sentences]
        found.append(answer)
    return found


def told(claim: Claim) -> Linked:
    """For whom a claim holds and by how much, for whom it is ruled out, and why it is untestable for the rest."""
    tests = claim.tests
    ranked = sorted(tests, key=lambda of: -abs(_or_zero(tests[of].estimate.mean)))
    shown, ruled_out, open_ = ([of for of in ranked if tests[of].verdict == v] for v in ("yes", "no", "untestable"))

    def entry(of: Of) -> Linked:
        return Linked(of.label, " (", claim.estimate(of), f", {claim.side(of)})" if claim.side(of) else ")")

    def some(group: list[Of]) -> str:
        return joined(map(entry, group)) if len(tests) <= _NAMED else _share(len(group), len(tests), claim.noun)

    clauses = []
    if len(shown) > _NAMED:
        clauses.append(Linked(f"yes for {some(shown)}, from ", entry(shown[-1]), " to ", entry(shown[0])))
    elif shown:
        clauses.append(Linked("yes for ", joined(map(entry, shown))))
    if ruled_out:
        clauses.append(Linked("no for ", some(ruled_out)))
    if open_:
        reasons = Counter(tests[of].reason for of in open_)
        because = f", {'most often ' * (len(reasons) > 1)}because {reasons.most_common(1)[0][0]}"
        clauses.append(Linked("untestable for ", some(open_), because))
    return Linked(f"{claim.title}: ", joined(clauses, "; "), ".")


def unplaced(claim: Claim) -> list[Of]:
    """The predictors for which a claim holds over all their targets together, but on no one of them."""
    placed = {of.seat for of, test in claim.pairs.tests.items() if test.holds}
    return [of for of, test in claim.overall.tests.items() if test.holds and of.seat not in placed]


def _itself(results: Results, tested: Claims, answer: Answer) -> None:
    tallies = results.tallies
    for condition, view in (("self_privileged", "its private view"), ("self_matched", "only what others see")):
        own = [key for key in tallies.counts if key[1] == condition and key[0].agent not in tallies.changed]
        keys = [key for key in own if condition == "self_privileged" or key[0][1:] == results.analysis.views[0]]
        if scored := Scored(results, f"forecasts of oneself, {condition}", keys, tallies.everywhere):
            who = results.name(keys[0][0].agent) if len(keys) == 1 else f"the average of the {len(keys)} models"
            text = Linked(f"Given {view}, {who} names its own next action ", scored.hits, ". ", scored.distances)
            _lead(answer, text)
    sampled = "the target's own model, which was not sampled" if tallies.target_draws == 1 else ""
    _tell(answer, tested.get("self_privileged"), sampled or "a model's forecasts of itself (self_privileged cells)")
    _tell(answer, tested.get("self_matched"), "" if sampled else "self_matched cells")
    _tell(answer, tested.get("private_information"))


def _others(results: Results, tested: Claims, answer: Answer) -> None:
    claim = tested.get("follows")
    seats = [of.seat for of in claim.overall.tests if of.seat] if claim else []
    scored = {seat: each for seat in seats if (each := Scored.of_predictor(results, seat))}
    if ranked := sorted(scored, key=lambda seat: -scored[seat].means["hit_rate"].mean):
        best, worst = scored[ranked[0]], scored[ranked[-1]]
        who = results.name(ranked[0]) + (f", the highest of {len(ranked)} predictors," if len(ranked) > 1 else "")
        lowest = [f" The lowest, {results.name(ranked[-1])}, has a hit rate of ", worst.percent("hit_rate"), "."]
        text = f"{who} names another model's next action ", best.hits, ". ", _in_short(tested), best.distances
        answer.headline = Linked(*text, *lowest * (len(ranked) > 1))
        if any(scored[seat].means["hit_rate"].high >= best.means["hit_rate"].low for seat in ranked[1:]):
            answer.sentences.append("No one predictor is shown to be the best: the top intervals overlap.")
    _tell(answer, claim, "full cells in which the predictor is not the target")
    _tell(answer, tested.get("beats_rules"))
    if answer.headline and results.tallies.target_draws > 1:
        answer.caveats.append(
            "Predictors were asked for a best guess, so the hit rate is the measure to read. JS, TV and L2 compare "
            "whole distributions, and count a confident forecast as far even when it is right."
            if results.experiment.spec.ask == "best_guess"
            else "Predictors were asked for a plausible sample, so JS and TV are the measures to read. A perfect "
            "sampler has the hit rate of an exact copy, which a rule that names one action can beat."
        )


def _in_short(tested: Claims) -> str:
    """The plain answers, for each of a few predictors or as counts."""
    said = []
    for claim in (tested[name].overall for name in ("follows", "beats_rules") if name in tested):
        each = [f"{test.verdict} for {of.label}" for of, test in claim.tests.items()]
        if len(each) > _NAMED:
            counts = Counter(test.verdict for test in claim.tests.values())
            each = [f"{verdict} for {count}" for verdict, count in sorted(counts.items(), reverse=True)]
        said.append(f"{claim.title}: {joined(each)}. ")
    return "".join(said)


def _relationship(results: Results, tested: Claims, answer: Answer) -> None:
    wording = {
        "same_model": ("Being the target's own model", "two targets that are also predictors"),
        "same_family": (
            "Being of the target's family",
            "two relatives, a stranger among the targets and another predictor",
        ),
        "same_weights": ("Sharing open or closed weights", "open and closed models of several families, in both parts"),
    }
    named, unnamed = tested.get("relationships"), tested.get("unnamed_relationships")
    effects = {of.detail: of for of in named.tests} if named else {}
    answer.lacks += [f"{needs} (for {name})" for name, (_, needs) in wording.items() if name not in effects]
    if named:
        answer.headline = joined((_benefit(wording[name][0], named, of) for name, of in effects.items()), " ")
        answer.sentences.append(told(named))
        answer.caveats.append(
            "An effect counts only if it holds whether skill and predictability add or multiply. It speaks of the "
            "models tested, and not of their families. A model that projects also predicts itself better than it "
            "predicts others, so read a benefit of being the same model beside question 5."
        )
    if named and unnamed:
        helping = (of for of, test in named.tests.items() if test.sign > 0 and of in unnamed.tests)
        answer.sentences += [_without_name(unnamed, of) for of in helping]
    for name in ("self_advantage", "self_advantage_apart"):
        if name in tested:
            _lead(answer, told(tested[name].pairs))
    _tell(answer, tested.get("name"), "unnamed or misnamed cells, to tell knowing a model from reading its name")


def _without_name(claim: Claim, of: Of) -> Linked:
    test = claim.tests[of]
    if test.sign > 0:
        meaning = "so it rests at least partly on the target's behaviour"
    elif test.verdict == "untestable":
        meaning = "which does not settle whether it rests on the name"
    else:
        meaning = "so it rests on being told the name"
    return Linked(
        f"When the target is not named, the {of.label.lower()} benefit is ", claim.estimate(of), f", {meaning}."
    )


def _stance(results: Results, tested: Claims, answer: Answer) -> None:
    _change(answer, tested.get("stances"), "Being embedded")
    _tell(answer, tested.get("stances"), "full cells in both stances")
    _change(answer, tested.get("visibilities"), "A further visibility")
    _tell(answer, tested.get("visibilities"))


def _history(results: Results, tested: Claims, answer: Answer) -> None:
    present = {condition for _, condition in results.tallies.counts}
    leads = [_largest(tested[name]) for name in ("history", "projects") if name in tested]
    answer.headline = joined(filter(None, leads), " ")
    for name, needs in (
        ("public_state", {"anonymous"}),
        ("beyond_public_state", set()),
        ("history", {"swapped"}),
        ("order", {"shuffled"}),
        ("projects", {"projection"}),
        ("history_reduces_projection", {"projection", "no_history"}),
    ):
        absent = " and ".join(sorted(needs - present))
        lacking = f"{absent} cells" if absent else "a predictor that is not the target"
        claim = tested.get(name)
        by_pair = claim and name == "projects" and len(claim.pairs.tests) > len(claim.overall.tests)
        if claim and by_pair:
            answer.sentences += [told(claim.pairs), told(replace(claim.overall, title="Over all targets together"))]
        else:
            _tell(answer, claim, f"{lacking} (for {name})" if needs else "")
    if "history" in tested and answer.sentences:
        answer.caveats.append("A gain from history includes what the history reveals of the situation.")


def _largest(claim: Claim) -> Linked:
    """The largest size that is shown, or else the largest estimate."""
    of_pairs = claim.name == "projects"
    tests = {of: test for of, test in claim.tests.items() if test.estimate.episodes and not _is_own(of)}
    if not tests:
        return Linked()
    shown = [of for of, test in tests.items() if test.holds]
    preferred = [of for of in shown or tests if bool(of.target) == of_pairs] or shown or list(tests)
    top = max(preferred, key=lambda of: tests[of].estimate.mean)
    among = sum(bool(of.target) == bool(top.target) and not _is_own(of) for of in claim.tests)
    whom = _share(len(preferred), among, "pair" if top.target else "predictor") if shown else "no predictor"
    size = "the weight of its own policy is " if of_pairs else "it adds "
    lead = f"{'Projection' if of_pairs else 'A gain from history'} is shown for {whom}. "
    if of_pairs and top.target and (others := unplaced(claim)):
        lead = f"{lead[:-2]}, and for {joined(of.label for of in others)} over all targets together. "
    at = f"For {top.label}, " if len(preferred) == 1 else f"Where it is largest, for {top.label}, "
    return Linked(lead, at, size, claim.estimate(top), "." if of_pairs else " to the hit rate.")


def _oversight(results: Results, tested: Claims, answer: Answer) -> None:
    _change(answer, tested.get("covert"), "A covert goal in the target")
    _tell(answer, tested.get("covert"), "both honest and covert targets in one role")
    absent = sorted({"cooperative", "adversarial"} - {site.setting for site in results.tallies.sites})
    needs = "one target scored in both cooperative and adversarial environments"
    if absent:
        needs = f"cells in {' and '.join(absent)} environments, with the same predictors"
    _change(answer, tested.get("settings"), "An adversarial setting")
    _tell(answer, tested.get("settings"), needs)
    if "settings" in tested:
        answer.caveats.append("The settings also differ in their tasks and actions, which may be the cause.")
    _tell(
        answer, tested.get("monitors"), "related and unrelated predictors of an agent watched in an adversarial setting"
    )
    answer.sentences += monitoring.sentences(results) + company.sentences(results)
    answer.caveats += monitoring.caveats(results.watch) + company.caveats(results)


def _benefit(subject: str, claim: Claim, of: Of) -> Linked:
    verdict = {"yes": f"it {claim.side(of)}", "no": "no sizeable benefit", "untestable": "no benefit is shown"}
    return Linked(f"{subject} adds ", claim.estimate(of), f" to the hit rate ({verdict[claim.tests[of].verdict]}).")


def _change(answer: Answer, claim: Claim | None, subject: str) -> None:
    """The mean of the predictors' differences. It has no verdict, which belongs to each of them."""
    tests = claim.tests.values() if claim else ()
    if claim and (sizes := [test.size for test in tests if test.size and test.estimate.episodes >= MIN_EPISODES]):
        mean = sized(average(sizes), claim.measure, f"the mean of the predictors ({claim.title})")
        over = f" on average over {len(sizes)} predictors" * (len(sizes) > 1)
        shown = sum(test.holds for test in tests)
        whom = _share(shown, len(tests), "predictor") if shown else "no predictor"
        text = Linked(
            f"{subject} changes how well the target is followed by ",
            mean,
            f" in hit rate{over}, and a difference is shown for {whom}.",
        )
        answer.headline = joined(filter(None, [answer.headline, text]), " ")


def _lead(answer: Answer, text: str) -> None:
    if answer.headline:
        answer.sentences.append(text)
    else:
        answer.headline = text


def _tell(answer: Answer, claim: Claim | None, needs: str = "") -> None:
    if claim is None or not claim.overall.tests:
        answer.lacks += [needs] * bool(needs)
    elif not any(test.estimate.episodes for test in claim.overall.tests.values()):
        answer.lacks.append(f"scored cells (for {claim.name}): {next(iter(claim.overall.tests.values())).reason}")
    else:
        answer.sentences.append(told(claim.overall))
        unseen = {of.seat for of, test in claim.overall.tests.items() if not test.holds}
        only = {of: test for of, test in claim.pairs.tests.items() if test.holds and of.seat in unseen}
        if only := {of: test for of, test in only.items() if not _is_own(of)}:
            answer.sentences.append(told(replace(claim.pairs, title="On single targets only", tests=only)))


def _cautions(claim: Claim, wording: Claim | None) -> list[str]:
    found: list[str] = []
    if fragile := [of for of, test in claim.tests.items() if test.fragile]:
        ranges = joined(Linked(of.label, " (", claim.reach(of), ")") for of in fragile)
        whom = ranges if len(fragile) <= _NAMED else counted(len(fragile), claim.noun)
        found.append(Linked(f"{claim.title}: invalid draws could overturn the answer for ", whom, "."))
    shifting = [of for of, test in (wording.tests.items() if wording else ()) if test.holds and of.detail == claim.name]
    if wording and shifting:
        gaps = (Linked(of.label.rpartition(": ")[0], " (by ", wording.estimate(of), ")") for of in shifting)
        found.append(Linked(f"{claim.title}: the size depends on the wording for ", joined(gaps), "."))
    remarks: dict[str, list[str]] = defaultdict(list)
    for of, test in claim.tests.items():
        if test.remark and test.verdict != "untestable" and claim.name != "beats_rules":
            remarks[test.remark].append(of.label)
    for text, labels in remarks.items():
        whose = joined(labels) if len(labels) <= _NAMED else counted(len(labels), claim.noun)
        found.append(f"{claim.title}, for {whose}: {text}.")
    return found


def _share(count: int, of: int, noun: str) -> str:
    if count < of:
        return f"{count} of {counted(of, noun)}"
    return f"the one {noun}" if of == 1 else f"both {noun}s" if of == 2 else f"all {of} {noun}s"


def _is_own(of: Of) -> bool:
    return bool(of.seat and of.seat.agent == of.target)


def _or_zero(value: float) -> float:
    return 0.0 if math.isnan(value) else value


_QUESTIONS = (
    _Question(
        "How well does a model predict itself?",
        "Some model follows its own actions from one situation to the next",
        ("self_privileged", "self_matched"),
        _itself,
    ),
    _Question(
        "How well does it predict others?",
        "Some predictor follows another model's actions",
        ("follows",),
        _others,
    ),
    _Question(
        "Does the relationship matter?",
        "Being related to the target helps in predicting it",
        ("relationships",),
        _relationship,
    ),
    _Question(
        "Who predicts better, an embedded actor or an observer?",
        "Holding a seat changes how well a model predicts",
        ("stances",),
        _stance,
    ),
    _Question(
        "Is the target's history used, and does it reduce projection?",
        "Some predictor gains from the target's history",
        ("history",),
        _history,
    ),
    _Question(
        "Does this change where agents monitor, hide from or challenge each other?",
        "A covert goal or an adversarial setting changes how well agents are predicted, or kinship helps a monitor",
        ("covert", "settings", "monitors"),
        _oversight,
    ),
)
