"""Fits the weights from any task files, and scores them with each repository, and each family of signals, left out.

    python benchmarks/fit_weights.py TASKS.jsonl... --clones DIR --keep DIR [--write] [--ablate]

`ethogram eval mine` makes task files. Replaying them is the slow part, so each repository's signals are kept in
`--keep`. They follow the leaders that the present weights pick: after a large change, empty it and fit again.
"""

import argparse
import json
import pickle
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np
from regression import Table

from ethogram_handbook.evaluate.replay import Replay, clone_for
from ethogram_handbook.evaluate.tasks import read_tasks
from ethogram_handbook.locate.weights import SHIPPED
from examples import Example, examples_of

# Each signal, with the sign that it must keep and any prior. Signals that tasks rarely show need a prior.
FIRST = """density title_words title_bm25 words best_symbol -compounds whole_file_name folder_name
    path_words defined_names defines_name:1 uses_name:.5 traceback:1.5 message:2 path_named:1 written_prose:4
    guessed:4 handles_flags functions -size well_known -support_file -package_index
    commit_words similar_commits last_edit often_edited -ever_edited"""
REPORT = "defines_name title_words density best_symbol -often_edited -commit_words -size"
SECOND = """first_pass:1 callee caller shares_state mirror
    shares_rare_names near_in_tree changes_only_with
    -words -title_words -folder_name -commit_words -often_edited -size defines_name
    -best_symbol -field_of -caller_at_home in_flow in_family twin handles_fields"""
PROSE = """best_symbol title_words title_bm25 words mirror shares_state in_flow in_family handles_fields
    -last_edit -often_edited -changes_only_with -handles_flags -size -whole_file_name -near_in_tree"""
SYMBOLS = """words name class_name length defines_name in_named_class uses_name traceback:1 message:1 related
    written_prose:3 guessed:4 ~constructor ~is_class ~is_variable ~is_section ~is_module"""
LINES = """fit near wide found share -size ends_a_list ~is_heading ~is_import ~is_remark"""
GUIDED = "ranked evidence"
FAMILIES = {
    "graph": "callee caller field_of caller_at_home shares_state mirror handles_flags",
    "footprints": "in_flow in_family twin handles_fields",
    "shared names": "shares_rare_names",
    "quoted names": "defines_name uses_name traceback message path_named",
}
HISTORY = """commit_words similar_commits last_edit often_edited ever_edited changes_only_with"""


def fit(table: Table, spec: str, used: np.ndarray, without: str) -> tuple[dict, np.ndarray]:
    entries = [(entry.partition(":")[0], float(entry.partition(":")[2] or 0)) for entry in spec.split()]
    entries = [(name, prior) for name, prior in entries if name.lstrip("-~").rpartition(".")[2] not in without.split()]
    names, signs = (
        [name.lstrip("-~") for name, _ in entries],
        [{"-": -1, "~": 0}.get(name[0], 1) for name, _ in entries],
    )
    matrix = table.matrix(names)
    weights = table.fit_ranking(matrix, used, [prior for _, prior in entries], signs).round(2)
    weights[np.abs(weights) < 0.05] = 0
    return {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight}, matrix @ weights


def corrections(table: Table, kind: str, spec: str, degree: np.ndarray) -> str:
    """Adds a column for each signal, which counts as far as a request is of this kind. Returns their spec."""
    entries = []
    for entry in spec.split():
        name = entry.lstrip("-")
        table.columns[f"{kind}.{name}"] = table.matrix([name])[:, 0] * degree[table.group]
        entries.append(entry.replace(name, f"{kind}.{name}"))
    return " ".join(entries)


def of_kind(weights: dict, kind: str) -> dict:
    return {name.rpartition(".")[2]: weight for name, weight in weights.items() if name.rpartition(".")[0] == kind}


