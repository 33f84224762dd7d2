"""How `ethogram tom` prints."""

import json
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ethogram_tom import Lab

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a model's reply must not drive the terminal


def show(answer: Mapping[str, Any], as_json: bool) -> None:
    click.echo(json.dumps(answer, indent=2) if as_json else _CONTROLS.sub("?", "\n".join(_lines(answer, ""))))


def progress_lines() -> Callable[[str], None]:
    """Prints at most a line every two seconds, and nothing for quick work."""
    last = time.monotonic()

    def tell(line: str) -> None:
        nonlocal last
        if time.monotonic() - last > 2:
            last = time.monotonic()
            click.echo(line, err=True)

    return tell


@contextmanager
def follow(lab: "Lab", id: str) -> Iterator[None]:
    """Name the run, and show its progress on a terminal, while the body runs it."""
    click.echo(f"Running {id}. If it is stopped, `ethogram tom resume {id}` continues it.", err=True)
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress

    finished = threading.Event()
    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)

        def watch() -> None:
            while not finished.wait(0.5):
                status = lab.status(id)
                progress = status["progress"]
                label = f"{progress['phase'] or status['state']}, ${status['spent_usd']:.2f}"
                bar.update(task, description=label, completed=progress["done"], total=progress["total"])

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


def _lines(answer: Mapping[str, Any], indent: str) -> Iterator[str]:
    for key, value in answer.items():
        if key == "columns" or value in ([], {}):
            continue
        if key == "rows":
            rows = [[str(cell) for cell in row] for row in (answer["columns"], *value)]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        elif isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, list) and any(isinstance(item, dict) or " " in str(item) for item in value):
            yield f"{indent}{key}:"
            for item in value:
                block = "\n".join(_lines(item, indent + "    ")).lstrip() if isinstance(item, dict) else item
                yield f"{indent}  - {block}"
        else:
            yield f"{indent}{key}: {', '.join(map(str, value)) if isinstance(value, list) else value}"
