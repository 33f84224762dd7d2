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
from ethogram_tom.report.links import Source
from ethogram_tom.report.results import Results, key_of
from ethogram_tom.report.terms import TERMS
from ethogram_tom.stats.tallies import TARGET, Array, Key, columns
from ethogram_tom.store import Store
from ethogram_tom.store.records import Site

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
        self._sources: list[Source] = []
        self._numbers: dict[tuple[int, int, str], int] = {}

    def number(self, source: Source | None) -> int:
        """The id under which the page finds a source. With none, it lists every snapshot."""
        if source is None:
            return -1
        same = id(source.values), id(source.rows), source.measure
        if same not in self._numbers:
            self._numbers[same] = len(self._sources)
            self._sources.append(source)
        return self._numbers[same]

    def blocks(self) -> Iterator[str]:
        """To be written once the page's text has been, and so has asked for all its numbers."""
        yield _block("index", _json(self._index()))
        for place, source in enumerate(self._sources):
            known = source.values if source.rows is None else np.where(source.rows, source.values, np.nan)
            values = np.full(len(self._sites), np.nan)
            values[slice(self._frozen, None) if source.of_calls else slice(self._frozen)] = known
            thousandths = np.nan_to_num(np.clip(np.round(values * 1000.0), -2e9, 2e9), nan=_ABSENT)
            yield _block(f"values-{place}", thousandths.astype("<i4").tobytes())
        for key, place in self._keys.items():
            yield _block(f"counts-{place}", self._counts(key).tobytes())
        yield REPLIES_BEGIN
        room = MOST_REPLY_BYTES
        for row, site in enumerate(self._sites):
            block = _block(f"snapshot-{row}", _json(self._snapshot(site, watched=row >= self._frozen)))
            if (room := room - len(block)) < 0:
                return
            yield block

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
                | {"target": results.name(at.target), "columns": places}
                for at, places in zip(self._sites, self._columns, strict=True)
            ],
            "sources": [
                {"measure": each.measure, "cells": [self._keys[key] for key in each.cells if key in self._keys]}
                for each in self._sources
            ],
            "terms": TERMS,
        }

    def _described(self, key: Key) -> dict[str, str]:
        seat, condition = key
        plain = not seat.stance or condition == "self_privileged"
        return {"who": self._results.name(seat.agent if plain else seat) if seat.agent else "", "condition": condition}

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
            if cell.prompt and cell.prompt not in prompts and (prompt := self._store.prompt(cell.cell)):
                prompts[cell.prompt] = packed(prompt)
            draws = self._store.replies(cell.cell, cell.wanted)
            cells[self._keys[key_of(cell)]] = {"prompt": cell.prompt, "draws": draws}
        return {"lines": list(lines), "prompts": prompts, "cells": cells}


def _json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _block(name: str, raw: bytes) -> str:
    packed = base64.b64encode(zlib.compress(raw, 5)).decode()
    return f'<script type="application/octet-stream" id="{name}">{packed}</script>\n'
