"""What a unit's file holds, whatever format it was read from. The overview is such a file too."""

import base64
import hashlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from ethogram_core import EthogramError
from ethogram_handbook.claims.pins.pin import Anchor, Pin

FORMAT = 3
OVERVIEW = "overview"
MOST_CLAIMS = 100
MOST_LINKS = 20
MOST_COVERED = 5000
LONGEST_TEXT = 2000
LONGEST_TITLE = 200

Writer = Literal["agent", "model"]


class Member(Struct, frozen=True, omit_defaults=True):
    """What one of a unit's functions did when the unit was last written or accepted."""

    ref: str
    body: str = ""
    exits: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    text: str = ""  # as for a `Pin`


@dataclass(frozen=True)
class StoredClaim:
    id: str
    text: str
    evidence: tuple[str, ...]
    facts: tuple[str, ...] = ()
    author: Writer = "agent"
    anchors: tuple[Anchor, ...] = ()
    """One, unless the claim was typed by hand, or was accepted on two branches that have since been merged."""

    def pins(self, anchor: Anchor | None = None) -> list[Pin]:
        """The links of one anchor, by default the first. The refs of the claim's own line decide which count."""
        held = (anchor or next(iter(self.anchors), Anchor())).pins
        return [pin for ref in self.evidence for pin in [one for one in held if one.ref == ref] or [Pin(ref)]]


@dataclass(frozen=True)
class UnitFile:
    title: str
    summary: str = ""
    stage: str = ""
    author: Writer = "agent"
    covers: tuple[str, ...] = ()
    claims: Mapping[str, tuple[StoredClaim, ...]] = field(default_factory=dict)
    reviewed: tuple[Member, ...] = ()

    def every_claim(self) -> Iterator[tuple[str, StoredClaim]]:
        return ((name, claim) for name, claims in self.claims.items() for claim in claims)

    def check_limits(self, source: str) -> None:
        texts = (self.summary, *self.covers)
        for name, claims in self.claims.items():
            if len(claims) > MOST_CLAIMS:
                raise EthogramError(f"{source} has {len(claims)} claims in {name}, over {MOST_CLAIMS}. Split the unit.")
        if len(self.covers) > MOST_COVERED:
            raise EthogramError(f"{source} covers over {MOST_COVERED:,} refs. Name their classes or files.")
        if max(len(self.title), len(self.stage)) > LONGEST_TITLE:
            raise EthogramError(f"{source} has a title or a stage of over {LONGEST_TITLE} characters. Shorten it.")
        if max(map(len, texts)) > LONGEST_TEXT:
            raise EthogramError(f"{source} has a summary or a ref of over {LONGEST_TEXT:,} characters. Shorten it.")


def new_id(unit_id: str, field_name: str, text: str, taken: Collection[str] = ()) -> str:
    """The same on every branch for the same claim. The claim keeps it when it is reworded or moved."""
    seed = "\0".join((unit_id, field_name, text)).encode(errors="replace")
    while (found := base64.b32encode(hashlib.sha256(seed).digest())[:7].decode().lower()) in taken:
        seed += b"\0"
    return found
