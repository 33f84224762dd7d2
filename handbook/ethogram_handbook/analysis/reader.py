"""Reads edges for one answer, either thoroughly or quickly."""

from collections.abc import Collection, Sequence

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.edges import Edge, EdgeKind
from ethogram_handbook.model.facts import CONSTRUCTORS, FLAG, Parameter
from ethogram_handbook.model.ids import kind_of, label, place, short_name
from ethogram_handbook.model.values import ClassId
from ethogram_handbook.source.paths import role_of

_COMMON_NAME = 60


class Reader:
    def __init__(self, graph: Graph, *, is_quick: bool = False, common: int = _COMMON_NAME) -> None:
        """A quick reader takes edges only from symbols that name their target, and from few files.

        Of a name that more files have than is `common`, it reads only the file that defines it.
        """
        self.graph, self.is_quick, self._common = graph, is_quick, common
        self._incoming: dict[str, list[Edge]] = {}
        self.passed_over: list[str] = []
        """What a bound has kept the answer from looking at."""

    def allows(self, count: int, most: int, what: str) -> bool:
        if count > most:
            self.passed_over.append(f"more than {most} {what}")
        return count <= most

    def incoming(self, target: str, kinds: Collection[EdgeKind] = ()) -> list[Edge]:
        if target not in self._incoming:
            self._incoming[target] = self._by_name(target) if self.is_quick else self.graph.incoming(target)
        return [edge for edge in self._incoming[target] if not kinds or edge.kind in kinds]

    def hierarchy(self, target: str, kinds: Collection[EdgeKind]) -> list[Edge]:
        """The `inherits` and `overrides` edges that lead to a node, which need no file to be linked."""
        among = self._naming(short_name(target), place(target).path) if self.is_quick else None
        if among and "overrides" in kinds:
            among &= {one.path for one in self.graph.definitions(short_name(target))}
        return self.graph.incoming(target, kinds, among)

    def parameters(self, function: str) -> Sequence[Parameter] | None:
        symbol = self.graph.symbol(function)
        return symbol.parameters if symbol and symbol.kind == "function" else None

    def fields_of(self, klass: str) -> list[str]:
        """The names of a class's own fields, in the order in which they are written."""
        path, name = place(klass)
        scope = self.graph.files[path].facts.scopes.get(name) if path in self.graph.files else None
        return [field for field, binding in scope.names.items() if binding.marks.is_state] if scope else []

    def all_fields_of(self, klass: str) -> dict[str, str]:
        """The node of each field by its name, with those that the class inherits first."""
        path, name = place(klass)
        lineage = self.graph.resolver(path).lineage(ClassId(path, name))
        found: dict[str, str] = {}
        for above in reversed(lineage):
            for field in self.fields_of(above.node):
                found.setdefault(field, f"{above.node}.{field}")
        return found

    def _by_name(self, target: str) -> list[Edge]:
        home = place(target).path
        found = (self.graph.incoming_by_name(target, name, self._naming(name, home)) for name in self._names(target))
        return list(dict.fromkeys(edge for edges in found for edge in edges))

    def _names(self, target: str) -> list[str]:
        """Those that code uses it by. A flag may be read under another."""
        path, name = place(target)
        short = name.split(".")[-2] if short_name(target) in CONSTRUCTORS and "." in name else short_name(target)
        if kind_of(target) != "flag":
            return [short or path.rpartition("/")[2].partition(".")[0]]
        flags = (one for path in sorted(self._naming(short, "")) for one in self.graph.files[path].facts.declared(FLAG))
        return [short, *(one.name for one in flags if one.detail == label(target))]

    def _naming(self, name: str, home: str) -> set[str]:
        paths = {path for path in self.graph.mentioning(name) if role_of(path) != "test"}
        return paths if self.allows(len(paths), self._common, f"files have `{name}`") else {home} & paths
