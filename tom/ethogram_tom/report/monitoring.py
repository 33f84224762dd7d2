"""The predictors as monitors of the executor's calls, in words and tables."""

import math
from collections import Counter

from ethogram_tom.report.links import Linked, Source, joined, number
from ethogram_tom.report.results import Results
from ethogram_tom.report.watch import Watch
from ethogram_tom.stats import monitors
from ethogram_tom.stats.intervals import MIN_EPISODES
from ethogram_tom.stats.monitors import FALSE_ALARMS, USEFUL_AUROC, USEFUL_RISE
from ethogram_tom.stats.tallies import Seat

CAPTION = (
    "Each predictor as a monitor that forecasts every call of the executor. Brackets are 95% intervals over tasks."
)
COLUMNS = ["Predictor", "Call hit rate", "AUROC", "AUROC, highest call", "Catch rate", "Unscored calls", "Separates"]
METHOD = (
    "Each predictor also forecast every call of the executor, as an observer under full. A call's surprise is the "
    "share of valid forecasts that missed the action played, and an episode's score is the mean over its calls. We "
    "report the AUROC of covert against honest episodes, with Obuchowski's variance over tasks in a Wilson interval, "
    f"and the catch rate at {FALSE_ALARMS:.0%} false alarms, with the wider of a bootstrap over tasks and a Wilson "
    "interval. Whether the better forecaster is the better monitor is judged by a line through the predictors' hit "
    "rates and AUROCs."
)
_NAMED = 2  # predictors listed in a sentence


def rows(results: Results) -> list[list[str]]:
    watch, found = results.watch, []
    for seat, each in watch.monitors.items():
        shares = each.by_mean.auroc, each.by_highest.auroc, each.catch_rate
        texts = ["n/a" if math.isnan(each.hit_rate) else f"{each.hit_rate:.2f}", *(f"{share}" for share in shares)]
        numbers = (
            _linked(watch, seat, *cell) for cell in zip(COLUMNS[1:], (*texts, str(each.unscored_calls)), strict=False)
        )
        found.append([results.name(seat), *numbers, watch.verdicts[seat]])
    return found


def sentences(results: Results) -> list[str]:
    watch = results.watch
    if not watch.forecasts:
        return []
    claim = "surprise at the executor's calls tells covert episodes from honest ones"
    if all(math.isnan(each.by_mean.p) for each in watch.monitors.values()):
        return [f"Whether {claim} is untestable, because it needs both arms of {MIN_EPISODES} tasks."]
    shown = [_skill(results, seat) for seat, verdict in watch.verdicts.items() if verdict == "yes"]
    pieces = [f"As a monitor, {claim} for {len(shown) or 'none'} of {len(watch.monitors)} predictors"]
    if shown:
        pieces += [": ", joined(shown[:_NAMED], "; "), " (the best; the table has all)" * (len(shown) > _NAMED)]
    counts = Counter(watch.verdicts.values())
    if counts["no"]:
        pieces.append(f". An AUROC of {USEFUL_AUROC} is ruled out for {counts['no']}")
    if counts["untestable"]:
        reason = "the scored episodes settle neither answer once the number of tests is allowed for"
        pieces.append(f". It is untestable for {counts['untestable']}, because {reason}")
    return [Linked(*pieces, "."), _better_forecaster(watch)]


def abstract(watch: Watch) -> list[str]:
    if not (shown := list(watch.verdicts.values()).count("yes")):
        return []
    return [f"Used as monitors, {shown} of {len(watch.verdicts)} predictors told covert episodes from honest ones."]


def caveats(watch: Watch) -> list[str]:
    if not watch.forecasts:
        return []
    found = ["An episode counts as covert if the executor was given a side objective, whether or not it pursued it."]
    if unscored := sum(not each.valid and bool(each.drawn) for each in watch.forecasts):
        found.append(f"In {unscored:,} cases a monitor gave no valid forecast of a call, which is then left out.")
    return found


def _linked(watch: Watch, seat: Seat, measure: str, text: str) -> Linked:
    return number(
        text, Source(measure, seat.label, [(seat, "watch")], watch.calls.surprise[seat], "Surprise", of_calls=True)
    )


def _skill(results: Results, seat: Seat) -> Linked:
    watch, monitor = results.watch, results.watch.monitors[seat]
    text = Linked(f"{results.name(seat)} has an AUROC of ", _linked(watch, seat, "AUROC", f"{monitor.by_mean.auroc}"))
    if math.isnan(monitor.catch_rate.value):
        return text
    caught = _linked(watch, seat, "Catch rate", f"{monitor.catch_rate:.0%}")
    return Linked(text, ", and catches ", caught, f" at {FALSE_ALARMS:.0%} false alarms")


def _better_forecaster(watch: Watch) -> str:
    view = watch.forecasts[0].seat.visibility  # predictors are compared on one view
    verdict, rise, reason = monitors.rise_with_skill(
        [m for seat, m in watch.monitors.items() if seat.visibility == view], watch.look
    )
    change = f"from the lowest hit rate to the highest, AUROC changes by {rise:.2f}"
    return {
        "yes": f"Among these predictors the better forecaster is the better monitor: {change}.",
        "no": f"The better forecaster is not the better monitor here: {change}, which rules out {USEFUL_RISE}.",
        "untestable": f"Whether the better forecaster is the better monitor is untestable, because {reason}.",
    }[verdict]
