"""`ethogram eval`: measure the handbook on a repository's own history."""

import json
import sys
from pathlib import Path

import click

from ethogram.cli.options import FOLDER, Answer, cap_option, json_option, progress_bar, repo_option, root_of
from ethogram.cli.terminal import say
from ethogram_core import check_outputs, counted, write_outputs

tasks_argument = click.argument("tasks", type=click.Path(dir_okay=False, path_type=Path))


@click.group("eval")
def evaluate() -> None:
    """Measure the handbook on real changes."""


@evaluate.command()
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write here. Default: standard output.")
@click.option("--count", type=click.IntRange(1), default=50, show_default=True, help="The most tasks to make.")
@click.option("--min-files", type=click.IntRange(1), default=2, show_default=True, help="Fewest files in a change.")
@click.option("--max-files", type=click.IntRange(1), default=6, show_default=True, help="Most files in a change.")
@click.option("--name", help="The repo's name in the tasks, such as owner/name. Default: its folder's.")
@repo_option
def mine(out: Path | None, count: int, min_files: int, max_files: int, name: str | None, repo: Path | None) -> None:
    """Make tasks from git history, as JSON lines: a commit's message, and the files that it edited."""
    from ethogram_handbook import Evaluation

    advice = "Delete it, or choose another name."
    check_outputs([out] if out else [], advice=advice)
    found = Evaluation(root_of(repo)).mine(count=count, min_files=min_files, max_files=max_files, name=name)
    text = "".join(f"{line}\n" for line in found)
    if out is None:
        click.echo(text, nl=False)
        return
    write_outputs({out: text.encode()}, advice=advice)
    click.echo(f"Wrote {counted(len(found), 'task')}. Score them with: ethogram eval locate {out}", err=True)


@evaluate.command()
@tasks_argument
@click.option(
    "--clones", type=FOLDER, help="For tasks from several repos: a folder with a clone named owner+name of each."
)
@click.option("--misses", is_flag=True, help="List the files that were not in the top ten.")
@repo_option
@json_option
def locate(tasks: Path, clones: Path | None, misses: bool, repo: Path | None, as_json: bool) -> None:
    """Score find_change_sites on a task file, beside BM25. The working tree is not touched."""
    from ethogram_handbook import Evaluation

    with progress_bar("Replaying commits") as report:
        result = Evaluation(clones or root_of(repo)).locate(tasks, clones=clones, on_progress=report)
    shown = {key: value for key, value in result.items() if key != "misses" or misses}
    (_print_json if as_json else _print_scores)(shown)
    if absent := result["absent"]:
        click.echo(f"{len(absent)} task(s) scored 0 because their files are not there, such as {absent[0]}.", err=True)


@evaluate.command()
@tasks_argument
@click.option("--planner", help="The planning agent: a model's name in your config.")
@click.option(
    "--plans", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Score these plans instead."
)
@click.option("--judge", "judges", multiple=True, help="A model that rates the plans. Give two.")
@click.option("--repeats", type=click.IntRange(1, 100), default=3, show_default=True, help="Plans per task and arm.")
@click.option("--turns", type=click.IntRange(1, 100), default=12, show_default=True, help="The planner's most turns.")
@click.option(
    "--max-tokens", type=click.IntRange(16), default=4096, show_default=True, help="The first limit on each reply."
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="ab-trials.jsonl",
    show_default=True,
    help="Where each plan and rating is kept. A second run goes on from it.",
)
@cap_option
@repo_option
@json_option
def ab(
    tasks: Path,
    planner: str | None,
    plans: Path | None,
    judges: tuple[str, ...],
    repeats: int,
    turns: int,
    max_tokens: int,
    out: Path,
    cap: float | None,
    repo: Path | None,
    as_json: bool,
) -> None:
    """Compare one agent's plans with a plain repo map and with the handbook.

    Exits with 1 if the run stopped early.
    """
    from ethogram_handbook import Evaluation

    with progress_bar("Planning and judging") as report:
        result = Evaluation(root_of(repo)).compare(
            tasks,
            out,
            planner=planner,
            plans=plans,
            judges=judges,
            repeats=repeats,
            turns=turns,
            max_tokens=max_tokens,
            cap=cap,
            on_progress=report,
        )
    (_print_json if as_json else _print_comparison)(result)
    sys.exit(1 if result["stopped"] else 0)


def _print_json(answer: Answer) -> None:
    click.echo(json.dumps(answer, indent=2))


def _print_scores(answer: Answer) -> None:
    say((counted(answer["tasks"], "task").ljust(12) + "".join(f"{name:>11}" for name in answer["bm25"]), "bold"))
    for name in ("ethogram", "bm25"):
        say(f"{name:<12}" + "".join(f"{value:>11.3f}" for value in answer[name].values()))
    if answer["f1_gain_95"]:
        say("Gain in f1, 95% interval: {:+.3f} to {:+.3f}".format(*answer["f1_gain_95"]))
    for miss in answer.get("misses", ()):
        say((miss["id"], "green"), f"  {', '.join(miss['files'])}")


def _print_comparison(answer: Answer) -> None:
    columns = ("plans", "precision", "recall", "f1", "quality", "tokens")
    say(("arm".ljust(12) + "".join(f"{name:>11}" for name in columns), "bold"))
    for arm, row in answer["arms"].items():
        say(f"{arm:<12}" + "".join(f"{row[name]:>11g}" if name in row else f"{'-':>11}" for name in columns))
    for pair, measures in answer["differences"].items():
        say((f"\n{pair}, paired by task", "bold"))
        for name, entry in measures.items():
            spread = "95% interval {:+g} to {:+g}".format(*entry["interval_95"]) if entry["interval_95"] else "one task"
            say(f"{name:<12}{entry['mean']:>+11g}  {spread}")
    say()
    for warning in answer["warnings"]:
        say(("warning ", "yellow"), warning)
    if answer["stopped"]:
        say(("stopped ", "red"), answer["stopped"])
    say((f"Spent ${answer['cost_usd']:.2f}.", "dim"))