def fit_locate(table: Table, used: np.ndarray, without: str = "") -> tuple[dict, np.ndarray]:
    """The models, and every candidate's chance."""
    is_prose = table.prose > 0.5
    for_reports = corrections(table, "report", REPORT, table.is_report)
    first, table.columns["first_pass"] = fit(table, f"{FIRST} {for_reports}", used & ~is_prose, without)
    second, scores = fit(table, f"{SECOND} {corrections(table, 'prose', PROSE, table.prose)}", used, without)
    kinds = {"request": ~table.is_report & ~is_prose, "report": table.is_report, "prose": is_prose}
    expected = {kind: round(table.fit_files_expected(scores, used & rows), 2) for kind, rows in kinds.items()}
    models = {
        "first": of_kind(first, ""),
        "report": of_kind(first, "report"),
        "second": of_kind(second, ""),
        "prose": of_kind(second, "prose"),
        "files_expected": expected,
    }
    counts = np.select(list(kinds.values()), list(expected.values()))
    return models, 1 - np.exp(-counts[table.group] * table.shares(scores))


def report(title: str, table: Table, *, hold_out: bool, without: str = "") -> None:
    rows: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    calibration: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for repo in sorted(set(table.repos)) if hold_out else [None]:
        used = table.repos != repo
        _, chances = fit_locate(table, used, without)
        for number in np.flatnonzero(~used if hold_out else used):
            for name, value in table.locate_scores(number, chances).items():
                rows[table.sources[number]][name].append(value)
            for path, chance in table.ranked(number, chances):
                calibration[min(4, int(chance * 5))].append((chance, path in table.examples[number].gold))
    for source, scores in rows.items():
        print(
            f"{title:<44}{source:<10}",
            *(f"{name} {np.mean(values):.3f} " for name, values in scores.items()),
            flush=True,
        )
    if calibration and hold_out and not without:
        pairs = (np.mean(calibration[band], axis=0) for band in sorted(calibration))
        print(" " * 44 + "stated and true chance:", ", ".join(f"{said:.2f} {true:.2f}" for said, true in pairs))


def load(files: list[Path], clones: Path, keep: Path) -> list[Example]:
    examples: list[Example] = []
    keep.mkdir(parents=True, exist_ok=True)
    for file in files:
        for repo, group in groupby(read_tasks(file), key=lambda task: task.repo):
            kept, tasks = keep / f"{file.stem}-{repo.replace('/', '+')}.pickle", list(group)
            if not kept.exists():
                print(f"Replaying {len(tasks)} tasks of {repo}", flush=True)
                replay = Replay(clone_for(tasks[0], Path(), clones))
                kept.write_bytes(pickle.dumps([e for task in tasks for e in examples_of(replay, task, file.stem)]))
            examples += pickle.loads(kept.read_bytes())
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path, nargs="+")
    parser.add_argument("--clones", type=Path, required=True, help="holds a clone named owner+name of each repo")
    parser.add_argument("--keep", type=Path, required=True)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--ablate", action="store_true", help="also leave out each family of signals")
    args = parser.parse_args()
    examples = load(args.tasks, args.clones, args.keep)
    locate, blind = (Table([e for e in examples if e.kind == kind]) for kind in ("locate", "locate_without_history"))

    models = json.loads(SHIPPED.read_text(encoding="utf-8"))
    for suffix, table, without in (("", locate, ""), ("_without_history", blind, HISTORY)):
        fitted = fit_locate(table, np.ones(len(table.examples), bool), without)[0]
        models |= {name + suffix: model for name, model in fitted.items()}
    for kind, spec in (("symbols", SYMBOLS), ("lines", LINES), ("guided", GUIDED)):
        if (table := Table([e for e in examples if e.kind == kind and e.gold])).examples:
            models[kind] = fit(table, spec, np.ones(len(table.examples), bool), "")[0]
    if args.write:
        SHIPPED.write_text(json.dumps(dict(sorted(models.items())), indent=2) + "\n", encoding="utf-8", newline="\n")

    report("fitted on all", locate, hold_out=False)
    report("each repo left out", locate, hold_out=True)
    for family, signals in (FAMILIES | {"history": HISTORY}).items() if args.ablate else ():
        table = blind if family == "history" else locate
        report(f"each repo left out, without {family}", table, hold_out=True, without=signals)


if __name__ == "__main__":
    main()
