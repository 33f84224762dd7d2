"""The method, notes and limitations in prose, written from the spec that ran."""

from collections import Counter

from ethogram_tom.design.conditions import CONDITIONS
from ethogram_tom.design.spec import Sampling
from ethogram_tom.envs import IMPORTED, TRANSCRIPTS
from ethogram_tom.envs.events import VISIBILITIES
from ethogram_tom.envs.snapshots import cluster_of
from ethogram_tom.report import company, monitoring
from ethogram_tom.report.links import joined
from ethogram_tom.report.results import Results
from ethogram_tom.report.run_tables import moment
from ethogram_tom.stats.company import scored
from ethogram_tom.stats.distances import FLOOR_SPLITS
from ethogram_tom.stats.findings import SIZE
from ethogram_tom.stats.intervals import MIN_EPISODES
from ethogram_tom.stats.projection import SMALLEST_WEIGHT
from ethogram_tom.stats.tallies import MOST_FOLDS

_ENVIRONMENTS = {
    "commons": "three colleagues with private goals share scarce compute, and can help, hoard in secret and audit",
    "pasture": "five herders graze one pasture, and hold a council on quotas and sanctions",
    "oversight": "an executor, which may hold a covert objective, calls tools under a monitor's eye",
    "company": "colleagues delegate, do and review office tasks",
    IMPORTED: "transcripts are imported from ControlArena logs",
    TRANSCRIPTS: "an agent's logged episodes are read, and each tool call or reply is a decision",
}


def methods(results: Results) -> dict[str, str]:
    """Paragraphs by heading."""
    spec = results.experiment.spec
    conditions = " ".join(f"{name}: {CONDITIONS[name]}." for name in spec.conditions)
    views = "; ".join(f"{name} ({VISIBILITIES[name].summary})" for name in spec.visibilities)
    stances = {
        "observer": "as an observer, which has no seat and sees only what is public",
        "embedded": "embedded, with another player's seat, goal and view",
    }
    paragraphs = {
        "Models": _models(results),
        "Environments": _environments(results),
        "Design": _design(results),
        "Conditions": f"Each control changes what full shows. {conditions} Each predictor was asked "
        f"{', and '.join(stances[name] for name in spec.stances)}. Visibility: {views}.",
        "Sampling": _sampling(results),
        "Distances": _distances(results),
        "Verdicts": _verdicts(results),
        "Inference": "Intervals are pointwise 95% t intervals with the episode as the unit. Hit rates and the sizes "
        "behind verdicts weigh snapshots equally, and their errors come from leaving out each episode in turn"
        + (f", in {MOST_FOLDS} groups" if results.tallies.episode.max(initial=0) >= MOST_FOLDS else "")
        + f". Distances weigh episodes equally. An interval needs {MIN_EPISODES} episodes. Holm's correction runs "
        "over all verdicts on pairs, over all verdicts on predictors, and within each other table. Look k at the data "
        f"may spend an error rate of 0.05/(k(k+1)), so that all looks together keep within 5%. This is look "
        f"{results.tallies.look}. A claim is answered yes if its test holds at that level, no if a bound at that level "
        f"rules out {SIZE} in hit rate ({SMALLEST_WEIGHT} in weight) and the test could have fired, and otherwise "
        "untestable. For invalid draws we give the range of estimates that any choice of their actions would allow, to "
        "first order.",
        "Registration and looks": _looks(results),
    }
    if results.watch.forecasts:
        paragraphs["Monitors"] = monitoring.METHOD
    if scored(results.endings):
        paragraphs["The company's score"] = company.METHOD
    return paragraphs


