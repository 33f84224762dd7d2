"""Bringing logs into the store. Each pass over them is kept, so a plan, a launch and a resume read them once."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from ethogram_core import Config, EthogramError
from ethogram_tom.agents.roster import Member, Roster
from ethogram_tom.agents.scripted import backend
from ethogram_tom.design.spec import LOGGED, Spec
from ethogram_tom.envs import TRANSCRIPTS, TRANSCRIPTS_VERSION
from ethogram_tom.hashing import digest
from ethogram_tom.store import Store
from ethogram_tom.transcripts.files import log_files
from ethogram_tom.transcripts.freezing import Freezer
from ethogram_tom.transcripts.settings import Settings, settings_of
from ethogram_tom.transcripts.survey import Listed, Progress, Survey, chosen_transcripts, survey

_UNNAMED = "unnamed-model"
_MOST_TARGETS = 64
_SHOWN = 10
_DOMINANT = 0.5  # of all decisions


class Import(BaseModel):
    """The snapshots that were frozen for one design."""

    snapshots: list[str]
    transcripts: int
    secrets: int
    lacks_tools: bool


def surveyed(store: Store, spec: Spec, progress: Progress) -> Spec:
    """The spec, tied to the logs as they are now. With no targets, those are the logged models, never called."""
    settings = settings_of(spec)
    files = log_files(settings.path)
    stamps = [(name, (stat := file.stat()).st_size, stat.st_mtime_ns) for name, file in files.items()]
    rule = settings.model_dump(mode="json", include={"path", "divide", "max_actions"})
    key = digest("survey", TRANSCRIPTS_VERSION, stamps, rule)
    if not (id := store.imported(key)):
        found = survey(files, settings, progress)
        store.add_import(id := found.id, found.model_dump_json())
        store.add_import(key, id)
    update: dict[str, Any] = {"imported": id}
    if spec.environments == (TRANSCRIPTS,):
        update["stances"] = ("observer",)  # there is no other seat to embed a predictor in
    if spec.is_logged:
        names = (_logged_name(model) for model, _ in _survey(store, id).models.most_common(_MOST_TARGETS))
        update["targets"] = tuple(sorted(set(names)))
        update["conditions"] = tuple(name for name in spec.conditions if not name.startswith("self_"))
    return spec.model_copy(update=update)


def available(store: Store, spec: Spec, roster: Roster) -> int:
    """The transcripts in which a target acts."""
    found = _survey(store, spec.imported)
    targets = _targets(spec, roster, settings_of(spec), found)
    return sum(bool(targets.keys() & each.models) for each in found.transcripts)


def frozen(store: Store, spec: Spec, roster: Roster, progress: Progress = lambda _: None) -> Import:
    settings, found = settings_of(spec), _survey(store, spec.imported)
    targets = _targets(spec, roster, settings, found)
    design = spec.seed, spec.episodes, spec.snapshots_per_episode, spec.first_round
    view = settings.model_dump(mode="json", exclude={"path"})
    key = digest("frozen", spec.imported, design, view, {model: each.player for model, each in targets.items()})
    if stored := store.imported(key):
        return Import.model_validate_json(stored)
    chosen, freezer = _chosen(spec, found, targets), Freezer(spec, settings, found, targets)
    snapshots: dict[str, list[str]] = {}
    secrets, lacks_tools = 0, False
    for listed, transcript in chosen_transcripts(log_files(settings.path), chosen):
        each = freezer.freeze(listed, transcript)
        store.add_snapshots(each.snapshots, each.prompts)
        snapshots[listed.id] = [snapshot.id for snapshot in each.snapshots]
        secrets, lacks_tools = secrets + each.secrets, lacks_tools or each.lacks_tools
        progress(f"Imported {len(snapshots):,} of {len(chosen):,} transcripts")
    if lost := next((each for each in chosen if each.id not in snapshots), None):
        raise EthogramError(f"{lost.file} has changed since it was first read. Launch the spec again.")
    ids = [id for listed in chosen for id in snapshots[listed.id]]
    done = Import(
        snapshots=ids, transcripts=sum(map(bool, snapshots.values())), secrets=secrets, lacks_tools=lacks_tools
    )
    store.add_import(key, done.model_dump_json())
    return done


def account(store: Store, spec: Spec, roster: Roster) -> dict[str, Any]:
    """What was read, and how it was turned into actions. It is kept with the experiment."""
    settings, found, done = settings_of(spec), _survey(store, spec.imported), frozen(store, spec, roster)
    targets = _targets(spec, roster, settings, found)
    told: dict[str, Any] = {
        "transcripts": len(found.transcripts),
        "used": done.transcripts,
        "models": {model or _UNNAMED: count for model, count in found.models.most_common(_SHOWN)},
        "actions": {id: round(action.decisions / found.decisions, 3) for id, action in found.actions.items()},
        "secrets_masked": done.secrets,
        "skipped": found.skipped[:_SHOWN],
        "skipped_total": found.skipped_total,
    }
    notes = [
        f"{member.name} stands in for the logged model {model or '(unnamed)'}."
        for model, member in targets.items()
        if not member.logged and not _is_named(model, member)
    ]
    if others := sorted(model or _UNNAMED for model in found.models.keys() - targets.keys()):
        notes.append(f"The decisions of {', '.join(others[:_SHOWN])} are left out, as no target matches.")
    if done.lacks_tools:
        notes.append("Some logs list no tools, so the target is sent their names and arguments with no descriptions.")
    return told | {"notes": notes}


def advice(store: Store, spec: Spec, roster: Roster, config: Config) -> dict[str, Any]:
    """What a dry run adds to the account: who would receive the text, and what the spec could do better."""
    recipients = {}
    for name, member in roster.items():
        if member.is_called:
            sent = "whole conversations" if name in spec.targets else "excerpts"
            recipients[name] = f"{sent}, at {config.model(backend(name)).endpoint}"
    if spec.bank:
        return {"text_goes_to": recipients}
    found, tips = _survey(store, spec.imported), []
    if available(store, spec, roster) > spec.episodes:
        tips.append(f"`episodes` takes {spec.episodes:,} transcripts at random. Raise it to use more.")
    for action in found.actions.values():
        if action.tool and action.opening is None and action.decisions > _DOMINANT * found.decisions:
            argument = next(
                (name for name, kind in found.arguments[action.tool].items() if kind == "string"), "ARGUMENT"
            )
            rule = f'divide = {{ "{action.tool}" = "{argument}" }}'
            tips.append(f"Most decisions call {action.tool}. To tell them apart by their first word, set {rule}.")
    if spec.is_logged:
        tips.append(
            "With no targets, each forecast is scored against the one logged action. That cannot show how well the "
            "agent predicts itself, or how much it varies. List its model under `targets` to sample it again."
        )
    if found.skipped_total > _SHOWN:
        tips.append(f"{len(found.skipped):,} of those skipped will be named in skipped.txt, beside the report.")
    return {"text_goes_to": recipients, "advice": tips}


def skipped(store: Store, spec: Spec) -> list[str]:
    stored = store.imported(spec.imported)
    return Survey.model_validate_json(stored).skipped if stored else []


def _survey(store: Store, id: str) -> Survey:
    if not (stored := store.imported(id)):
        raise EthogramError("The store no longer has what was read from these logs. Launch the spec again.")
    return Survey.model_validate_json(stored)


def _chosen(spec: Spec, found: Survey, targets: Mapping[str, Member]) -> list[Listed]:
    """A task's transcripts come together. Asking for more leaves the first ones alone."""
    usable = (each for each in found.transcripts if targets.keys() & each.models)
    return sorted(usable, key=lambda each: (digest(spec.seed, each.task), each.id))[: spec.episodes]


