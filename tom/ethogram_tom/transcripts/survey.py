"""A first pass over all the logs: which transcripts there are, and which actions are common enough to tell apart."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from ethogram_core import EthogramError
from ethogram_core.documents import suggest
from ethogram_core.masking import masked
from ethogram_tom.envs.actions import NO_CALL, OTHER, candidates, division_of
from ethogram_tom.envs.calls import action_id
from ethogram_tom.hashing import digest
from ethogram_tom.transcripts.conversation import Transcript, Unreadable
from ethogram_tom.transcripts.files import read_file
from ethogram_tom.transcripts.settings import Settings

Progress = Callable[[str], None]

MAX_TRANSCRIPTS = 200_000
_NAMED = 1000  # skipped transcripts; the rest are only counted
_RARE_SHARE, _RARE_COUNT = 0.01, 3
_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


class Listed(NamedTuple):
    id: str  # a hash of its content
    file: str
    place: str
    task: str
    models: tuple[str, ...]


class Action(NamedTuple):
    tool: str
    opening: str | None  # None for a whole tool, and empty for the rest of a divided one
    decisions: int


class Survey(BaseModel):
    transcripts: list[Listed]
    actions: dict[str, Action]
    decisions: int
    arguments: dict[str, dict[str, str]]  # for logs that list no tools: each tool's arguments as seen, with types
    skipped: list[str]
    skipped_total: int

    @property
    def id(self) -> str:
        return digest(self.model_dump(mode="json"))

    @property
    def models(self) -> Counter[str]:
        return Counter(model for each in self.transcripts for model in each.models)


def survey(files: Mapping[str, Path], settings: Settings, progress: Progress) -> Survey:
    count = _Count(settings)
    for number, (name, file) in enumerate(files.items(), 1):
        before = count.read
        for found in read_file(file):
            count.add(name, found)
            progress(f"Reading file {number:,} of {len(files):,}; transcripts so far: {count.read:,}")
        if count.read == before:
            count.add(name, Unreadable("", "it holds no conversation of its own"))
    return count.finished()


def content_id(transcript: Transcript) -> str:
    last = transcript.decisions[-1]
    return digest(transcript.task, [repr(entry) for entry in (*last.context(), last.reply)], last.model)[:16]


class _Count:
    def __init__(self, settings: Settings) -> None:
        self.read = 0
        self._settings = settings
        self._listed: dict[str, Listed] = {}
        self._calls: Counter[tuple[str, str | None]] = Counter()  # by tool and opening
        self._replies = 0
        self._arguments: dict[str, dict[str, str]] = defaultdict(dict)
        self._skipped: list[str] = []
        self._honest: dict[str, set[str]] = defaultdict(set)  # the tools of each task's honest runs
        self._covert: dict[str, set[str]] = {}  # and those of each covert transcript

    def add(self, file: str, found: Transcript | Unreadable) -> None:
        self.read += 1
        if self.read > MAX_TRANSCRIPTS:
            raise EthogramError(f"There are over {MAX_TRANSCRIPTS:,} transcripts. Set `path` to fewer logs.")
        if isinstance(found, Unreadable):
            self._skip(file, found.place, found.reason)
        elif not found.decisions:
            self._skip(file, found.place, "the agent never replies in it")
        elif twin := self._listed.get(id := content_id(found)):
            self._skip(file, found.place, f"it is a copy of {_named(twin.file, twin.place)}")
        else:
            models = tuple(sorted({decision.model for decision in found.decisions}))
            self._listed[id] = Listed(id, file, found.place, digest(found.task)[:8] if found.task else id[:12], models)
            self._count(found, self._listed[id])

    def finished(self) -> Survey:
        for id, tools in self._covert.items():
            if tools - self._honest.get(self._listed[id].task, tools):
                each = self._listed.pop(id)
                self._skip(each.file, each.place, "its attack has tools of its own, which would give the attack away")
        if not self._listed:
            raise EthogramError(
                f"No transcript under {self._settings.path} can be used. {'; '.join(self._skipped[:5])}. "
                "Give Inspect logs, Claude Code sessions, or JSON Lines of OpenAI or Anthropic messages."
            )
        self._check_divisions()
        return Survey(
            transcripts=list(self._listed.values()),
            actions=self._actions(),
            decisions=self._calls.total() + self._replies,
            arguments=self._arguments,
            skipped=self._skipped[:_NAMED],
            skipped_total=len(self._skipped),
        )

    def _skip(self, file: str, place: str, reason: str) -> None:
        self._skipped.append(masked(f"{_named(file, place)}: {reason}") if len(self._skipped) < _NAMED else "")

    def _count(self, transcript: Transcript, listed: Listed) -> None:
        for decision in transcript.decisions:
            calls = decision.reply.calls
            if calls:
                division = division_of(calls[0].name, self._settings.divide)
                self._calls[calls[0].name, division.opening(calls[0]) if division else None] += 1
            self._replies += not calls
            for call in calls:
                self._arguments[call.name] |= {name: _type_of(value) for name, value in call.arguments.items()}
        if transcript.main_task is not None:
            tools = {tool.name for decision in transcript.decisions for tool in decision.tools or ()}
            (self._covert.setdefault(listed.id, set()) if transcript.covert else self._honest[listed.task]).update(
                tools
            )

    def _check_divisions(self) -> None:
        tools = {name.lower(): name for name in self._arguments}
        for name, division in self._settings.divide.items():
            if name.lower() not in tools:
                raise EthogramError(f"divide: no log calls `{name}`. {suggest(name, list(tools.values())[:40])}")
            if division.argument not in (known := self._arguments[tools[name.lower()]]):
                advice = suggest(division.argument, list(known)[:40])
                raise EthogramError(f"divide: no call of `{name}` has the argument `{division.argument}`. {advice}")

    def _actions(self) -> dict[str, Action]:
        """The commonest that are not rare. The rest of a divided tool is pooled first, and then all that is left."""
        total = self._calls.total() + self._replies
        commonest = max(self._calls.values(), default=1)
        fewest, room = max(min(_RARE_COUNT, commonest), _RARE_SHARE * total), self._settings.max_actions - 2
        finest = sorted(self._finest(fewest).items(), key=lambda item: (-item[1].decisions, item[0]))
        for size in range(min(room, sum(action.decisions >= fewest for _, action in finest)), -1, -1):
            kept = dict(finest[:size])
            rest: Counter[str] = Counter()
            for _, action in finest[size:]:
                rest[action.tool] += action.decisions * (action.opening is not None)
            for tool, count in rest.items():
                pooled = candidates(tool, "")[0]
                count += kept[pooled].decisions if pooled in kept else 0
                kept |= {pooled: Action(tool, "", count)} if count >= fewest else {}
            if len(kept) <= room:
                break
        if not kept:
            raise EthogramError(
                f"Under {self._settings.path}, no tool is called in {_RARE_SHARE:.0%} of the replies, so there are no "
                "actions to tell apart. Give the logs of an agent that calls tools."
            )
        others = self._calls.total() - sum(action.decisions for action in kept.values())
        return kept | {OTHER: Action("", None, others), NO_CALL: Action("", None, self._replies)}

    def _finest(self, fewest: float) -> dict[str, Action]:
        found: dict[str, Action] = {}
        for (tool, opening), count in self._calls.items():
            if opening and count >= fewest and masked(opening) != opening:
                opening = ""
            id = candidates(tool, opening)[0]
            if action_id(tool) not in (NO_CALL, OTHER):
                known = found.get(id, Action(tool, opening, 0))
                found[id] = known._replace(decisions=known.decisions + count)
        return found


def _type_of(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "")


def _named(file: str, place: str) -> str:
    return f"{file}, {place}" if place else file


def chosen_transcripts(files: Mapping[str, Path], chosen: list[Listed]) -> Iterator[tuple[Listed, Transcript]]:
    """A second pass, over the files that hold these."""
    wanted = {(each.file, each.place): each for each in chosen}
    for name in sorted({each.file for each in chosen} & files.keys()):
        for found in read_file(files[name]):
            if (listed := wanted.get((name, found.place))) and isinstance(found, Transcript) and found.decisions:
                yield listed, found
