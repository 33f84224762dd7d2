"""The calls that a language makes and the code does not spell, as `with` calls `__enter__`."""

from typing import Final

from ethogram_handbook.analysis.flow.transfers import ELEMENT, AccessPath, Kind, Slot, Target
from ethogram_handbook.model import trees
from ethogram_handbook.model.edges import Edge, Links
from ethogram_handbook.model.facts import FileFacts
from ethogram_handbook.model.grouping import grouped
from ethogram_handbook.model.ids import short_name
from ethogram_handbook.model.operations import Body, Operation

TAKEN_BY: Final[dict[str, dict[str, AccessPath]]] = {
    "entered": {"__enter__": (), "__aenter__": ()},
    "each": {"__iter__": (ELEMENT,), "__aiter__": (ELEMENT,), "__next__": (), "__anext__": ()},
}
"""The methods that give what is taken from an object, and where in their results it lies."""


class ImpliedCalls:
    """Those of one body."""

    def __init__(self, facts: FileFacts, links: Links, body: Body) -> None:
        edges = (edge for owner in body.by_owner for edge in links.of(owner) if edge.manner == "implied")
        self._facts, self._by_method = facts, grouped(edges, lambda edge: short_name(edge.target))

    def targets(self, operation: Operation, subject: trees.Expression, method: str) -> list[Target]:
        return [
            Target(Slot(Kind.FUNCTION, edge.target), edge.resolved)
            for edge in self._by_method.get(method, ())
            if operation.start <= edge.line <= operation.end and self._is_called_on(edge, subject)
        ]

    def _is_called_on(self, edge: Edge, subject: trees.Expression) -> bool:
        """One line may index several objects, which their names tell apart."""
        names = self._facts.uses[edge.use].names[:-1]
        return trees.last_name(getattr(subject, "callee", subject)) in names or not names
