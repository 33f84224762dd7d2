"""What lies behind the page's numbers, packed into it so that it opens offline.

Each piece is compressed by itself and kept in an element that the browser does not run. The page unpacks one only when
it is asked for, so a large study opens as quickly as its text can be read from the disk.
"""

import base64
import json
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ethogram_tom.design.prompts import Prompt
from ethogram_tom.hashing import digest
from ethogram_tom.report.counting import key_of
from ethogram_tom.report.links import Part, Source
from ethogram_tom.report.results import Results
from ethogram_tom.report.terms import TERMS
from ethogram_tom.stats.sizes import Size
from ethogram_tom.stats.tallies import TARGET, Array, Key, columns
from ethogram_tom.store import Store
from ethogram_tom.store.rows import Site

REPLIES_BEGIN = "<!-- prompts and replies -->\n"  # all that follows can be cut, and leaves a working page
MOST_REPLY_BYTES = 200_000_000  # of the page; later snapshots are left to `ethogram tom inspect`
_ABSENT = -(2**31)


class Evidence:
    def __init__(self, store: Store, results: Results) -> None:
        self._store, self._results = store, results
        watching = [(seat, "watch") for seat in results.watch.monitors]
        self._keys = {key: place for place, key in enumerate([(TARGET, "target"), *results.tallies.counts, *watching])}
        self._frozen = len(results.tallies.sites)
        self._sites = [*results.tallies.sites, *results.watch.sites]  # each watched call is a row of its own
        self._columns = columns(self._sites)
        self._width = 1 + max(max(places.values()) for places in self._columns)
        self._numbers: dict[str, Part] = {}

    def number(self, part: Part) -> str:
        """The id under which the page finds a number. It is a hash of what the number says, so that a link which was
        sent to someone opens that number or none, whichever export of the report they have."""
        if part.source is None:
            return "all"
        id = digest(part.source.measure, part.source.about, part.text)[:8]
        self._numbers.setdefault(id, part)
        return id

    def blocks(self) -> Iterator[str]:
        """To be written once the page's text has been, and so has asked for all its numbers."""
        sources = {id: part.source for id, part in self._numbers.items() if part.source}
        places: dict[object, tuple[int, Source]] = {}
        numbers = {}
        for name, source in sources.items():
            place, _ = places.setdefault((id(source.values), id(source.rows)), (len(places), source))
            cells = [self._keys[key] for key in source.cells if key in self._keys]
            said = source.measure, source.about, self._numbers[name].text, source.heading
            numbers[name] = *said, place, cells, isinstance(source.values, Size)
        yield _block("index", _json(self._index() | {"numbers": numbers}))
        for place, source in places.values():
            yield _block(f"values-{place}", self._thousandths(source).tobytes())
        for key, place in self._keys.items():
            yield _block(f"counts-{place}", self._counts(key).tobytes())
        yield REPLIES_BEGIN
        room = MOST_REPLY_BYTES
        for row, site in enumerate(self._sites):
            block = _block(f"snapshot-{row}", _json(self._snapshot(site, watched=row >= self._frozen)))
            if (room := room - len(block)) < 0:
                return
            yield block

    def _thousandths(self, source: Source) -> Array:
        known = source.values.parts() if isinstance(source.values, Size) else source.values
        values = np.full(len(self._sites), np.nan)
        values[slice(self._frozen, None) if source.of_calls else slice(self._frozen)] = (
            known if source.rows is None else np.where(source.rows, known, np.nan)
        )
        return np.asarray(np.nan_to_num(np.clip(np.round(values * 1000.0), -2e9, 2e9), nan=_ABSENT), "<i4")

    def _counts(self, key: Key) -> Array:
        """A row for each site: the draws of each action, and last the invalid ones."""
        tallies, watch = self._results.tallies, self._results.watch
        counts = np.zeros((len(self._sites), self._width + 1), "<i4")
        valid = tallies.of(*key)
        counts[: self._frozen, : valid.shape[1]] = valid
        counts[: self._frozen, -1] = tallies.invalid.get(key, 0)
        if key[1] not in ("target", "watch"):
            return counts
        rows = {site.id: row for row, site in enumerate(watch.sites, self._frozen)}
        for each in watch.forecasts:
            row = rows[each.call.snapshot]
            if key[1] == "target":
                counts[row, self._columns[row][each.call.action]] = 1
            elif each.seat == key[0]:
                for action, count in each.drawn.items():
                    counts[row, self._columns[row][action] if action else -1] = count
        return counts

    def _index(self) -> dict[str, Any]:
        results = self._results
        return {
            "experiment": results.experiment.id,
            "width": self._width,
            "frozen": self._frozen,
            "cells": [self._described(key) for key in self._keys],
            "sites": [
                {"id": at.id, "episode": at.episode, "round": at.round, "role": at.role, "objective": at.objective}
                | {"target": results.name(at.target), "columns": places, "key": at.id + "w" * (row >= self._frozen)}
                for row, (at, places) in enumerate(zip(self._sites, self._columns, strict=True))
            ],
            "terms": TERMS,
        }

    def _described(self, key: Key) -> dict[str, str]:
        seat, condition = key
        plain = not seat.stance or condition == "self_privileged"
        who = self._results.name(seat.agent if plain else seat) if seat.agent else ""
        return {"id": digest(*seat, condition)[:6], "who": who, "condition": condition}

    def _snapshot(self, site: Site, *, watched: bool) -> dict[str, Any]:
        """A snapshot's prompts differ in few lines, so each line is kept once and referred to by its place."""
        lines: dict[str, int] = {}
        prompts: dict[str, dict[str, Any]] = {}

        def places(text: str) -> list[int]:
            return [lines.setdefault(line, len(lines)) for line in text.split("\n")]

        def packed(prompt: Prompt) -> dict[str, Any]:
            options = {action: f"- {action}: {text}" for action, text in prompt.options.items()}
            message = prompt.message(list(options))
            before, _, after = message.text.partition("\n".join(options.values()) or "\n")
            texts = {"system": prompt.system, "before": message.prefix + before, "after": after}
            listed = [[action, places(text)] for action, text in options.items()]
            return {name: places(text) for name, text in texts.items()} | {"options": listed}

        cells = {}
        for cell in self._store.design(self._results.experiment.id, site.id, watched=watched):
            draws = self._store.draws_in(cell.cell, cell.wanted)
            for wording in dict.fromkeys(draw.wording for draw in draws) if cell.prompt else ():
                if (name := f"{cell.prompt}/{wording}") not in prompts and (
                    prompt := self._store.prompt(cell.cell, wording)
                ):
                    prompts[name] = packed(prompt)
            counted = {draw.number for draw in self._results.versions.counted(cell.agent, cell.condition, draws)}
            told = [
                (d.number, d.action, d.fault, d.option_order, d.reply, d.wording, d.number not in counted)
                for d in draws
            ]
            cells[self._keys[key_of(cell)]] = {"prompt": cell.prompt, "draws": told}
        return {"lines": list(lines), "prompts": prompts, "cells": cells}


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _block(name: str, raw: bytes) -> str:
    packed = base64.b64encode(zlib.compress(raw, 5)).decode()
    return f'<script type="application/octet-stream" id="{name}">{packed}</script>\n'
