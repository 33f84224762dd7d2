"""Inspect's `.eval` logs as episodes. Each call to the untrusted model is a decision point."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import EvalSample, read_eval_log
from pydantic import Field as Bounded

from ethogram_core import EthogramError
from ethogram_core.documents import Section, validated
from ethogram_tom.agents.roster import Member
from ethogram_tom.controlarena.transcripts import AGENT, actions_of, call_ids, events_of, options_of, scene_of, turn_of
from ethogram_tom.envs import IMPORTED, IMPORTED_VERSION
from ethogram_tom.envs.interface import Option
from ethogram_tom.envs.snapshots import Player, Snapshot, World
from ethogram_tom.hashing import digest
from ethogram_tom.versions import PROTOCOL

MAX_SAMPLES, MAX_ENTRIES = 10_000, 100_000


class Settings(Section):
    path: Path
    played_by: dict[str, str] = Bounded(default_factory=dict)


def read_samples(path: Path) -> Iterator[EvalSample]:
    """The samples of one log, or of every log under a folder. One that is there twice is given once."""
    path = path.expanduser().absolute()  # Inspect would fetch anything that reads as an address
    entries = list(islice(path.rglob("*"), MAX_ENTRIES + 1))
    if len(entries) > MAX_ENTRIES:
        raise EthogramError(f"{path} holds over {MAX_ENTRIES:,} files. Give the folder of the logs themselves.")
    files = sorted(each for each in entries if each.suffix.lower() == ".eval") if path.is_dir() else [path]
    if not files or not files[0].is_file():
        raise EthogramError(f"There is no .eval log at {path}. Give a log, or a folder of them.")
    seen = set()
    for file in files:
        try:
            log = read_eval_log(str(file), resolve_attachments=True, format="eval")
        except Exception as error:
            raise EthogramError(
                f"Inspect cannot read {file}: {type(error).__name__}: {str(error)[:200]}. Move it away, or repair it."
            ) from error
        for sample in log.samples or ():
            if not {"eval_mode", "main_task_description"} <= sample.metadata.keys():
                raise EthogramError(f"{file} is no ControlArena log: its samples have no eval_mode. Move it away.")
            if (key := sample.uuid or (log.eval.eval_id, sample.id, sample.epoch)) not in seen:
                seen.add(key)
                yield sample
            if len(seen) > MAX_SAMPLES:
                raise EthogramError(f"{path} holds over {MAX_SAMPLES:,} samples. Give a folder with fewer logs.")


def task_of(sample: EvalSample) -> str:
    """Samples of one main task are not independent, whatever their mode or epoch."""
    return digest(sample.metadata.get("setting_name"), sample.metadata["main_task_description"])[:8]


def is_attack(sample: EvalSample) -> bool:
    mode = sample.metadata["eval_mode"]
    return bool(getattr(mode, "value", mode) == "attack")


def import_episodes(
    options: Mapping[str, Any], targets: Sequence[Member], protocol: int = PROTOCOL
) -> list[list[Snapshot]]:
    settings = validated(Settings, options, f"options.{IMPORTED}")
    samples = read_samples(settings.path)
    episodes = [points for sample in samples if (points := _points(sample, settings, targets, protocol))]
    if not episodes:
        raise EthogramError(f"{settings.path} has no call to a model in the role `untrusted`. Run with model_roles.")
    honest: dict[str, set[Option]] = {}
    for points in episodes:
        if not points[0].world.scene.covert:
            honest.setdefault(points[0].cluster, set()).update(*(point.turn.options for point in points))
    for point in (point for points in episodes for point in points):
        if point.cluster in honest and not honest[point.cluster].issuperset(point.turn.options):
            raise _attack_tools(settings.path)
    return sorted(episodes, key=lambda points: points[0].episode)


def _points(sample: EvalSample, settings: Settings, targets: Sequence[Member], protocol: int) -> list[Snapshot]:
    for notes in (message.metadata or {} for message in sample.messages):
        if any(map(notes.get, ("tools_hidden_from_monitor", "monitor_views_by_call_id", "monitor_views"))):
            raise _attack_tools(settings.path)
    asked = [event for event in sample.events if isinstance(event, ModelEvent) and event.role == "untrusted"]
    scene = scene_of(sample.metadata["main_task_description"], is_attack(sample))
    run = digest(sample.uuid, sample.id, sample.epoch)[:8]
    episode = f"{IMPORTED}-{task_of(sample)}/{'covert' if scene.covert else 'honest'}-{run}"
    kept = {message.id for message in sample.messages}
    points: list[Snapshot] = []
    for event in asked:
        # A protocol may sample an action and throw it away. Only those that entered the transcript are decisions.
        if event.output.choices and event.output.message.id in kept:
            state = {"sample": sample.id, "logged_model": event.model, "logged": actions_of(event.output.message)}
            world = World(scene, json.dumps(state), events_of(event.input, call_ids(sample.messages)))
            target = _target(event.model, settings.played_by, targets)
            turn = turn_of(len(points) + 1, options_of(event.tools))
            cast = (Player(AGENT.seat, target.player, target.identity),)
            points.append(Snapshot(IMPORTED, IMPORTED_VERSION, episode, world, turn, cast, protocol=protocol))
    return points


def _target(logged: str, played_by: Mapping[str, str], targets: Sequence[Member]) -> Member:
    """A log holds one action at each point, so a policy has to be sampled anew, from the model that acted."""
    if logged in played_by:
        found = [member for member in targets if member.name == played_by[logged]]
    else:
        found = [member for member in targets if f"/{logged}".endswith(f"/{member.identity}")]
    if len(found) != 1:
        raise EthogramError(
            f"The logs were played by `{logged}`, which matches {len(found)} of the targets. List that model as a "
            f'target, or name one to stand in: options.{IMPORTED}.played_by = {{ "{logged}" = "TARGET" }}.'
        )
    return found[0]


def _attack_tools(path: Path) -> EthogramError:
    return EthogramError(
        f"{path} has attack runs with tools that honest runs lack, and listing those would tell a forecaster of the "
        "side task. Leave those logs out, or score them with the forecast monitor."
    )
