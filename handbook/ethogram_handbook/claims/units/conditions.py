"""Says under what a line runs: the whole of the condition, or none of it."""

import re
from dataclasses import dataclass, replace

from ethogram_handbook.index.files import File
from ethogram_handbook.model.facts import Branch
from ethogram_handbook.model.words import listing

Lines = tuple[int, int]

_LONGEST = 200
_MOST_TESTS = 3
_NEAR = 10
_EQUALITY = re.compile(r"([\w.()\[\]'\"]+) ===? ([\w.:'\"-]+)(?: (?:and|&&) (?!.*(?: or |\|\|)).*)?")
_NEGATED = re.compile(r"(?:not |!)([\w.]+(?:\([^()]*\))?)")
_FAILING = re.compile(r"\b(?:raise|throw|bail|panic|err)\b|\bErr\w*\b|\berrors\.")
_LEAVING = frozenset({"return", "raise", "throw", "break", "continue", "bail"})


@dataclass(frozen=True)
class Condition:
    """The branches that decide whether a line runs, outermost first. Loops decide nothing."""

    file: File
    branches: tuple[Branch, ...]
    is_known: bool = True

    @property
    def is_empty(self) -> bool:
        return self.is_known and not self.branches

    @property
    def can_be_said(self) -> bool:
        tests = [branch.test for branch in self.branches]
        is_cut = any("…" in test for test in tests) or any(branch.kind == "closure" for branch in self.branches)
        is_short = len(tests) <= _MOST_TESTS and sum(map(len, tests)) <= _LONGEST
        return self.is_known and is_short and not is_cut and sum(b.kind == "handler" for b in self.branches) < 2

    @property
    def tests(self) -> str:
        return " ".join(branch.test for branch in self.branches if branch.kind != "handler")

    def has(self, kind: str) -> bool:
        return any(branch.kind == kind for branch in self.branches)

    def without(self, branch: Branch | None) -> "Condition":
        return replace(self, branches=tuple(other for other in self.branches if other != branch))

    def spans(self, own: Lines) -> list[Lines]:
        """The lines that show it, with those of the statement itself first. Near ones are joined."""
        spans = [own]
        for start, end in sorted(map(self._heading, self.branches) if self.can_be_said else (), reverse=True):
            if spans[-1][0] - end <= _NEAR:
                spans[-1] = (min(start, spans[-1][0]), max(end, spans[-1][1]))
            else:
                spans.append((start, end))
        return spans

    def _heading(self, branch: Branch) -> Lines:
        """The lines on which a branch's test is written. That of a case begins with what is being matched."""
        first_body = min(other.start for other in self.file.facts.branches if other.line == branch.line)
        start, subject = branch.line, branch.test.partition(" matches ")[0]
        if branch.kind == "case":
            above = range(branch.line, self.file.facts.symbols[branch.owner].start - 1, -1)
            start = next((line for line in above if subject[:30] in self.file.lines[line - 1]), start)
        return start, max(branch.line, first_body - 1)

    def __str__(self) -> str:
        """The end of a sentence: " when `a` and `b`, unless `c`". It is empty when there is nothing to say."""
        if not self.can_be_said:
            return ""
        holding, failing, caught = [], [], ""
        for branch in self.branches:
            negated = _NEGATED.fullmatch(branch.test)
            if branch.kind == "handler":
                caught = f" after catching {errors_of(branch.test)}"
            elif branch.kind == "else" and negated:
                holding.append(f"`{negated[1]}`")
            elif branch.kind == "else":
                failing.append(_test(branch.test))
            else:
                holding.append(_case(branch.test) if branch.kind == "case" else _test(branch.test))
        clauses = [caught, f" when {' and '.join(holding)}" if holding else ""]
        clauses.append(f" unless {' or '.join(failing)}" if failing else "")
        return ",".join(filter(None, clauses))


def errors_of(caught: str) -> str:
    return listing((f"`{name}`" for name in caught.split(", ")), 4) if caught else "any error"


def _test(test: str) -> str:
    return f"`{test}` matches" if test.startswith("let ") else f"`{test}`"


def _case(test: str) -> str:
    subject, found, pattern = test.partition(" matches ")
    if pattern == "_" or test.endswith(("no other case", "no other case holds")):
        return f"no other case of `{subject}` fits" if found else "no other case fits"
    return f"`{subject}` matches `{pattern}`" if found else f"`{test}`"


def condition_at(file: File, line: int, *, in_test: str = "") -> Condition:
    """`in_test` is a name that stands on the line. If a test on that line has it, it is not under that test."""
    around = [branch for branch in file.facts.conditions_at(line) if branch.kind not in ("loop", "try")]
    around = [branch for branch in around if not (in_test and branch.line == line and in_test in branch.test)]
    condition = Condition(file, tuple(around))
    whole = _with_escapes(condition, around[-1], line) if around else condition
    return replace(whole, branches=tuple(one for one in whole.branches if not _is_implied(one, whole.branches)))


def _is_implied(branch: Branch, around: tuple[Branch, ...]) -> bool:
    holding = [one.test for one in around if one.kind == "if"]
    if branch.kind == "if":  # `a or b` around `b`
        return any(branch.test.endswith((f" or {test}", f" || {test}")) for test in holding)
    # In a ladder that compares one thing with several values, a rung says that those above it failed.
    failed = _EQUALITY.fullmatch(branch.test) if branch.kind == "else" else None
    rungs = filter(None, map(_EQUALITY.fullmatch, holding))
    return failed is not None and any(rung[1] == failed[1] and rung[2] != failed[2] for rung in rungs)


def _with_escapes(condition: Condition, innermost: Branch, line: int) -> Condition:
    """A branch may be left before the line is reached. The tests that do so are part of the condition."""
    file, escapes = condition.file, list[Branch]()
    for earlier in range(innermost.start, line):
        if not leaves_at(file, earlier):
            continue
        inner = [b for b in file.facts.conditions_at(earlier) if b.line >= innermost.start and b != innermost]
        inner = [b for b in inner if not b.start <= line <= b.end]
        if not inner or inner[0].owner != innermost.owner or any(branch.kind == "closure" for branch in inner):
            continue
        if len(inner) > 1 or inner[0].kind != "if":
            return replace(condition, is_known=False)
        escapes.append(Branch("else", inner[0].owner, inner[0].line, inner[0].start, inner[0].end, inner[0].test))
    return replace(condition, branches=(*condition.branches, *dict.fromkeys(escapes)))


def leaves_at(file: File, line: int) -> bool:
    """Whether a line starts with a word that leaves a block, or has one after its `if`. Long guards have no note."""
    said = file.lines[line - 1].replace("(", " ").replace(";", " ").replace("!", " ").split()
    return bool(said) and (said[0] in _LEAVING or (said[0] == "if" and not _LEAVING.isdisjoint(said)))


def succeeds_at(file: File, line: int, owner: int) -> bool:
    """Whether a line leaves this function, and not with an error."""
    is_own = leaves_at(file, line) and file.facts.owner_of(line, line) == owner
    return is_own and not _FAILING.search(file.lines[line - 1])