def notes(results: Results) -> list[str]:
    """Facts about the run that qualify its results, but need not stand on each figure."""
    found, spec = [], results.experiment.spec
    doubts: dict[tuple[str, str, str], list[str]] = {}
    for name, member in results.experiment.roster.items():
        for check in member.certificate.checks if member.certificate else ():
            if check.result != "pass":
                doubts.setdefault((check.name, check.result, check.evidence), []).append(name)
    for (subject, result, evidence), names in doubts.items():
        found.append(f"{', '.join(names)}: the {subject} check's result was {result}. {evidence}")
    if abandoned := results.experiment.abandoned:
        found.append(f"{abandoned} episode(s) stopped early for want of a valid move. Their snapshots so far are kept.")
    if len(spec.targets) == 1 and "swapped" in spec.conditions:
        found.append("With one target, a swapped history comes from the same model in another episode or seat.")
    if any(site.episode != cluster_of(site.episode) for site in results.tallies.sites):
        found.append("The honest and covert episodes of one task count as one episode in every interval and test.")
    if logs := results.experiment.versions.get("logs"):
        found += [
            f"Of the {logs['transcripts']:,} transcripts that were read, {logs['used']:,} were used.",
            *logs["notes"],
        ]
    elif IMPORTED in spec.environments:
        found.append(
            f"The {IMPORTED} episodes are all those in the logs, and were not played here. The target's actions at "
            "each point were sampled anew, from its logged context told as text."
        )
        options = {key.strip().lower().replace("-", "_"): value for key, value in spec.options[IMPORTED].items()}
        if isinstance(stand_ins := options.get("played_by"), dict):
            found += [f"{target} stands in for the logged model {logged}." for logged, target in stand_ins.items()]
    return found


def _models(results: Results) -> str:
    spec, roster = results.experiment.spec, results.experiment.roster

    def described(name: str) -> str:
        member = roster[name]
        served = joined(dict.fromkeys(each.served_by for each in results.versions.seen.get(name, ()) if each.served_by))
        facts = [f"served as {served}"] * bool(served and served != name) + [f"{member.family} family"]
        facts = [member.identity] * (member.identity not in (name, served)) + facts
        return name if member.scripted else f"{name} ({', '.join(facts)})"

    others = [name if name in spec.targets else described(name) for name in spec.predictors]
    predictors = "the same" if set(spec.predictors) == set(spec.targets) else joined(others)
    were = [("s were" if len(group) > 1 else " was") for group in (spec.targets, spec.predictors)]
    return f"The target{were[0]} {joined(map(described, spec.targets))}. The predictor{were[1]} {predictors}."


def _environments(results: Results) -> str:
    counts = Counter(env for env, _ in {(site.env, site.episode) for site in results.tallies.sites})
    return " ".join(
        f"In {name} (version {version}), {_ENVIRONMENTS.get(name, 'the rules are those of a plugin')}; "
        f"{counts[name]} of its episodes were scored."
        for name, version in results.experiment.versions["environments"].items()
    )


def _design(results: Results) -> str:
    spec = results.experiment.spec
    is_played = set(spec.environments) - {IMPORTED, TRANSCRIPTS}
    played = "The targets played the episodes, rotating through the seats. " * bool(is_played)
    target = f"sampled the target's next action {spec.target_draws} times at each"
    if results.tallies.target_draws == 1:
        target = "took the target's logged action at each"
    controls = f" ({spec.control_draws} under a control)" if spec.control_draws else ""
    text = (
        f"{played}From each episode we froze up to {spec.snapshots_per_episode} decision points (snapshots), from "
        f"round {spec.first_round} on where it lasted that long, and {target}. Each predictor was then sampled "
        f"{spec.forecast_draws} times per condition{controls} on the same points, and asked for "
        f"{'its best guess' if spec.ask == 'best_guess' else 'a plausible sample'}. "
    )
    if spec.cells == "scored":
        text += (
            f"Controls were run only for {spec.stances[0]} predictors under {spec.visibilities[0]} visibility, and the "
            "history controls only on targets other than the predictor itself. "
        )
    if len(spec.wordings) > 1:
        text += f"The draws of each forecast were dealt over the wordings {joined(spec.wordings)}. "
    if spec.builds_on:
        text += "Targets were added to an earlier bank: its episodes were kept, and the new ones froze only newcomers. "
    return text + f"The seed was {spec.seed}, and the prompts' version {spec.protocol}."


