"""Tying a spec to a store: who its agents are, and which stored episodes and draws are theirs."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from ethogram_core import Config, EthogramError
from ethogram_tom.agents.roster import Member, Roster, build_roster, member_named
from ethogram_tom.agents.scripted import CONCORDIA, backend
from ethogram_tom.design.spec import Generation, Spec
from ethogram_tom.hashing import digest
from ethogram_tom.onboarding.gate import admit
from ethogram_tom.run import bank
from ethogram_tom.run.casting import Schedule
from ethogram_tom.store import Experiment, Store
from ethogram_tom.versions import ANALYSIS, PROTOCOL, current_versions


class Enrolment(NamedTuple):
    spec: Spec
    roster: Roster
    blockers: list[str]  # why the gate keeps each of some models out

    def identified(self) -> tuple[str, dict[str, Any]]:
        """The experiment's id, and the versions of all that could change a number."""
        games, contents = bank.sources(self.spec, self.roster)
        keys = [member.key for member in self.roster.values()]
        address = digest(self.spec.design, keys, [games, contents] if contents else games, self.spec.protocol)
        name = re.sub(r"[^a-z0-9]+", "-", self.spec.name.lower())[:30].strip("-") or "experiment"
        versions = current_versions() | {"protocol": PROTOCOL, "analysis": ANALYSIS, "environments": games}
        return f"{name}-{address[:8]}", versions | ({"contents": contents} if contents else {})


def require_runnable(spec: Spec) -> None:
    if spec.protocol != PROTOCOL:
        raise EthogramError(
            f"Protocol {spec.protocol} can no longer be run. Its stored experiments still open, and `export` writes "
            f"their reports. To repeat one, set protocol = {PROTOCOL} in its spec, or in the `spec` of its "
            "manifest.json, and launch that. The prompts differ, so no draw is reused."
        )


def enrolment(store: Store, spec: Spec, config: Config) -> Enrolment:
    require_runnable(spec)
    earlier = [each for each in store.experiments() if each.spec.protocol == PROTOCOL]
    known = [member for each in earlier for member in each.roster.values() if _is_one_version(member, store)]
    roster, blockers = build_roster(spec, config), []
    filed: Roster = {}
    for name, member in roster.items():
        try:
            member = admit(member, spec, config, store.certificate)
        except EthogramError as error:
            blockers.append(str(error))
        filed[name] = member if member.scripted else _filed(member, config, known, list(filed.values()))
    if spec.builds_on is None:
        spec = spec.model_copy(update={"builds_on": _lineage(spec, filed, earlier)})
    return Enrolment(spec, filed, blockers)


def _is_one_version(member: Member, store: Store) -> bool:
    """A key that was made from an address holds the draws of every version that was certified there."""
    if member.setup or not member.certificate:
        return bool(member.setup)
    return store.versions_certified(member.certificate.key) <= {member.served_by}


def _filed(member: Member, config: Config, known: Sequence[Member], others: Sequence[Member]) -> Member:
    """The member with the keys of its stored draws, or else with keys made from what was served."""
    if not member.served_by and (member.certificate or member.overridden):
        return member  # only its address tells it from another model
    alike = [old for old in known if _is_same(member, old, config)]
    setup, limit = _setup(member, member.served_by, config), member.sampling.max_tokens
    if same := next((old for old in alike if old.sampling.max_tokens == limit), None):
        key, player = same.key, same.player
    else:
        key = digest(setup, limit)
        if any(other.key == key for other in (*known, *others)):
            key = digest(key, member.name)
        player = alike[0].player if alike else key
    if any(other.player == player for other in others):
        player = key
    return member.model_copy(update={"key": key, "player": player, "setup": setup})


def _is_same(member: Member, old: Member, config: Config) -> bool:
    """Whether they are one version of one model, sampled alike but for the token limit.

    Servers of different weights may give one name, such as `default`. So a model may move or be renamed, not both.
    """
    model, address = config.model(backend(member.name)), old.certificate.endpoint if old.certificate else ""
    was_renamed = address == model.endpoint and backend(old.name) not in config.models
    if old.name != member.name and not was_renamed:
        return False
    if member.certificate and member.served_by != old.served_by:  # before onboarding, a dry run assumes no change
        return False
    if old.setup:
        return old.setup == _setup(member, old.served_by, config)
    sampling = member.sampling.model_copy(update={"max_tokens": old.sampling.max_tokens})
    there = Config(models={backend(member.name): model.model_copy(update={"base_url": address})})
    return old.key == member_named(member.name, sampling, there).key


def _setup(member: Member, served_by: str, config: Config) -> str:
    model, sampling = config.model(backend(member.name)), member.sampling
    settings = sampling.model_dump(exclude_defaults=True, exclude={"max_tokens"})
    enforced = model.structured_output and sampling.constrained
    seat = version("gdm-concordia") if member.name.startswith(CONCORDIA) else ""
    return digest(served_by, model.provider, model.model, model.extra_body, enforced, settings, seat)


def _lineage(spec: Spec, roster: Roster, earlier: Sequence[Experiment]) -> tuple[Generation, ...]:
    """That of the bank which these targets already have, or else the one that keeps the most paid episodes."""
    players = bank.players(spec, roster)
    paid = {roster[name].player for name in spec.targets if not roster[name].scripted}
    choices: list[tuple[Generation, ...]] = [()]
    for each in (each for each in earlier if each.spec.seed == spec.seed):
        theirs = bank.players(each.spec, each.roster)
        shared = tuple(
            name
            for name in spec.environments
            if name in each.spec.environments and each.spec.options.get(name) == spec.options.get(name)
        )
        if shared and theirs == players:
            return each.spec.builds_on or ()
        if shared and paid & set(theirs) and each.phase in ("draws", "report"):
            played = Generation(players=theirs, environments=shared, episodes=each.spec.episodes)
            choices.append((*(each.spec.builds_on or ()), played))
    schedules = [Schedule(spec, name, game) for name, game in bank.games(spec)] if len(choices) > 1 else []
    return max(choices, key=lambda lineage: sum(len(each.kept(lineage, players)) for each in schedules))
