"""What the handbook's commands share: `--repo`, `--json`, and a progress bar."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ethogram.cli.terminal import say

if TYPE_CHECKING:
    from ethogram_handbook import Handbook, Result

Answer = Mapping[str, Any]
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
repo_option = click.option("--repo", type=FOLDER, help="The project's folder. Default: the git root above this one.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
cap_option = click.option("--cap", type=float, help="The most to spend, in US dollars. Default: your max_spend_usd.")
limit_option = click.option("--limit", type=int, help="The most results to show.")
offset_option = click.option("--offset", type=int, default=0, help="Go on from here, when an answer was cut.")


def read_request(words: tuple[str, ...]) -> str:
    return sys.stdin.buffer.read(1_000_000).decode("utf-8-sig", "replace") if words == ("-",) else " ".join(words)


def root_of(repo: Path | None) -> Path:
    from ethogram.projects import default_root

    return repo.resolve() if repo else default_root()


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A callback for work done and to do. The bar appears only on a terminal, and only if the work takes a while."""
    started = time.monotonic()
    moves: list[Callable[[int, int], None]] = []
    with ExitStack() as stack:

        def report(done: int, total: int) -> None:
            if not moves and sys.stderr.isatty() and time.monotonic() - started > 0.4:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                task = bar.add_task(description)
                moves.append(lambda done, total: bar.update(task, completed=done, total=total))
            for move in moves:
                move(done, total)

        yield report


@contextmanager
def opened(repo: Path | None) -> Iterator["Handbook"]:
    from ethogram_handbook import Handbook

    with progress_bar("Indexing") as report:
        yield Handbook(root_of(repo), on_progress=report)


def show(result: "Result", as_json: bool) -> None:
    """Print the JSON, or the text that the tool of the same name gives."""
    if as_json:
        click.echo(json.dumps(result, indent=2))
    else:
        say(result.text)
