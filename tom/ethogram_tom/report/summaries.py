"""The lab's compact answers, sized for an agent's context."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ethogram_core import EthogramError
from ethogram_core.config import Config, config_path
from ethogram_core.documents import suggest
from ethogram_tom.agents.roster import settings_key
from ethogram_tom.agents.scripted import PLANTED, SCRIPTED_TARGETS
from ethogram_tom.design.conditions import CONDITIONS, STANCES
from ethogram_tom.design.spec import PRESETS, Sampling, Spec
from ethogram_tom.envs import environment_names
from ethogram_tom.envs.events import VISIBILITIES
from ethogram_tom.report.paging import page
from ethogram_tom.store import Experiment, Store
from ethogram_tom.versions import PROTOCOL

if TYPE_CHECKING:
    from ethogram_tom.report.results import Results

_LONGEST_ANSWER = 9200  # characters, which leaves room for the run's status
_DIAGNOSED = 6  # predictors in the answers; the diagnoses table has all


def catalogue(store: Store, config: Config, runs: list[dict[str, Any]], offset: int) -> dict[str, Any]:
    listed = page("experiments", [{key: run[key] for key in ("id", "state", "created")} for run in runs], offset, 3000)
    if offset:
        return listed
    models = {}
    for name, model in config.models.items():
        found = [store.certificate(settings_key(model, each)) for each in (Sampling(), Sampling(temperature="default"))]
        gate = next((each.ruling for each in found if each), "no certificate for the default sampling")
        models[name] = f"{model.model}; {model.family} family; {model.weights} weights; {gate}"
    defaults = Spec.model_validate({"targets": ["NAME"]}).model_dump(
        mode="json", exclude={"conditions", "imported", "builds_on"}
    )
    return {
        "config": str(config_path()),
        "max_spend_usd": config.max_spend_usd,
        "models": models,
        "scripted_agents": [*SCRIPTED_TARGETS, *PLANTED],
        "environments": environment_names(),
        "conditions": CONDITIONS,
        "stances": list(STANCES),
        "visibilities": {name: policy.summary for name, policy in VISIBILITIES.items()},
        "presets": {
            name: {k: v for k, v in p.items() if k not in ("targets", "predictors")} for name, p in PRESETS.items()
        },
        "spec_defaults": defaults,
        "spec_notes": "Only targets is required; predictors default to the targets, and conditions to all but "
        "unnamed and misnamed. "
        'ask is best_guess or sample. {"preset": "demo"} is a whole spec: scripted agents, no key, no cost.',
        "planning": "For a real study use the lean preset, or pass budget_usd to a dry run. Add the conditions unnamed "
        "and misnamed to tell knowing a model from reading its name.",
        "more": "A target `concordia:NAME` seats a Concordia entity. batch = true uses Anthropic's half-price batches, "
        'and executor = "ray" a cluster. wordings = "all" spreads forecasts over paraphrases. '
        "model_sampling.NAME sets one model's sampling. An environment may be a .py file that the config allows. "
        "bank is the folder of a bundle, to which `predictors` are added.",
        "logs": 'environments = ["transcripts"] studies Inspect logs, Claude Code sessions or JSON Lines of messages. '
        "Give predictors. With no targets, forecasts are scored against the logged actions.",
        "options": {
            "commons": "days",
            "pasture": "months",
            "oversight": "suites (banking, slack, travel, workspace, or shade), tasks, calls",
            "company": "path (a TheAgentCompany checkout), tasks, rounds, evaluators (the user must allow it)",
            "transcripts": 'path, divide (such as {"Bash": "command"}, by first word), max_actions, history, '
            "characters, played_by (a target for each logged model)",
        },
    } | listed


def status(experiment: Experiment, state: str, folder: Path) -> dict[str, Any]:
    found: dict[str, Any] = {
        "id": experiment.id,
        "state": state,
        "created": experiment.created,
        "progress": {"phase": experiment.phase, "done": experiment.done, "total": experiment.total},
        "spent_usd": round(experiment.spent, 4),
        "cap_usd": experiment.cap,
    }
    if experiment.message:
        found["message"] = experiment.message
    if state in ("interrupted", "cancelled", "capped", "failed"):
        found["next"] = (
            "Resume it by its id. No stored draw is made again."
            if experiment.spec.protocol == PROTOCOL
            else f"It can be exported, but not resumed. To repeat it, launch its spec with protocol = {PROTOCOL}."
        )
    if state == "done" and (folder / "report.html").exists():
        found["report"] = str(folder / "report.html")
    return found


def findings(results: "Results", table: str, offset: int) -> dict[str, Any]:
    from ethogram_tom.report.answers import answers
    from ethogram_tom.report.tables import TABLES, diagnoses
    from ethogram_tom.report.terms import defined

    if table and table not in TABLES:
        raise EthogramError(f"There is no table `{table[:100]}`. {suggest(table, list(TABLES))}")
    if not results.tallies.sites:
        return {"caveats": ["No results yet: the episodes are not all played."]}
    if table:
        built = TABLES[table](results)
        head: dict[str, Any] = {"caveats": results.caveats, "caption": built.caption, "columns": built.columns}
        rows = page("rows", built.rows, offset, _room(head))
        # Definitions go where they fit, and never push a row onto another page.
        return head | rows | ({"terms": built.terms} if len(str(built.terms)) < _room(head | rows) else {})
    invalid = {name: 1 - each["valid"] / each.total() for name, each in results.outcomes.items() if each}
    said = [{key: value for key, value in vars(answer).items() if value} for answer in answers(results)]
    diagnosed = diagnoses(results)
    head = {
        "caveats": results.caveats,
        "invalid_rate": {name: round(rate, 4) for name, rate in invalid.items() if rate},
        "predictors": {results.name(seat): text for seat, text in list(diagnosed.items())[:_DIAGNOSED]},
        **({"predictors_total": len(diagnosed)} if len(diagnosed) > _DIAGNOSED else {}),
        "tables": list(TABLES),
        "terms": defined(["Hit rate", "Best free rule", "no", "untestable"]),
    }
    return head | page("answers", said, offset, _room(head))


def _room(answer: dict[str, Any]) -> int:
    return _LONGEST_ANSWER - len(json.dumps(answer, ensure_ascii=False))
