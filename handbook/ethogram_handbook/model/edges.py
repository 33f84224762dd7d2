"""The edges of the graph."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Literal

from ethogram_handbook.model.chains import Fact
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.trees import NO_USE, Attribute, Entry, Expression, Name

EdgeKind = Literal[
    "calls",
    "constructs",  # calls a class, and so this constructor
    "refers",  # passes a function or names a class, without calling it
    "decorated",  # is registered or wrapped by the target
    "reads",
    "writes",
    "defines",
    "imports",
    "inherits",
    "overrides",
    "effect",  # the target is `network:requests.post`, `subprocess:...`, `files:...` and so on
]
INVOKING: frozenset[EdgeKind] = frozenset({"calls", "constructs", "refers"})
TOUCHING: frozenset[EdgeKind] = frozenset({"reads", "writes", "defines"})

Manner = Literal[
    "",
    "on the way",  # the target is read only to reach a further attribute
    "fills",  # it writes a field or a key of a new object
    "super",  # it calls the parent's method, and so no override of that
    "by prefix",  # the name is put together at run time
    "in a template",
    "in a string",  # a dotted path names the target
    "over HTTP",
    "implied",  # the language or a framework makes it, and the code does not spell the target
]


class Edge(Fact, frozen=True):
    kind: EdgeKind
    path: str
    owner: int  # the index of the symbol that it leaves
    line: int
    target: str
    resolved: bool
    use: int = NO_USE  # its index among the file's uses
    manner: Manner = ""

    @property
    def certainty(self) -> Literal["resolved", "inferred"]:
        return "resolved" if self.resolved else "inferred"

    @property
    def is_change(self) -> bool:
        """Filling in a new dictionary or a new object changes nothing that existed."""
        return self.kind == "writes" and self.manner != "fills"


class Unresolved(Fact, frozen=True):
    """A call or an access whose target could be the project's, but is not known."""

    owner: int
    line: int
    name: str


@dataclass
class Links:
    """Everything that leaves one file."""

    edges: list[Edge] = field(default_factory=list)
    unresolved: list[Unresolved] = field(default_factory=list)

    def add(self, found: Edge | Unresolved) -> None:
        if type(found) is Edge:
            self.edges.append(found)
        elif type(found) is Unresolved:
            self.unresolved.append(found)

    def of(self, owner: int) -> Sequence[Edge]:
        return self.by_owner.get(owner, ())

    def to(self, target: str) -> Sequence[Edge]:
        return self.by_target.get(target, ())

    def at(self, use: int) -> Sequence[Edge]:
        return self._by_use.get(use, ()) if use != NO_USE else ()

    def of_expression(self, node: Expression | Entry) -> list[Edge]:
        """What this name, attribute, key or call itself means, without what is read on the way to it."""
        edges = self.at(getattr(node, "use", NO_USE))
        if isinstance(node, Name | Attribute) and node.is_on_the_way:
            endings = (f".{node.name}", f":{node.name}")
            return [edge for edge in edges if edge.manner == "on the way" and edge.target.endswith(endings)]
        return [edge for edge in edges if edge.manner != "on the way"]

    @cached_property
    def by_owner(self) -> dict[int, list[Edge]]:
        return grouped(self.edges, attrgetter("owner"))

    @cached_property
    def by_target(self) -> dict[str, list[Edge]]:
        return grouped(self.edges, attrgetter("target"))

    @cached_property
    def _by_use(self) -> dict[int, list[Edge]]:
        return grouped(self.edges, attrgetter("use"))

    @cached_property
    def files_used(self) -> Counter[str]:
        """How many different things this file uses from each other file."""
        own = self.edges[0].path if self.edges else ""
        return Counter(path for target in self.by_target if (path := target.rpartition("::")[0]) not in ("", own))
