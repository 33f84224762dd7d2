"""A written file as it stands against today's code."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ethogram_handbook.claims.claim import Claim, Rejection
from ethogram_handbook.claims.gate.gate import Gate
from ethogram_handbook.claims.gate.names import missing_name
from ethogram_handbook.claims.pins.topic import Topic
from ethogram_handbook.claims.pins.tracking import Renames, Tracker
from ethogram_handbook.claims.stored.files import StoredClaim, UnitFile
from ethogram_handbook.claims.stored.review import Gain
from ethogram_handbook.claims.stored.standing import Standing, standing_of
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.refs import Span
from ethogram_handbook.source.checkout import absent_files


@dataclass(frozen=True)
class Problem:
    field: str
    text: str
    status: Literal["stale", "withdrawn"]
    reason: str
    refs: tuple[str, ...] = ()
    """The symbols that it cites, and the other files whose constants it rests on."""
    id: str = ""


@dataclass
class Reading:
    gate: Gate
    gains: Sequence[Gain] = ()
    """The new exits and writes for which the unit asks to be reviewed."""
    verdicts: dict[str, list[tuple[StoredClaim, Claim | Rejection]]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    renames: Renames = field(default_factory=dict)
    doubted: set[str] = field(default_factory=set)
    """The id of each claim that is stale only because of a gain."""
    unchecked: int = 0
    """How many claims may rest on code that a sparse checkout leaves out. They are neither served nor withdrawn."""

    @property
    def claims(self) -> dict[str, list[Claim]]:
        return {name: [v for _, v in pairs if isinstance(v, Claim)] for name, pairs in self.verdicts.items()}

    @property
    def evidence(self) -> list[Span]:
        return [span for claims in self.claims.values() for claim in claims for span in claim.evidence]


def read(tracker: Tracker, file: UnitFile, gains: Sequence[Gain]) -> Reading:
    reading = Reading(Gate(tracker.graph), gains, {name: [] for name in file.claims})
    for name, stored in file.every_claim():
        standing = standing_of(tracker, reading.gate, stored, name)
        verdict, refs = standing.verdict, standing.refs
        if not standing.is_current and _rests_on_absent_code(tracker.graph, standing):
            reading.verdicts[name].append((stored, Rejection(stored.text, "the checkout is sparse")))
            reading.unchecked += 1
            continue
        if isinstance(verdict, Claim) and not verdict.stale and (gain := _denied(verdict.text, gains)):
            change = f"it says what does not happen, and `{gain.span.symbol}` has gained {gain.what}"
            verdict, refs = replace(verdict, change=change), (*refs, gain.ref)
            reading.doubted.add(stored.id)
        reading.verdicts[name].append((stored, verdict))
        reading.renames |= standing.renames
        reading.gate.count(verdict, len(stored.pins()), standing.resolved)
        if isinstance(verdict, Rejection):
            reading.problems.append(Problem(name, stored.text, "withdrawn", verdict.reason, refs, stored.id))
        elif verdict.stale:
            reading.problems.append(Problem(name, verdict.text, "stale", verdict.change, refs, stored.id))
    return reading


def _rests_on_absent_code(graph: Graph, standing: Standing) -> bool:
    """In a sparse checkout, whether a failing claim cites a file that is left out, or only code that is unchanged."""
    absent = absent_files(graph.root)
    return bool(absent) and (standing.is_unchanged or any(ref.partition(":")[0] in absent for ref in standing.refs))


def _denied(text: str, gains: Sequence[Gain]) -> Gain | None:
    """A new exit or write of the very thing that a claim says is absent."""
    absent = Topic(text).denied if gains else None
    return next((gain for gain in gains if absent and absent.touches(gain.code)), None)


def unbacked(graph: Graph, heading: str, evidence: list[Span]) -> str:
    """What is wrong with a title or summary. Its code names must be in the files that the claims cite."""
    whole = [Span(path, "", 1, len(graph.files[path].lines)) for path in dict.fromkeys(s.path for s in evidence)]
    return missing_name(graph, heading, [*evidence, *whole])
