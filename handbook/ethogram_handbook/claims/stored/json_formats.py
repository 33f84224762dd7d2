"""Reads formats 1 and 2, in which a unit was one JSON file with its hashes inside."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from ethogram_core import EthogramError
from ethogram_core.documents import Section, parse_document, validated
from ethogram_handbook.claims.pins.pin import Anchor, Passage, Pin, Released
from ethogram_handbook.claims.stored.files import (
    LONGEST_TEXT,
    LONGEST_TITLE,
    MOST_CLAIMS,
    MOST_LINKS,
    OVERVIEW,
    Member,
    StoredClaim,
    UnitFile,
    Writer,
    new_id,
)

Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Count = Annotated[int, Field(ge=0)]


class _Passage(Section):
    hash: Text
    tokens: Count = 0
    sums: tuple[int, int, int] = (0, 0, 0)
    asides: bool = False


class _Link(Section):
    ref: Text
    hash: Text = ""
    part: tuple[Count, int] | None = None
    passage: _Passage | None = None
    body: Text = ""
    callees: dict[Text, Text] = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"ref": given} if isinstance(given, str) else given

    @property
    def pin(self) -> Pin:
        released = Released(self.hash, self.part, Passage(**dict(self.passage)) if self.passage else None)
        return Pin(self.ref, body=self.body, callees=tuple(self.callees.items()), released=released)


class _Claim(Section):
    text: Text
    author: Writer | None = None  # the file's, unless it differs
    facts: list[Text] = Field(default=[], max_length=MOST_LINKS)
    evidence: list[_Link] = Field(default=[], max_length=MOST_LINKS)

    @field_validator("facts", "evidence", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    def stored(self, id: str, author: Writer) -> StoredClaim:
        refs = tuple(dict.fromkeys(link.ref for link in self.evidence))
        pins = tuple(link.pin for link in self.evidence if link.hash)
        return StoredClaim(id, self.text, refs, tuple(self.facts), self.author or author, (Anchor(pins),) * bool(pins))


Claims = Annotated[tuple[_Claim, ...], Field(max_length=MOST_CLAIMS)]


class _Member(Section):
    ref: Text
    body: Text = ""
    exits: tuple[Text, ...] = ()
    writes: tuple[Text, ...] = ()


class _File(Section):
    format: Literal[1, 2] = 2
    author: Writer = "agent"
    summary: Text = ""


class _Unit(_File):
    title: Annotated[str, Field(min_length=1, max_length=LONGEST_TITLE)]
    covers: tuple[Text, ...] = ()
    trigger: Claims = ()
    permission: Claims = ()
    state_changes: Claims = ()
    success_path: Claims = ()
    failure_paths: Claims = ()
    edge_cases: Claims = ()
    reviewed: tuple[_Member, ...] = ()


class _Overview(_File):
    trace: Claims = ()


def load(text: str, source: str, unit_id: str, fields: Sequence[str]) -> UnitFile:
    document = _document(text, source)
    read = validated(_Overview, document, source) if unit_id == OVERVIEW else validated(_Unit, document, source)
    claims: dict[str, tuple[StoredClaim, ...]] = {}
    taken: list[str] = []
    for name in fields:
        given: tuple[_Claim, ...] = getattr(read, name, ())
        for claim in given:
            taken.append(new_id(unit_id, name, claim.text, taken))
        ids = taken[len(taken) - len(given) :]
        claims[name] = tuple(claim.stored(id_, read.author) for claim, id_ in zip(given, ids, strict=True))
    if isinstance(read, _Overview):
        return UnitFile("Overview", read.summary, author=read.author, claims=claims)
    members = tuple(Member(**dict(member)) for member in read.reviewed)
    return UnitFile(read.title, read.summary, "", read.author, read.covers, claims, members)


def _document(text: str, source: str) -> dict[str, Any]:
    if re.search(r"^(?:<{7}|>{7}) ", text, re.MULTILINE):
        raise EthogramError(
            f"{source} has merge conflict markers. Keep the claims of both sides and remove the markers."
        )
    document = parse_document(text, source)
    if isinstance(version := document.get("format"), int) and version > 2:
        raise EthogramError(
            f"{source} has format {version}, and JSON has only 1 and 2. Upgrade Ethogram, or correct it."
        )
    return document
