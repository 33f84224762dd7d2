"""`ethogram export`."""

from pathlib import Path

import click

from ethogram.cli.options import opened, repo_option
from ethogram_core import counted


@click.command()
@click.option(
    "-o",
    "--out",
    "places",
    type=click.Path(path_type=Path),
    multiple=True,
    help="An .html or .md file, or a folder for handbook.html and handbook.md. Default: this folder.",
)
@click.option("--stage", "stages", multiple=True, help="In a large project, export only this stage.")
@click.option("--budget", type=int, help="The most characters of Markdown. The most important behaviour goes in first.")
@click.option("--overwrite", is_flag=True, help="Replace a file even if it is not an earlier export.")
@click.option("--open", "show", is_flag=True, help="Then open the first file.")
@repo_option
def export(
    places: tuple[Path, ...],
    stages: tuple[str, ...],
    budget: int | None,
    overwrite: bool,
    show: bool,
    repo: Path | None,
) -> None:
    """Write the handbook as one self-contained web page, and as Markdown.

    The page holds the source of every file that it cites, so share it as you would the code.
    """
    files: list[Path] = []
    for place in places or [Path()]:
        files += [place / "handbook.html", place / "handbook.md"] if place.is_dir() or not place.suffix else [place]
    with opened(repo) as handbook:
        answer = handbook.export(*files, stages=stages, overwrite=overwrite, budget=budget)
    counts = f"{counted(answer['units'], 'unit')}, {counted(answer['claims'], 'claim')}, {answer['stale']:,} stale"
    counts += f". The Markdown holds what fits in {budget:,} characters" if budget else ""
    click.echo(f"Wrote {' and '.join(answer['files'])}: {counts}.")
    if show:
        click.launch(str(files[0].resolve()))
