"""A finding is one reason that a person can check in seconds: a rule, and the lines that show it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ethogram_handbook.index.files import File


class Rule(StrEnum):
    BROKEN_CALL = "broken-call"
    BROKEN_OVERRIDE = "broken-override"
    REMOVED_NAME = "removed-name"
    UNDEFINED_NAME = "undefined-name"

    UNUSED_SETTING = "unused-setting"
    UNUSED_NAME = "unused-name"
    REPLACED_CONSTANT = "replaced-constant"
    EQUAL_VALUE = "equal-value"
    MISSING_MEMBER = "missing-member"
    MISSING_FIELD = "missing-field"
    MISSING_METHOD = "missing-method"
    RENAMED = "renamed"
    DROPPED_OPTION = "dropped-option"
    OLD_DEFAULT = "old-default"
    TOGETHER = "together"

    SIBLING = "sibling"  # from here on they are weighed
    NEVER_DECLARED = "never-declared"
    NEVER_SET = "never-set"
    NEVER_USED = "never-used"
    MISSING_ARGUMENT = "missing-argument"
    SAME_CODE = "same-code"
    SAME_PLACE = "same-place"
    LINKED = "linked"
    CO_CHANGE = "co-change"

    @property
    def is_proof(self) -> bool:
        """Whether it shows that the code is broken, and not only that something was probably missed."""
        return self in (Rule.BROKEN_CALL, Rule.BROKEN_OVERRIDE, Rule.REMOVED_NAME, Rule.UNDEFINED_NAME)

    @property
    def is_sure(self) -> bool:
        """Whether it makes a place likely by itself. The other rules are weighed."""
        return self not in _WEIGHED

    @property
    def can_be_likely(self) -> bool:
        """A link or history ties a file to the change, and shows nothing that the file lacks."""
        return self not in (Rule.LINKED, Rule.CO_CHANGE)


_WEIGHED = list(Rule)[list(Rule).index(Rule.SIBLING) :]


class Line(NamedTuple):
    path: str
    number: int
    code: str
    is_removed: bool = False
    """Its number is one of the file before the change."""

    @classmethod
    def of(cls, file: File, number: int, *, is_removed: bool = False) -> "Line":
        code = file.lines[number - 1] if 0 < number <= len(file.lines) else ""
        return cls(file.path, max(1, number), " ".join(code.split()), is_removed)


@dataclass(frozen=True)
class Finding:
    rule: Rule
    why: str
    left: Line
    """The line that the change did not reach."""
    changed: Line
    """The line of the diff that asks for it."""
    sibling: Line | None = None
    """The line that shows the pattern, where the other two do not."""
    strength: float = 1.0
    """Orders the findings of one rule."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """What the model weighs."""
    is_likely: bool = True

    @property
    def names(self) -> list[str]:
        """Those that its reason quotes."""
        return self.why.split("`")[1::2]

    @property
    def id(self) -> str:
        """Stays the same while the cited lines do, wherever in their files they move."""
        cited = (self.rule, self.left.path, self.left.code, self.changed.path, self.changed.code)
        return hashlib.sha256("\0".join(cited).encode(errors="replace")).hexdigest()[:10]
