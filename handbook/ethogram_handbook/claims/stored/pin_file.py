"""The hashes of a unit, apart from its text: one line for each claim and for each function.

Any line is true on its own, so a merge may keep the lines of both sides.
"""

from dataclasses import replace

import msgspec

from ethogram_core import EthogramError
from ethogram_handbook.claims.pins.pin import Anchor
from ethogram_handbook.claims.stored.files import Member, StoredClaim, UnitFile, new_id


class _Entry(msgspec.Struct, omit_defaults=True):
    claim: str = ""
    anchor: Anchor | None = None
    member: Member | None = None


def dump(file: UnitFile) -> bytes:
    claims = sorted((claim for _, claim in file.every_claim()), key=lambda claim: claim.id)
    entries = [_Entry(claim.id, anchor) for claim in claims for anchor in claim.anchors]
    entries += (_Entry(member=member) for member in file.reviewed)
    return b"".join(msgspec.json.encode(entry) + b"\n\n" for entry in entries).removesuffix(b"\n")


def with_pins(file: UnitFile, unit_id: str, text: str, source: str) -> UnitFile:
    anchors: dict[str, dict[Anchor, None]] = {}
    members: dict[Member, None] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
            continue
        try:
            entry = msgspec.json.decode(line, type=_Entry)
        except (msgspec.DecodeError, RecursionError) as error:
            raise EthogramError(f"{source}, line {number}, is damaged ({error}). Restore the file from git.") from error
        if entry.anchor:
            anchors.setdefault(entry.claim, {})[entry.anchor] = None
        if entry.member:
            members[entry.member] = None
    taken: set[str] = set()

    def anchored(name: str, claim: StoredClaim) -> StoredClaim:
        """Two branches may have reworded one claim. Both wordings are kept, and the second gets an id of its own."""
        own = new_id(unit_id, name, claim.text, taken) if claim.id in taken else claim.id
        taken.add(own)
        return replace(claim, id=own, anchors=tuple(anchors.get(claim.id, ())))

    claims = {name: tuple(anchored(name, claim) for claim in held) for name, held in file.claims.items()}
    return replace(file, claims=claims, reviewed=tuple(members))
