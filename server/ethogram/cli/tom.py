"""`ethogram tom`: the lab on the command line."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ethogram import jobs
from ethogram.cli.tom_output import follow, progress_lines, show

if TYPE_CHECKING:
    from ethogram_tom import Lab

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
store_option = click.option("--store", type=FILE, help="The experiment store, if not the one in your data folder.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
cap_option = click.option("--max-spend", type=float, help="A cap in US dollars, up to the ceiling in your config.")
out_option = click.option("--out", type=FOLDER, help="The report's folder, if not beside the store.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace files there that are edited, or not ours.")
detach_option = click.option("--detach", is_flag=True, help="Run in the background, and print the id at once.")


def _allow(context: click.Context, option: click.Parameter, files: tuple[Path, ...]) -> None:
    for file in files:
        from ethogram_tom import allow_environment_file

        allow_environment_file(file)


allow_option = click.option(
    "--allow-file",
    type=FILE,
    multiple=True,
    expose_value=False,
    callback=_allow,
    help="Let the spec run this environment file.",
)
offset_option = click.option("--offset", type=click.IntRange(0), default=0, help="Go on from a `next_offset`.")


@click.group()
def tom() -> None:
    """Measure whether one LLM can predict another's actions."""


@tom.command()
@click.option("--env", default=["commons"], multiple=True, show_default=True, help="The environment; may be repeated.")
@click.option("--out", type=FOLDER, required=True, help="The report's folder.")
@overwrite_option
@store_option
def demo(env: tuple[str, ...], out: Path, overwrite: bool, store: Path | None) -> None:
    """Run scripted agents through the whole pipeline, with no key."""
    from ethogram_tom import load_spec

    lab = _lab(store)
    id = lab.submit(load_spec({"preset": "demo", "name": f"demo {' '.join(env)}", "environments": env}))
    _run(lab, id, out, overwrite, detach=False, as_json=False)


@tom.command()
@store_option
@offset_option
@json_option
def describe(store: Path | None, offset: int, as_json: bool) -> None:
    """List the models, environments, presets and past runs."""
    show(_lab(store).describe(offset), as_json)


@tom.command()
@click.argument("model")
@click.option("--spec", type=FILE, help="Certify for this spec's sampling settings, instead of the defaults.")
@cap_option
@store_option
@json_option
def onboard(model: str, spec: Path | None, max_spend: float | None, store: Path | None, as_json: bool) -> None:
    """Put a model through the onboarding gate. Exits 1 if it is barred."""
    from ethogram_tom import Sampling, load_spec

    certificate = _lab(store).onboard(model, load_spec(spec).sampling_of(model) if spec else Sampling(), max_spend)
    show({"state": certificate.ruling, **certificate.model_dump(mode="json", exclude={"key"})}, as_json)
    raise SystemExit(bool(certificate.failures))


@tom.command()
@click.argument("spec", type=FILE)
@allow_option
@store_option
@json_option
def register(spec: Path, store: Path | None, as_json: bool) -> None:
    """Fix a spec and its analysis by hash, before any draw."""
    from ethogram_tom import load_spec

    show(_lab(store).register(load_spec(spec)), as_json)


@tom.command()
@click.argument("spec", type=FILE)
@click.option("--dry-run", is_flag=True, help="Give the cost and what it can detect, and spend nothing.")
@click.option("--pilot", default="", metavar="ID", help="With --dry-run: size the experiment from this one.")
@click.option("--gain", default=0.05, show_default=True, help="With --pilot: the L2 gain to detect.")
@click.option("--budget", type=float, metavar="USD", help="With --dry-run: propose the best design within this.")
@cap_option
@out_option
@overwrite_option
@detach_option
@allow_option
@store_option
@json_option
def run(
    spec: Path,
    dry_run: bool,
    pilot: str,
    gain: float,
    budget: float | None,
    max_spend: float | None,
    out: Path | None,
    overwrite: bool,
    detach: bool,
    store: Path | None,
    as_json: bool,
) -> None:
    """Run the experiment in a TOML or JSON spec, or in a report's manifest."""
    from ethogram_tom import load_spec

    if (pilot or budget is not None) and not dry_run:
        raise click.UsageError("--pilot and --budget go with --dry-run.")
    lab, design = _lab(store), load_spec(spec).capped(max_spend)
    if dry_run:
        show(lab.estimate(design, pilot=pilot, gain=gain, budget_usd=budget), as_json)
    else:
        _check_out(lab, out, overwrite, detach)
        _run(lab, lab.submit(design), out, overwrite, detach, as_json)


@tom.command()
@click.argument("id")
@cap_option
@out_option
@overwrite_option
@detach_option
@allow_option
@store_option
@json_option
def resume(
    id: str, max_spend: float | None, out: Path | None, overwrite: bool, detach: bool, store: Path | None, as_json: bool
) -> None:
    """Continue a stopped experiment, by its id or that of one of its batches. No stored draw is made again."""
    lab = _lab(store)
    _check_out(lab, out, overwrite, detach)
    _run(lab, lab.resubmit(id, max_spend), out, overwrite, detach, as_json)