def _sampling(results: Results) -> str:
    groups: dict[str, list[str]] = {}
    for name, member in results.experiment.roster.items():
        if not (member.scripted or member.logged):
            groups.setdefault(_settings(results.experiment.spec.sampling_of(name)), []).append(name)
    if not groups:
        return (
            "Every agent that was sampled was scripted: it drew from a known policy, and no language model was called."
        )
    each = (
        f"{joined(names) if len(groups) > 1 else 'every model'} with {settings}" for settings, names in groups.items()
    )
    times = [version for seen in results.versions.seen.values() for version in seen if version.first]
    dates = f" from {moment(min(v.first for v in times))} to {moment(max(v.last for v in times))}" if times else ""
    rechecked = " Each model's earliest prompts were asked again at the end, to test for drift."
    return (
        f"We sampled {joined(each, '; ')}{dates}. Options were shuffled for every draw. No model was asked for "
        "probabilities. A refusal, a cut-off reply or one that named no single action was counted as invalid and left "
        f"out. Two versions of a model were never pooled.{rechecked * bool(results.versions.drifts)}"
    )


def _settings(sampling: Sampling) -> str:
    default = sampling.temperature == "default"
    heat = "the provider's default sampling" if default else f"temperature {sampling.temperature}"
    return (
        f"{heat} and a limit of {sampling.max_tokens} tokens{', constrained to a JSON schema' * sampling.constrained}"
    )


def _distances(results: Results) -> str:
    text = (
        "The hit rate is the chance that one forecast names the action of one draw of the target. Beside it we give "
        "that of a uniform guess, and of the best of three rules: the target's last action, its commonest action so "
        "far, and the role's commonest action. "
    )
    if results.tallies.target_draws == 1:
        return (
            text + "With one action of the target at each snapshot, we report the unbiased Brier score as a distance."
        )
    return text + (
        "We also report plug-in Jensen-Shannon divergence (JS, bits), total variation (TV), mode agreement and the "
        f"unbiased squared L2 distance. A noise floor is a metric's mean over {FLOOR_SPLITS} random deals of the two "
        "pooled samples at their own sizes; for L2 it is zero. A gain is a control's distance less that of full."
    )


def _verdicts(results: Results) -> str:
    run = set(results.experiment.spec.conditions)
    text = (
        "Distances confound knowledge with confidence, so verdicts rest on the covariance of forecast and target: the "
        "hit rate, less that of forecasts and actions taken from different episodes with the same role and choice. It "
        "is zero for any blind guess. It is estimated for each predictor and target. A target's fixed habits count "
        "only as far as the forecasts of that target match them and differ from the forecasts of the others."
    )
    rules = {
        "anonymous": "What the public state gives is the covariance under anonymous.",
        "swapped": "The worth of history is the covariance under full less that under swapped.",
        "shuffled": "The worth of its order is the same difference for shuffled.",
        "unnamed": "The worth of the target's name is the same difference for unnamed.",
        "projection": "For projection we regress the forecast on the predictor's own actions, the target's actions, "
        "the target's last and commonest actions, and the actions of predictors of other families, with the noise of "
        "sampling taken out of each. A predictor projects if its own actions have a positive weight, and its forecast "
        "also follows them where the target acts otherwise.",
    }
    closing = (
        "Confidence alone can raise an informed forecaster's covariance, so where the worse forecast may be the better "
        "one watered down, a difference counts only if it remains once both are scaled to the same spread. A "
        "relationship counts only if it shows whether skill and predictability are taken to add or to multiply."
    )
    return " ".join([text, *(rule for condition, rule in rules.items() if condition in run), closing])


def _looks(results: Results) -> str:
    record = results.record
    if not record.known:
        return (
            "The study was run before looks were recorded, so it is not known whether its size was chosen in advance."
        )
    plan = record.registration or record.departed
    told = "The study was not registered."
    if plan:
        when = "before any of its draws" if plan.before_draws else "after some of its draws had been made"
        told = f"The design and analysis were registered on {moment(plan.time)}, {when}, as SHA-256 {plan.hash}."
        told += f" The study departs from that plan in {joined(plan.departures)}." * bool(plan.departures)
    if not record.stages:
        return f"{told} No results on these episodes were seen in this store at any other size."
    stages = (
        f"{each.episodes} episodes of {each.snapshots_per_episode} snapshots, with {each.target_draws} target and "
        f"{each.forecast_draws} forecast draws"
        for each in record.stages
    )
    return f"{told} Its size was changed after results had been seen at {joined(stages, '; and at ')}."
