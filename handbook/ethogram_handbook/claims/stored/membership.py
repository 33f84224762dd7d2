"""Which functions each written unit holds."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ethogram_handbook.claims.claim import TOGETHER
from ethogram_handbook.claims.pins.pin import Pin
from ethogram_handbook.claims.pins.tracking import Tracker
from ethogram_handbook.claims.stored.files import UnitFile
from ethogram_handbook.claims.stored.folder import Written
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import look_up
from ethogram_handbook.model.ids import node, place


class Membership:
    """A unit has what it `covers`, and then what it cites. A trigger or a `together` claim takes nothing."""

    def __init__(self, tracker: Tracker, written: Written) -> None:
        graph = tracker.graph
        self._covered: dict[str, str] = {}
        citations: dict[str, Counter[str]] = defaultdict(Counter)
        self.paths: dict[str, dict[str, None]] = defaultdict(dict)
        """The files that each written unit has a hold in."""
        for unit_id, file in written.units.items():
            for found in filter(None, (_node(graph, ref) for ref in covers_now(tracker, file))):
                self._covered.setdefault(found, unit_id)
                self.paths[unit_id][place(found).path] = None
            own = (claim for name, claim in file.every_claim() if name not in ("trigger", TOGETHER))
            for found in filter(
                None, (_node(graph, tracker.current_ref(pin)) for claim in own for pin in claim.pins())
            ):
                citations[found][unit_id] += 1
                self.paths[unit_id][place(found).path] = None
        self._cited = {found: counts.most_common(1)[0][0] for found, counts in citations.items()}

    def owner(self, member: str) -> str | None:
        return next((self._covered[id_] for id_ in _enclosing(member) if id_ in self._covered), self._cited.get(member))


def covers_now(tracker: Tracker, file: UnitFile) -> list[str]:
    """What a unit covers, at today's refs. A class or file that is gone is looked for where its functions went."""
    now: dict[str, str] = {}
    for member in file.reviewed:
        moved = tracker.current_ref(Pin(member.ref, body=member.body))
        if moved != member.ref:
            now |= zip(_enclosing(member.ref), _enclosing(moved), strict=False)
    scopes = (ref if "::" in ref else node(ref, "") for ref in file.covers)
    return [
        now[scope].removesuffix("::") if scope in now and tracker.graph.symbol(scope) is None else ref
        for ref, scope in zip(file.covers, scopes, strict=True)
    ]


def _node(graph: Graph, ref: str) -> str | None:
    path, _, name = ref.partition("::")
    if path in graph.files:
        return node(path, name) if name in graph.files[path].facts.named else None
    matches = look_up(graph, ref).matches if "/" not in ref else []
    return matches[0].node if len(matches) == 1 and "::" in matches[0].node else None


def _enclosing(member: str) -> Iterator[str]:
    path, name = place(member)
    while name:
        yield node(path, name)
        name = name.rpartition(".")[0]
    yield node(path, "")
