"""The format of unit files and of the overview file. Every later release must read what this one writes."""

import json
import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, field_validator, model_validator

from ethogram_core import EthogramError
from ethogram_core.documents import Section, parse_document, validated
from ethogram_handbook.claims.pins.passages import Passage
from ethogram_handbook.claims.pins.pins import MOST_CALLEES, Pin
from ethogram_handbook.claims.units.view import FIELDS
from ethogram_handbook.model.words import clip, listing
from ethogram_handbook.source.text import as_text

FORMAT = 2
MOST_CLAIMS = 100
MOST_LINKS = 20
LONGEST_TEXT = 2000

Writer = Literal["agent", "model"]
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
Count = Annotated[int, Field(ge=0)]
_NOT_JSON = re.compile(r"```|~~~|//|/\*|#|<!--")


class StoredPassage(Section):
    hash: Text
    tokens: Count = 0
    sums: tuple[int, int, int] = (0, 0, 0)
    asides: bool = False


class StoredLink(Section):
    ref: Text
    hash: Text = ""
    part: tuple[Count, int] | None = None
    passage: StoredPassage | None = None
    body: Text = ""
    callees: dict[Text, Text] = Field(default={}, max_length=MOST_CALLEES)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"ref": given} if isinstance(given, str) else given

    @property
    def pin(self) -> Pin:
        passage = Passage(**dict(self.passage)) if self.passage else None
        return Pin(self.ref, self.hash, self.part, passage, self.body, tuple(self.callees.items()))


class StoredClaim(Section):
    text: Text
    author: Writer | None = None  # the file's, unless it differs
    facts: list[Text] = Field(default=[], max_length=MOST_LINKS)
    evidence: list[StoredLink] = Field(default=[], max_length=MOST_LINKS)

    @field_validator("facts", "evidence", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


Claims = Annotated[list[StoredClaim], Field(default_factory=list, max_length=MOST_CLAIMS)]


class ReviewedMember(Section):
    """What one of a unit's functions did when the unit was last written or accepted."""

    ref: Text
    body: Text = ""
    exits: list[Text] = Field(default=[])
    writes: list[Text] = Field(default=[])


class _File(Section):
    format: Literal[1, 2] = 2
    author: Writer = "agent"


class UnitFile(_File):
    title: Annotated[str, Field(min_length=1, max_length=200)]
    summary: Text = ""
    covers: list[Text] = Field(default=[], max_length=5000)
    trigger: Claims
    permission: Claims
    state_changes: Claims
    success_path: Claims
    failure_paths: Claims
    edge_cases: Claims
    reviewed: list[ReviewedMember] = Field(default=[], max_length=5000)

    @property
    def claims(self) -> dict[str, list[StoredClaim]]:
        return {name: getattr(self, name) for name in FIELDS}


class OverviewFile(_File):
    summary: Text = ""
    trace: Claims

    @property
    def claims(self) -> dict[str, list[StoredClaim]]:
        return {"trace": self.trace}


F = TypeVar("F", UnitFile, OverviewFile)


def load(kind: type[F], data: bytes, source: str) -> F:
    text = as_text(data)
    if re.search(r"^(?:<{7}|>{7}) ", text, re.MULTILINE):
        raise EthogramError(
            f"{source} has merge conflict markers. Keep the claims of both sides and remove the markers."
        )
    if stray := _stray_lines(text):
        numbers = listing(map(str, stray), 8)
        first = clip(re.split(r"\r\n?|\n", text)[stray[0] - 1].strip(), 60)
        what = f"line {numbers}: {first}" if len(stray) == 1 else f"lines {numbers}, starting with: {first}"
        raise EthogramError(f"{source} has a comment or other text that is not JSON. Remove it from {what}")
    if not text.lstrip().startswith("{"):
        raise EthogramError(f"{source} is not a JSON object. Restore it from git, or delete it.")
    document = parse_document(text, source)
    if isinstance(version := document.get("format"), int) and version > FORMAT:
        raise EthogramError(f"{source} has format {version}, and this version reads {FORMAT}. Upgrade Ethogram.")
    return validated(kind, document, source)


def _stray_lines(text: str) -> list[int]:
    """The numbers of the lines that have a comment, a Markdown fence, or prose around the object."""
    lines = [re.sub(r'"(?:[^"\\]|\\.)*"', '""', line).strip() for line in re.split(r"\r\n?|\n", text)]
    opening = next((at for at, line in enumerate(lines) if line.startswith("{")), None)
    if opening is None:
        return []
    closing = max((at for at, line in enumerate(lines) if "}" in line), default=len(lines))
    return [
        at + 1
        for at, line in enumerate(lines)
        if _NOT_JSON.search(line) or (at < opening and line) or (at > closing and line[:1].isalpha())
    ]


def dump(file: UnitFile | OverviewFile) -> bytes:
    """Fixed order, and one line for each link and member, so that a diff shows only what changed."""
    document = {"format": FORMAT, "author": file.author} | file.model_dump(exclude_defaults=True, exclude={"format"})
    text = json.dumps(document, indent=2, ensure_ascii=False)
    # JSON strings hold no raw line break, so these can match only the layout.
    text = re.sub(r'\n( +)\{\n +"ref": (?s:.*?)\n\1\}', _on_one_line, text)
    return f"{text}\n".encode()


def _on_one_line(entry: re.Match[str]) -> str:
    return f"\n{entry[1]}" + re.sub(r"\n *", " ", entry[0].lstrip())
