"""Tying a spec to a store: who its agents are, and which stored episodes and draws are theirs."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

from ethogram_core import Config, EthogramError
from ethogram_tom.agents.roster import Member, Roster, build_roster, member_named
from ethogram_tom.agents.scripted import CONCORDIA, backend
from ethogram_tom.design.conformance import check_environment, random_episode
from ethogram_tom.design.leaks import leaks
from ethogram_tom.design.spec import BESIDE_A_BANK, MAX_GENERATIONS, Generation, Spec
from ethogram_tom.envs import TRANSCRIPTS, TRANSCRIPTS_VERSION, environment_names, load_environment
from ethogram_tom.envs.files import FILE, HASH, file_hash
from ethogram_tom.hashing import digest
from ethogram_tom.onboarding.gate import admit
from ethogram_tom.run import bank, imports
from ethogram_tom.run.casting import Schedule
from ethogram_tom.store import Experiment, Store
from ethogram_tom.transcripts.survey import Progress
from ethogram_tom.versions import ANALYSIS, PROTOCOL, current_versions

_CHECKED_EPISODES = 5  # of each environment, against a spec's own templates


class Enrolment(NamedTuple):
    id: str
    spec: Spec
    roster: Roster
    versions: dict[str, Any]  # of all that could change a number
    blockers: list[str]  # why it may not be launched


def require_runnable(spec: Spec) -> None:
    if spec.protocol != PROTOCOL:
        raise EthogramError(
            f"Protocol {spec.protocol} can no longer be run. Its stored experiments still open, and `export` writes "
            f"their reports. To repeat one, set protocol = {PROTOCOL} in its spec, or in the `spec` of its "
            "manifest.json, and launch that. The prompts differ, so no draw is reused."
        )


def enrolment(store: Store, spec: Spec, config: Config, progress: Progress, *, resuming: bool = False) -> Enrolment:
    """A resumed experiment keeps the logs and the earlier bank that it began with."""
    require_runnable(spec)
    lender = store.experiment(spec.bank) if spec.bank else None
    reads_logs = TRANSCRIPTS in spec.environments and not lender
    spec = _with_file_hashes(spec)
    if lender:
        _check_loan(spec, lender)
    if reads_logs and not resuming:
        spec = imports.surveyed(store, spec, progress)
    earlier = [each for each in store.experiments() if each.spec.protocol == PROTOCOL]
    roster, blockers = _roster(store, spec, config, earlier, lender)
    if spec.builds_on is None:
        spec = spec.model_copy(update={"builds_on": () if resuming or lender else _lineage(spec, roster, earlier)})
    games, contents = bank.sources(spec)
    versions: dict[str, Any] = current_versions() | {"protocol": PROTOCOL, "analysis": ANALYSIS}
    if reads_logs:
        if spec.environments == (TRANSCRIPTS,):
            spec = spec.model_copy(update={"episodes": min(spec.episodes, imports.available(store, spec, roster))})
        games[TRANSCRIPTS] = TRANSCRIPTS_VERSION
        contents[TRANSCRIPTS] = digest(imports.frozen(store, spec, roster, progress).snapshots)
        versions["logs"] = imports.account(store, spec, roster)
    versions |= {"environments": games} | ({"contents": contents} if contents else {})
    if lender:
        versions |= _lent_versions(lender, games, contents)
    if not resuming:
        blockers += [*_broken_promises(spec), *_template_leaks(store, spec, roster)]
    keys = [member.key for member in roster.values()]
    address = digest(spec.design, keys, [games, contents] if contents else games, spec.protocol)
    name = re.sub(r"[^a-z0-9]+", "-", spec.name.lower())[:30].strip("-") or "experiment"
    return Enrolment(f"{name}-{address[:8]}", spec, roster, versions, blockers)


def _roster(
    store: Store, spec: Spec, config: Config, earlier: Sequence[Experiment], lender: Experiment | None
) -> tuple[Roster, list[str]]:
    known = [member for each in earlier for member in each.roster.values() if _is_one_version(member, store)]
    roster: Roster = {}
    blockers = []
    for name, member in build_roster(spec, config, lender.roster if lender else None).items():
        try:
            member = admit(member, spec, config, store.certificate)
        except EthogramError as error:
            blockers.append(str(error))
        roster[name] = _filed(member, config, known, list(roster.values())) if member.is_called else member
    return roster, blockers


def _with_file_hashes(spec: Spec) -> Spec:
    """So that an edited file never reuses the old one's draws."""
    files = {
        name: table | {HASH: file_hash(table[FILE])}
        for name, table in spec.options.items()
        if FILE in table and name not in (*environment_names(), TRANSCRIPTS)
    }
    if taken := [
        name for name, table in spec.options.items() if name not in files and str(table.get(FILE)).endswith(".py")
    ]:
        raise EthogramError(f"An environment named `{taken[0]}` is installed. Give your file another name.")
    return spec.model_copy(update={"options": spec.options | files}) if files else spec


