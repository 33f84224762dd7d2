"""Fits the weights of `explain_behaviour`, and scores its answers with each project left out of the fit.

    python benchmarks/fit_questions.py benchmarks/questions.jsonl --projects DIR [--handbooks DIR] [--write]

A question is a line of JSON with its `repo`, `request`, `facts` (each `at` a `path:line`) and guessed `names`. Under
`--projects`, the folder `owner+name` is a checkout of the question's `base`, and under `--handbooks` it holds a written
`.ethogram`. A fact is shown if its line is within two lines of a passage.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from fit_weights import fit
from regression import Table

from ethogram_handbook.claims.stored.folder import UnitFolder
from ethogram_handbook.claims.units.snapshot import Snapshot
from ethogram_handbook.locate.deciding import Statements
from ethogram_handbook.locate.question import Question
from ethogram_handbook.locate.request import read_request, with_words_of
from ethogram_handbook.locate.weights import SHIPPED, Models, shipped
from ethogram_handbook.model.words import parts
from ethogram_handbook.present.explanation import explained
from ethogram_handbook.session import Session
from ethogram_handbook.source.history import History
from ethogram_handbook.source.worktree import WorkTree
from examples import Example

NEAR = 2
SHAPE = "~length ~is_function ~is_constant ~is_class"
FIRST = f"""words plain_words density guessed_words best_clause topic_and_part name class_name guessed file
    file_density path file_guessed:2 its_test similar_commits -often_edited -depth {SHAPE}"""
FOLLOWED = f"""first_pass:1 used_function used_constant used_variable uses same_folder cited unit_words {SHAPE}"""
STATEMENTS = """symbol:1 -size words heads around guessed -repeated leaves -lines cited claim_words
    bound number fallback arithmetic truth failure parameter literal -bare -handler -decorator
    ~is_guard ~is_write ~is_exit ~is_call -is_message -is_branch"""


@dataclass
class Asking:
    """One question, asked with or without names and a handbook."""

    case: dict
    snapshot: Snapshot
    history: History
    names: list[str]

    def question(self, models: Models) -> Question:
        request = with_words_of(read_request(self.case["request"]), self.names)
        return Question(self.snapshot, self.history, request, self.names, models)

    @property
    def facts(self) -> list[tuple[str, int]]:
        places = (fact["at"].rpartition(":") for fact in self.case["facts"])
        return [(path, int(line.partition("-")[0])) for path, _, line in places]

    def example(self, rows: dict, holds: Callable) -> Example:
        gold = {key for key in rows for path, line in self.facts if holds(key, path, line)}
        return Example("question", "", self.case["repo"], False, 0.0, rows, gold)

    def of_symbols(self, rows: dict) -> Example:
        files = self.snapshot.graph.files
        return self.example(
            rows, lambda spot, path, line: spot[0] == path and files[path].facts.owner_of(line, line) == spot[1]
        )

    def of_pieces(self, rows: dict) -> Example:
        return self.example(rows, lambda piece, path, line: piece.path == path and piece.start <= line <= piece.end)

    def shown(self, models: Models) -> list[bool]:
        passages = explained(self.snapshot, self.question(models), self.names)["passages"]
        return [
            any(one["path"] == path and one["start"] - NEAR <= line <= one["end"] + NEAR for one in passages)
            for path, line in self.facts
        ]


def askings(cases: list[dict], projects: Path, handbooks: Path | None, stack: ExitStack) -> Iterator[Asking]:
    for repo in dict.fromkeys(case["repo"] for case in cases):
        folder = repo.replace("/", "+")
        session = Session(WorkTree(projects / folder))
        graph = stack.enter_context(session.graph(complete=False))
        snapshots = [Snapshot(graph)]
        if handbooks and (handbooks / folder).is_dir():
            snapshots.append(Snapshot(graph, UnitFolder(handbooks / folder).current()))
        for case in (case for case in cases if case["repo"] == repo):
            for names in ([], case["names"]) if case.get("names") else ([],):
                yield from (Asking(case, snapshot, session.log.history(), names) for snapshot in snapshots)


def with_vague_names(one: Asking) -> Asking:
    """A model that remembers a project guesses its very names. On new code it has only single words and near misses."""
    graph = one.snapshot.graph
    vague = (
        word
        for name in one.names
        for word in (parts(name)[:2] if len(parts(name)) > 1 and graph.mentioning(name) else [name])
    )
    return replace(one, names=list(dict.fromkeys(vague)))


def fitted(asked: list[Asking], folds: list[set[str]]) -> list[dict]:
    """The models that are fitted without each set of repositories. The first set is empty, and gives the signals."""
    found: list[dict] = [{} for _ in folds]
    asked = [*asked, *(with_vague_names(one) for one in asked if one.names)]

    def stage(name: str, spec: str, examples: Iterator[Example]) -> None:
        table = Table([one for one in examples if one.gold])
        for models, left_out in zip(found, folds, strict=True):
            models[name] = fit(table, spec, ~np.isin(table.repos, list(left_out)), "")[0]

    for name, has_names in (("question", False), ("question_with_names", True)):
        plain = (one for one in asked if bool(one.names) == has_names and not one.snapshot.written.units)
        stage(name, FIRST, (one.of_symbols(one.question({}).first_rows()) for one in plain))
    stage("question_followed", FOLLOWED, (one.of_symbols(one.question(found[0]).second_rows()) for one in asked))
    stage(
        "question_statements", STATEMENTS, (one.of_pieces(Statements(one.question(found[0])).rows()) for one in asked)
    )
    return found


def report(asked: list[Asking], models_for: Callable[[str], Models]) -> None:
    rows: dict[tuple[bool, bool, str], list[bool]] = defaultdict(list)
    for one in asked:
        shown = one.shown(models_for(one.case["repo"]))
        for group in ("all", one.case["repo"]):
            rows[bool(one.snapshot.written.units), bool(one.names), group] += shown
    for (has_handbook, has_names, group), shown in sorted(rows.items()):
        given = f"{'a handbook' if has_handbook else 'no handbook'}, {'names' if has_names else 'no names'}"
        print(f"{given:<24}{group:<36}{fmean(shown):.2f} of {len(shown)} facts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--projects", type=Path, required=True)
    parser.add_argument("--handbooks", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--shipped", action="store_true", help="fit nothing, and score the shipped weights")
    args = parser.parse_args()
    cases = [json.loads(line) for line in args.questions.read_text(encoding="utf-8").splitlines()]
    with ExitStack() as stack:
        asked = list(askings(cases, args.projects, args.handbooks, stack))
        if args.shipped:
            return report(asked, lambda _: shipped())
        repos = sorted({case["repo"] for case in cases})
        whole, *without = fitted(asked, [set(), *({repo} for repo in repos)])
        if args.write:
            models = dict(sorted({**shipped(), **whole}.items()))
            SHIPPED.write_text(json.dumps(models, indent=2) + "\n", encoding="utf-8", newline="\n")
        return report(asked, dict(zip(repos, without, strict=True)).__getitem__)


if __name__ == "__main__":
    main()
