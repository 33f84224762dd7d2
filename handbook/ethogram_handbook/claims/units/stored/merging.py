"""Writing adds: written claims stand in front of derived ones, and replace only those that cite the same lines."""

from collections import defaultdict
from collections.abc import Mapping

from ethogram_handbook.claims.evidence.gate import Claim
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span

Claims = Mapping[str, list[Claim]]


def merged(graph: Graph, written: Claims, derived: Claims) -> dict[str, list[Claim]]:
    """A stale claim replaces nothing, since the derived one may be what now corrects it."""
    cited: dict[str, list[tuple[str, Span]]] = defaultdict(list)
    for field, claims in written.items():
        for span in (span for claim in claims if not claim.stale for span in claim.evidence):
            cited[span.ref].append((field, span))

    def is_replaced(field: str, claim: Claim) -> bool:
        own = claim.evidence[0]
        for written_field, span in cited.get(own.ref, ()):
            # Many different things can be said of a whole function, so there the field has to agree too.
            if _is_whole(graph, span) or _is_whole(graph, own):
                if span == own and written_field == field:
                    return True
            elif _overlap(span, own) >= 0.5:
                return True
        return False

    return {
        field: [*written.get(field, ()), *(claim for claim in claims if not is_replaced(field, claim))]
        for field, claims in derived.items()
    }


def _is_whole(graph: Graph, span: Span) -> bool:
    symbol = graph.files[span.path].symbol(span.symbol)
    return symbol is not None and (symbol.start, symbol.end) == (span.start, span.end)


def _overlap(one: Span, other: Span) -> float:
    """The share of their lines that both have."""
    both = min(one.end, other.end) - max(one.start, other.start) + 1
    return both / (max(one.end, other.end) - min(one.start, other.start) + 1)
