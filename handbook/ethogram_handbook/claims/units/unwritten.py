"""Groups code by class or module. A group's id follows from its path and name, so finding it reads one file."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.ids import node

_LONGEST_PIECE = 64
_LONGEST_CLASS = 32


@dataclass(frozen=True)
class Unit:
    id: str
    title: str
    members: tuple[str, ...]
    """The ids of its outermost functions, and of its classes that have no methods, in the order of the source."""
    scope: str = ""
    """The class or the module that an unwritten unit is named for."""
    has_focus: bool = False

    def focused_on(self, symbol: str) -> "Unit":
        """With the member that holds this symbol first."""
        first = tuple(member for member in self.members if f"{symbol}.".startswith(f"{member}."))
        return replace(self, members=tuple(dict.fromkeys((*first, *self.members))), has_focus=bool(first))

    @property
    def is_unwritten(self) -> bool:
        return bool(self.scope)


def members_by_class(facts: FileFacts) -> dict[str, list[str]]:
    """The names of a file's members, under the outermost class that has them as methods, or else under ""."""
    functions: list[str] = []
    for symbol in facts.symbols:
        is_nested = bool(functions) and symbol.name.startswith(f"{functions[-1]}.")
        if symbol.kind == "function" and not symbol.is_test and not is_nested:
            functions.append(symbol.name)
    outermost = set(functions)
    owners = {name.partition(".")[0] for name in functions if "." in name} - outermost
    groups: dict[str, list[str]] = {}
    for name, index in sorted(facts.named.items(), key=lambda entry: entry[1]):
        symbol, top = facts.symbols[index], name.partition(".")[0]
        is_plain_class = symbol.kind == "class" and name == top and top not in owners and not symbol.is_test
        if name in outermost or is_plain_class:
            groups.setdefault(top if top in owners else "", []).append(name)
    return groups


def id_for(path: str, class_name: str = "") -> str:
    """`mailer.send` for a module and `mailer.send-sender` for a class in it. Either can name a unit's file."""
    module = _slug(path.rpartition(".")[0].removesuffix("/__init__").removeprefix("src/") or path, _LONGEST_PIECE)
    if class_name:
        return f"{module}-{_slug(class_name, _LONGEST_CLASS)}"
    return f"{module}.module" if module == "overview" else module


def _slug(name: str, longest: int) -> str:
    slug = re.sub(r"[^\w.-]+", ".", name.lower()).strip("._-")
    if slug and len(slug) <= longest:
        return slug
    return (hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6] + slug[6 - longest :]).rstrip("._-")


def units_in(file: File) -> list[Unit]:
    """The module first, even if it has only constants, and then its classes."""
    groups = {"": list[str]()} | members_by_class(file.facts)
    return [
        Unit(
            id_for(file.path, owner),
            f"{owner} in {file.path}" if owner else file.path,
            tuple(node(file.path, name) for name in names),
            node(file.path, owner),
        )
        for owner, names in groups.items()
    ]


def paths_for(graph: Graph, unit_id: str) -> list[str]:
    """The files that may hold the unit with this id. Files whose names differ only in case or ending share one."""
    modules = graph.summarised(_paths_by_id)
    prefixes = (unit_id[: found.start()] for found in re.finditer("-|$", unit_id))
    return [path for prefix in prefixes for path in modules.get(prefix, modules.get(f"{prefix}.module", ()))]


def _paths_by_id(graph: Graph) -> dict[str, list[str]]:
    paths = defaultdict(list)
    for path, file in graph.files.items():
        if file.language.is_code:
            paths[id_for(path)].append(path)
    return dict(paths)
