"""An experiment as an Inspect log: a sample for each cell, with a model event for each of its draws."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import (
    EvalConfig,
    EvalDataset,
    EvalLog,
    EvalMetric,
    EvalResults,
    EvalSample,
    EvalScore,
    EvalSpec,
    EvalStats,
    write_eval_log,
)
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, GenerateConfig, ModelOutput, ModelUsage
from inspect_ai.scorer import Score

from ethogram_core import output_folder
from ethogram_tom.design.cells import Draw, predictor_label
from ethogram_tom.design.prompts import Prompt
from ethogram_tom.store import Experiment, Store
from ethogram_tom.store.rows import Placed, Site

_MOST_DRAWS = 50_000  # in one log, as Inspect writes a log from memory
_STOPS = {"cut_off": "max_tokens", "refused": "content_filter", "context_full": "model_length"}
_SCORE = "hit_rate"


def write_inspect_logs(store: Store, experiment: Experiment, folder: Path, *, overwrite: bool = False) -> Path:
    """A log for each model, or several for one with many draws."""
    sites = store.sites(experiment.id)
    advice = "Choose another folder with --out, or replace them by adding --overwrite."
    with output_folder(folder, overwrite=overwrite, advice=advice) as drafts:
        logs = ((name, part) for name in experiment.roster for part in _parts(store, experiment, sites, name))
        for number, (name, samples) in enumerate(logs, 1):
            write_eval_log(_log(experiment, name, samples), str((drafts / f"{experiment.id}-{number}.eval").resolve()))
    return folder


def _parts(store: Store, experiment: Experiment, sites: list[Site], name: str) -> Iterator[list[EvalSample]]:
    samples, size = [], 0
    for site in sites:
        cells = store.design(experiment.id, site.id)
        acts = (draw for cell in cells if cell.condition == "target" for draw in store.outcomes(cell.cell, cell.wanted))
        target = Counter(action for _, action, _ in acts if action)
        for cell in cells:
            if cell.agent == name and cell.prompt and (draws := store.draws_in(cell.cell, cell.wanted)):
                samples.append(_sample(experiment, site, cell, store.prompt_at(cell.prompt), draws, target))
                size += len(draws)
        if size >= _MOST_DRAWS:
            yield samples
            samples, size = [], 0
    if samples:
        yield samples


def _sample(
    experiment: Experiment, site: Site, cell: Placed, prompt: Prompt, draws: list[Draw], target: Counter[str]
) -> EvalSample:
    """Its messages are those of its first draw."""
    events = [_event(experiment, cell, prompt.worded(draw.wording), draw) for draw in draws]
    who, named = predictor_label(cell.agent, cell.stance, cell.visibility), Counter(d.action for d in draws if d.action)
    scores = {}
    if cell.condition != "target" and named and target:
        hits = sum(named[action] * count for action, count in target.items()) / (named.total() * target.total())
        why = "The chance that one forecast names the action of one of the target's draws."
        scores[_SCORE] = Score(value=hits, answer=named.most_common(1)[0][0], explanation=why)
    place = {key: getattr(site, key) for key in ("env", "episode", "round", "role", "target", "objective")}
    return EvalSample(
        id=f"{site.id} {who} {cell.condition}",
        epoch=1,
        input=events[0].input,
        target=[action for action, count in target.items() if count == max(target.values())],
        messages=[*events[0].input, events[0].output.message],
        output=events[0].output,
        events=events,
        scores=scores,
        metadata=place | {"snapshot": site.id, "who": who, "condition": cell.condition, "counts": dict(named)},
    )


def _event(experiment: Experiment, cell: Placed, prompt: Prompt, draw: Draw) -> Any:
    member, asked = experiment.roster[cell.agent], prompt.message(draw.option_order.split() or list(prompt.options))
    stop = _STOPS.get(draw.fault or "", "stop")
    output = ModelOutput.from_content(draw.served_by or member.identity, draw.reply, stop_reason=stop)
    total = draw.input_tokens + draw.output_tokens
    output.usage = ModelUsage(input_tokens=draw.input_tokens, output_tokens=draw.output_tokens, total_tokens=total)
    return ModelEvent(
        model=member.identity,
        input=[ChatMessageSystem(content=prompt.system), ChatMessageUser(content=asked.prefix + asked.text)],
        tools=[],
        tool_choice="none",
        config=GenerateConfig(max_tokens=member.sampling.max_tokens, temperature=member.sampling.sent_temperature),
        output=output,
        timestamp=datetime.fromtimestamp(draw.time, UTC) if draw.time else datetime.fromisoformat(experiment.created),
        metadata={"draw": draw.number, "action": draw.action, "fault": draw.fault, "wording": draw.wording},
    )


def _log(experiment: Experiment, name: str, samples: list[EvalSample]) -> Any:
    member, hits = experiment.roster[name], [each.scores[_SCORE].value for each in samples if each.scores]
    metrics = {"mean": EvalMetric(name="mean", value=fmean(hits))} if hits else {}
    spec = EvalSpec(
        created=experiment.created,
        task=experiment.spec.name,
        dataset=EvalDataset(name=experiment.id, samples=len(samples), sample_ids=[each.id for each in samples]),
        model=member.identity,
        config=EvalConfig(epochs=1),
        metadata={"experiment": experiment.id, "name": name, "scripted": member.scripted},
    )
    scores = [EvalScore(name=_SCORE, scorer=_SCORE, metrics=metrics)] if hits else []
    return EvalLog(
        status="success" if experiment.state == "done" else "cancelled",
        eval=spec,
        results=EvalResults(total_samples=len(samples), completed_samples=len(samples), scores=scores),
        stats=EvalStats(started_at=experiment.created, completed_at=experiment.created),
        samples=samples,
    )
