"""Replays real changes through the check's rules, whole and with a part left out, for `fit_check.py`."""

import difflib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.review.change import edits_from
from ethogram_handbook.review.finding import Finding
from ethogram_handbook.review.rules.sure import sure_findings
from ethogram_handbook.review.rules.weighed.weighing import Suspect, suspects
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.session import Session
from ethogram_handbook.source.commits import CommitTree, blobs_of, read_blobs
from ethogram_handbook.source.git import git_text
from ethogram_handbook.source.paths import role_of
from ethogram_handbook.source.tree import Content

MANIFESTS = ("go.mod", "Cargo.toml", "package.json", "tsconfig.json", "pyproject.toml")


@dataclass
class Trial:
    source: str
    """The task file, and what was left out. What is only learnt from has no source."""
    repo: str
    task: str
    omitted: str | None = None
    lines: list[int] = field(default_factory=list)
    """Where the omitted file still has to be edited."""
    weighed: list[Suspect] = field(default_factory=list)
    sure: list[Finding] = field(default_factory=list)


class Tree(CommitTree):
    """A commit's files, of which one may be a version that was never committed."""

    made: tuple[str, bytes] | None = None

    def scan(self):
        return super().scan() | ({self.made[0]: hash(self.made[1]) % 2**60} if self.made else {})

    def read(self, limits):
        for path, content in super().read(limits):
            is_made = self.made and path == self.made[0]
            yield path, Content(hash(self.made[1]) % 2**60, self.made[1]) if is_made else content


def hunks(old: bytes, new: bytes) -> list[tuple[int, int, int, int]]:
    matcher = difflib.SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"))
    return [tuple(span) for tag, *span in matcher.get_opcodes() if tag != "equal"]


def without_a_hunk(old: bytes, new: bytes, name: str) -> Iterator[tuple[bytes, int]]:
    """The new file less one of several far-apart, balanced hunks that add a name, with that hunk's line."""
    before, after, word = old.split(b"\n"), new.split(b"\n"), re.compile(rb"\b%b\b" % re.escape(name).encode())
    adding = [one for one in hunks(old, new) if word.search(b"\n".join(after[one[2] : one[3]]))]
    for a, b, c, d in adding if len(adding) > 1 else ():
        went, came = b"".join(before[a:b]), b"".join(after[c:d])
        depths = {sum(map(side.count, b"([{")) - sum(map(side.count, b")]}")) for side in (went, came)}
        is_code = not re.match(rb'\s*(import|from|use|#|//|/?\*|""")', after[c])
        if is_code and len(depths) == 1 and sum(abs(c - other[2]) <= 15 for other in adding) == 1:
            yield b"\n".join(after[:c] + before[a:b] + after[d:]), c + 1


def hunks_left(task: dict, old: dict[str, bytes], new: dict[str, bytes]) -> list[tuple[str, bytes, int]]:
    names = [task["name"]] if "name" in task else []
    left = [(path, *one) for name in names for path in old for one in without_a_hunk(old[path], new[path], name)]
    return random.Random(task["id"]).sample(left, min(3, len(left)))


class Replay:
    """Only product code is indexed, as nothing else is scored, and only the history before each task is read."""

    def __init__(self, clone: Path) -> None:
        self._clone, self._tree = clone, Tree(clone)
        self._session = Session(self._tree)
        self._session.index.saves_links = False
        self._session.index.workers = 1

    def in_order(self, tasks: list[dict]) -> list[dict]:
        """In order of time, few files change from one task to the next."""
        return sorted(tasks, key=lambda task: git_text(self._clone, "log", "-1", "--format=%ct", task["base"]))

    def _product(self, commit: str, files: list[str]) -> dict[str, str]:
        return {
            path: id_
            for path, id_ in blobs_of(self._clone, commit).items()
            if path in files or (role_of(path) == "product" and (is_code(path) or path.endswith(MANIFESTS)))
        }

    def trials(self, task: dict) -> Iterator[Trial]:
        files, source, rng = task["files"], task["source"], random.Random(task["id"])
        blobs, after = self._product(task["base"], files), self._product(task["commit"], files)
        held = read_blobs(self._clone, [side[path] for side in (blobs, after) for path in files if path in side])
        old, new = ({path: held.get(side.get(path, ""), b"") for path in files} for side in (blobs, after))
        if int(task["base"][0], 16) % 2:  # half of them are enough
            yield from self._earlier_commit(task, blobs)
        first = task.get("omit") or rng.choice(files)
        second = random.Random(1).choice([path for path in files if path != first])
        for omitted in (first, second, None):
            self._tree.show(blobs | {path: after[path] for path in files if path != omitted and path in after})
            lines = [hunk[0] + 1 for hunk in hunks(old[omitted], new[omitted])] if omitted else []
            trial = Trial(source if omitted != second else "", task["repo"], task["id"], omitted, lines)
            yield self._run(trial, task, {path: old[path] for path in files if path != omitted})
        for turn, (path, data, line) in enumerate(hunks_left(task, old, new)):
            self._tree.made = (path, data)
            yield self._run(Trial("" if turn else f"{source} hunk", task["repo"], task["id"], path, [line]), task, old)
        self._tree.made = None

    def _earlier_commit(self, task: dict, blobs: dict[str, str]) -> Iterator[Trial]:
        """The commit before a task was chosen by nobody, so it shows how often everyday work raises an alarm."""
        parents = git_text(self._clone, "log", "-1", "--format=%P", task["base"]).split()
        earlier = self._product(parents[0], []) if len(parents) == 1 else blobs
        changed = {path: earlier.get(path, "") for path in earlier | blobs if earlier.get(path) != blobs.get(path)}
        if 0 < len(changed) <= 6:
            held, request = (
                read_blobs(self._clone, filter(None, changed.values())),
                git_text(self._clone, "log", "-1", "--format=%s", task["base"]),
            )
            self._tree.show(blobs)
            before = {path: held.get(id_, b"") for path, id_ in changed.items()}
            yield self._run(
                Trial("everyday", task["repo"], task["base"]), {"base": parents[0], "request": request}, before
            )

    def _run(self, trial: Trial, task: dict, before: dict[str, bytes]) -> Trial:
        index, history = self._session.index, self._session.log.history(task["base"])
        with index.current(complete=False) as graph:
            edits = edits_from(graph, before, index.read)
            survey = Survey(graph, [edit for edit in edits if not (edit.old.facts.skipped or edit.new.facts.skipped)])
            trial.sure = [finding for finding in sure_findings(survey) if finding.left.path in survey.code]
            trial.weighed = suspects(survey, history, task["request"], trial.sure)
            graph.drop_all_links()  # quicker than working out which of them the next trial spoils
        return trial