def _broken_promises(spec: Spec) -> Iterator[str]:
    """Nobody has tested an environment that comes as a file, so it passes the conformance check at each launch."""
    for name, table in spec.options.items():
        for finding in check_environment(partial(load_environment, name, table)) if HASH in table else ():
            if finding.problem:
                yield f"The environment `{name}` fails the check that {finding.check}: {finding.problem}. Correct it."


def _template_leaks(store: Store, spec: Spec, roster: Roster) -> Iterator[str]:
    if spec.templates and not spec.bank:
        played = (
            at for _, game in bank.games(spec) for n in range(_CHECKED_EPISODES) for at in random_episode(game, n)[-1:]
        )
        some = spec.model_copy(update={"episodes": min(spec.episodes, 10 * _CHECKED_EPISODES)})
        yield from leaks(spec.templates, [*played, *bank.ready_made(store, some, roster)[0]])


def _check_loan(spec: Spec, lender: Experiment) -> None:
    ours, theirs = spec.design, lender.spec.design
    if changed := [key for key in ours | theirs if ours.get(key) != theirs.get(key) and key not in BESIDE_A_BANK]:
        raise EthogramError(f"{changed[0]}: the bank of {lender.id} has fixed this. Beside `bank`, give `predictors`.")
    for name, table in lender.spec.options.items():
        if any(
            spec.options.get(name, {}).get(key) != value for key, value in table.items() if key not in ("path", FILE)
        ):
            raise EthogramError(f"options.{name}: the bank has fixed all of these but the paths. Keep them.")
    for name in lender.roster:
        if name not in spec.models or spec.sampling_of(name) != lender.spec.sampling_of(name):
            raise EthogramError(f"The draws of `{name}` come with the bank. Keep it, and its sampling, as they are.")
        if name in spec.predictors and name not in lender.spec.predictors:
            raise EthogramError(f"`{name}` names a target in the bank. Give your predictor another name.")


def _lent_versions(lender: Experiment, games: dict[str, int], contents: dict[str, str]) -> dict[str, Any]:
    """Controls replay episodes, so each environment must be the one that the bank was played in."""
    theirs = lender.versions["environments"], lender.versions.get("contents", {})
    for name, version_here in games.items():
        if (version_here, contents.get(name)) != (theirs[0].get(name), theirs[1].get(name)):
            raise EthogramError(
                f"`{name}` here is not what {lender.id} was played in. Set options.{name} to its tasks."
            )
    return {key: lender.versions[key] for key in ("environments", "contents", "logs") if key in lender.versions}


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
    paid = {roster[name].player for name in spec.targets if roster[name].is_called}
    choices: list[tuple[Generation, ...]] = [()]
    for each in (each for each in earlier if each.spec.seed == spec.seed):
        theirs = bank.players(each.spec, each.roster)
        shared = tuple(
            name
            for name in spec.environments
            if name in each.spec.environments and bank.options_of(each.spec, name) == bank.options_of(spec, name)
        )
        if shared and theirs == players:
            return each.spec.builds_on or ()
        if shared and paid & set(theirs) and each.phase in ("draws", "report"):
            played = Generation(players=theirs, environments=shared, episodes=each.spec.episodes)
            choices.append((*(each.spec.builds_on or ()), played))
    schedules = [Schedule(spec, name, game) for name, game in bank.games(spec)] if len(choices) > 1 else []
    choices = [lineage for lineage in choices if len(lineage) <= MAX_GENERATIONS]
    return max(choices, key=lambda lineage: sum(len(each.kept(lineage, players)) for each in schedules))


def what_changed(before: Roster, now: Roster) -> str:
    """Why a stopped experiment would now get another id."""
    for name, old in before.items():
        if name in now and old.served_by != now[name].served_by:
            return f"`{name}` has gone from `{old.served_by}` to `{now[name].served_by}`"
        if name in now and old.key != now[name].key:
            return f"The settings or the served version of `{name}` have changed"
    return "An environment or its tasks have changed"
