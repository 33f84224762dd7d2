"""Ranks the symbols inside one file."""

import math
from collections import defaultdict
from collections.abc import Iterable
from heapq import nlargest

from ethogram_handbook.index.files import File
from ethogram_handbook.locate.clues import Clue
from ethogram_handbook.locate.order import best
from ethogram_handbook.locate.search import Search

Rows = dict[int, dict[str, float]]
_BY_WORDS, _BY_LENGTH = 25, 3
_DIRECT = ("defines_name", "uses_name", "traceback", "message", "written_prose", "guessed")


def symbol_signals(search: Search, file: File, clues: Iterable[Clue]) -> Rows:
    symbols, scores = file.facts.symbols, search.symbols(file)
    rows: Rows = defaultdict(dict)
    top = max(scores.values(), default=1.0)
    for index in best(scores, _BY_WORDS):
        rows[index] = {"words": scores[index] / top}
    owners: dict[str, float] = {}
    for clue in clues:
        owner, name = clue.site.owner, clue.signal if clue.signal in _DIRECT else "related"
        rows[owner][name] = max(rows[owner].get(name, 0.0), min(1.0, clue.strength) ** 0.5)
        if clue.signal == "defines_name" and symbols[owner].kind == "class":
            owners[symbols[owner].name] = min(1.0, clue.strength) ** 0.5
    for index in nlargest(_BY_LENGTH, range(len(symbols)), key=file.terms.lengths.__getitem__):
        rows.setdefault(index, {})
    for index, symbol in enumerate(symbols if owners else ()):
        if symbol.parent in owners and symbol.kind == "function":
            rows[index]["in_named_class"] = owners[symbol.parent]
    names = {index: (search.in_name(symbols[index].short), search.in_name(symbols[index].parent)) for index in rows}
    floor = max(0.15 * search.total, *(max(pair) for pair in names.values()))
    for index, row in rows.items():
        symbol = symbols[index]
        row["name"], row["class_name"] = names[index][0] / floor, names[index][1] / floor
        row["length"] = math.log(1 + file.terms.lengths[index]) / 5
        row["constructor"] = float(symbol.short in ("__init__", "__new__", "constructor"))
        if symbol.kind != "function":
            row[f"is_{symbol.kind}"] = 1.0
    return rows