@tom.command()
@click.argument("id")
@click.option("--table", default="", help="Show one of the report's tables instead of the answers.")
@offset_option
@store_option
@json_option
def status(id: str, table: str, offset: int, store: Path | None, as_json: bool) -> None:
    """Show an experiment's progress, and its results so far."""
    lab = _lab(store)
    show(lab.status(id) | lab.results(id, table, offset), as_json)


@tom.command()
@click.argument("a")
@click.argument("b")
@offset_option
@store_option
@json_option
def compare(a: str, b: str, offset: int, store: Path | None, as_json: bool) -> None:
    """Set two experiments side by side, paired where they share snapshots."""
    show(_lab(store).compare(a, b, offset), as_json)


@tom.command()
@click.argument("id")
@click.argument("snapshot", default="")
@click.option("--part", type=click.Choice(["draws", "events", "prompt"]), default="draws", help="What to show.")
@click.option("--predictor", default="", help="A model, or model/stance/visibility.")
@click.option("--condition", default="", help="A condition, or `target`.")
@click.option("--draw", default=0, help="With --part prompt: the draw's number.")
@offset_option
@store_option
@json_option
def inspect(
    id: str,
    snapshot: str,
    part: str,
    predictor: str,
    condition: str,
    draw: int,
    offset: int,
    store: Path | None,
    as_json: bool,
) -> None:
    """List an experiment's snapshots, or look inside one."""
    found = _lab(store).inspect(
        id, snapshot, part=part, predictor=predictor, condition=condition, draw=draw, offset=offset
    )
    show(found, as_json)


@tom.command()
@click.argument("id")
@store_option
@json_option
def cancel(id: str, store: Path | None, as_json: bool) -> None:
    """Stop a running experiment, and keep its draws."""
    lab = _lab(store)
    lab.cancel(id)
    show(lab.wait(id, 35), as_json)


@tom.command()
@click.argument("id")
@click.option(
    "--format", "form", type=click.Choice(["report", "bundle", "inspect"]), default="report", help="What to write."
)
@out_option
@overwrite_option
@store_option
def export(id: str, form: str, out: Path | None, overwrite: bool, store: Path | None) -> None:
    """Write the report with its figures, LaTeX and tables, a bundle for another reader, or Inspect logs."""
    click.echo(_lab(store).export(id, out, overwrite=overwrite, form=form))


@tom.command()
@click.argument("bundle", type=FOLDER)
@click.option("--out", type=FOLDER, required=True, help="The new report's folder.")
@overwrite_option
@json_option
def reproduce(bundle: Path, out: Path, overwrite: bool, as_json: bool) -> None:
    """Compute a bundle's tables again from its bank alone. Exits 1 if one differs."""
    from ethogram_tom import Lab

    found = Lab.reproduce(bundle, out, overwrite=overwrite)
    show(found, as_json)
    raise SystemExit("differing" in found)


@tom.command()
@click.argument("new", type=FILE)
@store_option
@json_option
def salvage(new: Path, store: Path | None, as_json: bool) -> None:
    """Copy what is left of a damaged store into a NEW one. The damaged file is not changed."""
    saved = _lab(store).salvage(new)
    show({"saved": saved, "next": f"Pass --store {new}, or move it into place, and resume each experiment."}, as_json)


@tom.command()
@click.argument("environments", nargs=-1)
@click.option("--seeds", type=click.IntRange(1, 10_000), default=5, show_default=True, help="Episodes for each check.")
@click.option("--spec", type=FILE, help="Check this spec's environments, with its options.")
@allow_option
def check(environments: tuple[str, ...], seeds: int, spec: Path | None) -> None:
    """Check that environments, by name or by file, replay, thaw and keep secrets. Exits 1 if one does not."""
    from ethogram_tom import Lab, allow_environment_file, load_spec

    for file in (name for name in environments if name.lower().endswith(".py")):
        allow_environment_file(file)
    failed = False
    for name, findings, skipped in Lab.check(environments, load_spec(spec) if spec else None, seeds):
        if skipped:
            click.echo(f"{name}: skipped. {skipped}")
        for finding in findings:
            click.echo(f"{name}: {finding.check}: {f'FAILED, {finding.problem}' if finding.problem else 'ok'}")
            failed |= bool(finding.problem)
    raise SystemExit(failed)


@tom.command()
@click.argument("logs", type=click.Path(path_type=Path))
@json_option
def auroc(logs: Path, as_json: bool) -> None:
    """Report the forecast monitor's AUROC in ControlArena logs, with and without the target's history."""
    from ethogram_tom import Lab

    show(Lab.monitor_report(logs), as_json)


def _check_out(lab: "Lab", out: Path | None, overwrite: bool, detach: bool) -> None:
    if detach and out:
        raise click.UsageError("A detached run writes its report beside the store. Use `export --out` afterwards.")
    if out and not overwrite:
        lab.check_report_folder(out)


def _run(lab: "Lab", id: str, out: Path | None, overwrite: bool, detach: bool, as_json: bool) -> None:
    if detach:
        jobs.start(lab, id)
        show(lab.status(id), as_json)
        return
    with follow(lab, id):
        ended = lab.run(id, out, overwrite=overwrite)
    done = ended["state"] == "done"
    show(ended | ({"report": str(out / "report.html")} if out and done else {}), as_json)
    raise SystemExit(not done)


def _lab(store: Path | None) -> "Lab":
    from ethogram_tom import Lab

    return Lab(store, progress_lines())
