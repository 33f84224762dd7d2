"""Replays tasks and records the signals of every candidate, for `fit_weights.py`."""

import re
from dataclasses import dataclass

from ethogram_handbook.evaluate.replay import Replay
from ethogram_handbook.evaluate.tasks import Task
from ethogram_handbook.locate.answer import locate
from ethogram_handbook.locate.guided import Guesses
from ethogram_handbook.locate.leads import Leads
from ethogram_handbook.locate.lines import line_rows
from ethogram_handbook.locate.ranking import Ranking
from ethogram_handbook.locate.request import read_request, with_words_of
from ethogram_handbook.locate.spellings import Outside
from ethogram_handbook.locate.weights import shipped
from ethogram_handbook.review.change import edits_from
from ethogram_handbook.source.commits import blobs_of, read_blobs
from ethogram_handbook.source.git import git_text
from ethogram_handbook.source.history import NO_HISTORY


@dataclass
class Example:
    kind: str  # locate, locate_without_history, guided, symbols or lines
    source: str
    repo: str
    is_report: bool
    prose: float
    rows: dict
    gold: set


def examples_of(replay: Replay, task: Task, source: str) -> list[Example]:
    request, found = read_request(task.request), []

    def add(kind: str, rows: dict, gold) -> None:
        found.append(Example(kind, source, task.repo, request.is_report, request.prose_change, rows, set(gold)))

    def rows_of(ranking: Ranking, paths: list[str]) -> dict:
        return {path: {name: v[path] for name, v in ranking.signals.items() if v.get(path)} for path in paths}

    after = contents(replay, task.commit, task.files)
    with replay.at(task) as (snapshot, history):
        for suffix, past in (("_without_history", NO_HISTORY), ("", history)):
            ranking = Ranking(snapshot, past, request, shipped())
            files = locate(ranking).files.items
            add(f"locate{suffix}", rows_of(ranking, ranking.candidates), task.files)
        # An edit read backwards says which of the base's symbols it changed.
        undone = edits_from(snapshot.graph, after, replay.past.index.read)
        changed = {f"{edit.path}::{edit.new.facts.symbols[index].name}" for edit in undone for index in edit.symbols}
        changed = {ref for ref in changed if not ref.endswith("::")}  # nearly every change touches some import
        for path in snapshot.graph.files.keys() & task.files:
            symbols, rows = snapshot.graph.files[path].facts.symbols, ranking.symbol_rows(path)
            add("symbols", rows, [at for at in rows if f"{path}::{symbols[at].name}" in (task.symbols or changed)])
        for leads in (Leads(ranking, finding) for finding in files if finding.path in task.files):
            rows, edited = (
                line_rows(ranking.search, leads, list(leads.shares)[:10]),
                hunks(replay, task, leads.file.path),
            )
            add("lines", rows, [line for line in rows if any(a - 1 <= line <= b + 1 for a, b in edited)])
        if task.names:
            ranking = Ranking(snapshot, history, with_words_of(request, task.names), shipped())
            add("guided", Guesses(ranking, task.names, "", Outside({}, "")).rows(), task.files)
    return found


def hunks(replay: Replay, task: Task, path: str) -> list[tuple[int, int]]:
    """The first and last line that each hunk of the real change replaces, or the line that it is put after."""
    diff = git_text(replay.root, "diff", "-U0", task.base, task.commit, "--", path) if task.commit else ""
    found = re.findall(r"^@@ -(\d+)(?:,(\d+))?", diff, re.MULTILINE)
    return [(int(start), int(start) + max(1, int(count or 1)) - 1) for start, count in found]


def contents(replay: Replay, commit: str | None, paths: list[str]) -> dict[str, bytes]:
    blobs = {path: id_ for path, id_ in blobs_of(replay.root, commit).items() if path in paths} if commit else {}
    data = read_blobs(replay.root, blobs.values())
    return {path: data[id_] for path, id_ in blobs.items() if id_ in data}
