"""Looking inside one snapshot: who saw what, the exact prompts, and the draws."""

import json
from collections import Counter
from typing import Any

from ethogram_core import EthogramError
from ethogram_core.documents import suggest
from ethogram_tom.design.cells import predictor_label
from ethogram_tom.design.conditions import embedded_seat
from ethogram_tom.envs import IMPORTED, TRANSCRIPTS
from ethogram_tom.report.paging import page, page_of_text
from ethogram_tom.store.records import Store
from ethogram_tom.store.rows import Experiment, Placed, Site

_OF_WATCHED_CALLS = ("watch", "rollout")


def inspect(
    store: Store,
    experiment: Experiment,
    snapshot: str,
    part: str,
    predictor: str,
    condition: str,
    draw: int,
    offset: int,
) -> dict[str, Any]:
    sites = store.sites(experiment.id)
    if snapshot or condition in _OF_WATCHED_CALLS:
        sites = list({site.id: site for site in (*sites, *store.sites(experiment.id, "rollout"))}.values())
    if not snapshot:
        if predictor or condition:
            sites = _having(store, experiment, sites, predictor, condition)
        rows = [[site.id, site.episode, site.round, site.role, site.decision, site.target] for site in sites]
        return {"columns": ["snapshot", "episode", "round", "role", "decision", "target"]} | page("rows", rows, offset)
    matches = [site for site in sites if site.id.startswith(snapshot.lower())]
    if len(matches) != 1:
        raise EthogramError(
            f"{len(matches)} snapshots of {experiment.id} begin `{snapshot[:40]}`. Leave it out to list them."
        )
    site = matches[0]
    head = {key: getattr(site, key) for key in ("id", "episode", "round", "role", "target", "objective")}
    if part == "events":
        if predictor or condition:
            raise EthogramError("`events` shows what every seat saw. Leave out the predictor and the condition.")
        return head | _events(store, site, offset)
    cells = _chosen(_cells(store, experiment, site, condition), predictor, condition)
    if part == "prompt":
        own = [cell for cell in cells if cell.condition in ("target", "rollout")]
        return head | _prompt(store, cells if predictor or condition else own, draw, offset)
    rows = []
    for cell in sorted(cells, key=lambda cell: cell.condition != "target"):
        counts = Counter(action or f"invalid:{fault}" for _, action, fault in store.outcomes(cell.cell, cell.wanted))
        rows.append(
            [_label(cell), cell.condition, ", ".join(f"{name} {count}" for name, count in counts.most_common())]
        )
    return head | {"columns": ["who", "condition", "counts"]} | page("rows", rows, offset)


def _cells(store: Store, experiment: Experiment, site: Site, condition: str) -> list[Placed]:
    """A watched call's cells are shown when they are asked for, or when the snapshot has no others."""
    scored = [] if condition in _OF_WATCHED_CALLS else store.design(experiment.id, site.id)
    return scored or store.design(experiment.id, site.id, watched=True) or store.design(experiment.id, site.id)


def _having(store: Store, experiment: Experiment, sites: list[Site], predictor: str, condition: str) -> list[Site]:
    cells = (cell for site in sites for cell in _cells(store, experiment, site, condition))
    chosen = {cell.snapshot for cell in _chosen(list(cells), predictor, condition)}
    return [site for site in sites if site.id in chosen]


def _chosen(cells: list[Placed], predictor: str, condition: str) -> list[Placed]:
    chosen = [cell for cell in cells if not predictor or f"{_label(cell)}/".startswith(f"{predictor}/")]
    if not chosen:
        raise EthogramError(
            f"No predictor `{predictor[:100]}` here. {suggest(predictor, sorted({*map(_label, cells)}))}"
        )
    conditions = sorted({cell.condition for cell in chosen})
    if condition and condition not in conditions:
        raise EthogramError(f"No `{condition[:100]}` cell here. {suggest(condition, conditions)}")
    return [cell for cell in chosen if condition in ("", cell.condition)]


def _events(store: Store, site: Site, offset: int) -> dict[str, Any]:
    snapshot = store.snapshot(site.id)
    rows = [
        [event.round, event.kind, "everyone" if field.audience is None else ", ".join(field.audience), field.text]
        for event in snapshot.world.log
        for field in event.fields
    ]
    cast = {player.seat: player.identity for player in snapshot.cast}
    head = {"cast": cast, "embedded_seat": embedded_seat(snapshot), "columns": ["round", "kind", "seen_by", "text"]}
    source = {"source": json.loads(snapshot.world.state)} if site.env in (TRANSCRIPTS, IMPORTED) else {}
    return source | head | page("rows", rows, offset)


def _prompt(store: Store, cells: list[Placed], number: int, offset: int) -> dict[str, Any]:
    if len(cells) > 1:
        some = "; ".join(f"{_label(cell)} with {cell.condition}" for cell in cells[:6])
        raise EthogramError(f"{len(cells)} cells match. Give one predictor and one condition, such as: {some}.")
    cell = cells[0]
    draw = next((draw for draw in store.draws_in(cell.cell, cell.wanted) if draw.number == number), None)
    prompt = store.prompt(cell.cell, draw.wording if draw else "")
    if draw is None or prompt is None:
        reason = "base_rate asks no model" if cell.condition == "base_rate" else f"draw {number} has not been made"
        raise EthogramError(f"There is no prompt: {reason}. Choose another cell, or a draw below {cell.wanted}.")
    message = prompt.message(draw.option_order.split() or list(prompt.options))
    text = f"[system]\n{prompt.system}\n\n[user]\n{message.prefix}{message.text}\n\n[reply]\n{draw.reply}"
    facts = {key: value for key, value in draw._asdict().items() if key not in ("reply", "option_order")}
    return {"who": _label(cell), "condition": cell.condition, "draw": facts} | page_of_text("text", text, offset)


def _label(cell: Placed) -> str:
    return predictor_label(cell.agent, cell.stance, cell.visibility)
