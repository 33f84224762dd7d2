"""Replays real changes through the check, whole and with one file left out, for `fit_check.py`."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.review.candidates import candidates
from ethogram_handbook.review.change import edits_from
from ethogram_handbook.review.finding import Finding
from ethogram_handbook.review.patterns.survey import Survey
from ethogram_handbook.review.resemblance import Resemblance
from ethogram_handbook.review.sure import sure_findings
from ethogram_handbook.session import Session
from ethogram_handbook.source.commits import CommitTree, blobs_of, read_blobs
from ethogram_handbook.source.git import git_text
from ethogram_handbook.source.paths import role_of

MANIFESTS = ("go.mod", "Cargo.toml", "package.json", "tsconfig.json", "pyproject.toml")


@dataclass
class Trial:
    source: str
    """The task file. A task's second omission is only learnt from, and has no source."""
    repo: str
    task: str
    omitted: str | None
    rows: dict[str, dict[str, float]]
    """Each candidate's features."""
    with_finding: dict[str, list[Finding]]
    sure: dict[str, list[Finding]]


class Replay:
    """Only product code is indexed, as nothing else is scored, and only the history before each task is read."""

    def __init__(self, clone: Path) -> None:
        self._clone, self._tree = clone, CommitTree(clone)
        self._session = Session(self._tree)
        self._session.index.saves_links = False
        self._session.index.workers = 1

    def in_order(self, tasks: list[dict]) -> list[dict]:
        """In order of time, few files change from one task to the next."""
        return sorted(tasks, key=lambda task: git_text(self._clone, "log", "-1", "--format=%ct", task["base"]))

    def trials(self, task: dict) -> Iterator[Trial]:
        files, after = task["files"], blobs_of(self._clone, task["commit"])
        blobs = {
            path: id_
            for path, id_ in blobs_of(self._clone, task["base"]).items()
            if path in files or (role_of(path) == "product" and (is_code(path) or path.endswith(MANIFESTS)))
        }
        contents = read_blobs(self._clone, [blobs[path] for path in files if path in blobs])
        first = task.get("omit") or random.Random(task["id"]).choice(files)
        others = [path for path in files if path != first]
        for omitted in (first, random.Random(1).choice(others), None) if others else (None,):
            edited = [path for path in files if path != omitted]
            self._tree.show(blobs | {path: after[path] for path in edited if path in after})
            before = {path: contents.get(blobs.get(path, ""), b"") for path in edited}
            yield self._trial(task, before, omitted, task["source"] if omitted in (first, None) else "")

    def _trial(self, task: dict, before: dict[str, bytes], omitted: str | None, source: str) -> Trial:
        index, history = self._session.index, self._session.log.history(task["base"])
        with index.current(complete=False) as graph:
            edits = edits_from(graph, before, index.read)
            edits = [edit for edit in edits if not (edit.old.facts.skipped or edit.new.facts.skipped)]
            survey = Survey(graph, edits)
            found = candidates(survey, Resemblance(survey, history, task["request"]))
            sure = defaultdict(list)
            for finding in sure_findings(survey, edits):
                if finding.left.path in survey.code:
                    sure[finding.left.path].append(finding)
            graph.drop_all_links()  # quicker than working out which of them the next trial spoils
        rows = {one.path: {str(name): value for name, value in one.features.items() if value} for one in found}
        with_finding = {one.path: one.findings[:3] for one in found if one.findings}
        return Trial(source, task["repo"], task["id"], omitted, rows, with_finding, dict(sure))