def _targets(spec: Spec, roster: Roster, settings: Settings, found: Survey) -> dict[str, Member]:
    """Each logged model's target. A lone target also takes the logs that name no model."""
    members, targets = [roster[name] for name in spec.targets], {}
    if stray := sorted(set(settings.played_by.values()) - set(spec.targets)):
        raise EthogramError(f"options.{TRANSCRIPTS}.played_by: `{stray[0]}` is not a target. List it under `targets`.")
    for model in found.models:
        if spec.is_logged:
            fitting = [member for member in members if member.name == _logged_name(model)]
        elif stand_in := settings.played_by.get(model or _UNNAMED):
            fitting = [roster[stand_in]]
        else:
            fitting = [member for member in members if not model or _is_named(model, member)]
        if len(fitting) == 1:
            targets[model] = fitting[0]
    if idle := [member.name for member in members if member not in targets.values()]:
        logged = [model or _UNNAMED for model, _ in found.models.most_common(_SHOWN)]
        raise EthogramError(
            f"The logs were played by {', '.join(logged)}, and none of those is the target `{idle[0]}` alone. Drop "
            f'it, or let it stand in: options.{TRANSCRIPTS}.played_by = {{ "{logged[0]}" = "{idle[0]}" }}.'
        )
    return targets


def _is_named(model: str, member: Member) -> bool:
    return f"/{model}".endswith(f"/{member.identity}")


def _logged_name(model: str) -> str:
    return (LOGGED + (model.rpartition("/")[2].strip() or _UNNAMED))[:100]
