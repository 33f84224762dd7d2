"""What a change took away: symbols, flags, and the names that it swapped for others."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.outlines.outline import Outline
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.facts import FLAG
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.words import parts
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.occurrences import names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of

_WORD = re.compile(r"\w+")
_TELLS_OF_THE_PAST = re.compile(
    r"change|history|news|release|migrat|upgrad|deprecat|whatsnew|(?:^|/)_?(?:blog|posts|adrs?|rfcs?|plans?|specs?)/"
    r"|\d{4}-\d\d|\.(?:jsonl|csv|log|snap|traj|ipynb|patch|diff)$",
    re.IGNORECASE,
)
# How most languages begin a definition: with a keyword, with a type as in C and Java, or as a shell does.
_DEFINITION = re.compile(
    r"\b(?:fun|func|function|fn|defp?|defmodule|sub|proc|class|object|interface|protocol|struct|enum|trait|module"
    r"|record|const val) +(?:<[^>]*> *)?(?:\w+[.:])*(\w+)"
    r"|^\s*(?!(?:return|new|else|throw|await|yield|case|if|unless|puts|echo)\b)"
    r"(?:[\w<>\[\],.?:]+[*&]* +)+[*&]*(\w+) *\("
    r"|^\s*(\w+) *\(\) *\{"
)
_LONGEST_DEFINITION = 200


class Kind(Enum):
    SYMBOL = auto()
    FLAG = auto()
    VARIABLE = auto()  # of the environment
    KEY = auto()  # a keyword, a tag of a field or a quoted key, which a template or a config file may share


class Gone(NamedTuple):
    kind: Kind
    name: str
    edit: Edit
    line: int
    holder: str = ""
    """The class that had it."""

    @property
    def is_telling(self) -> bool:
        """Whether it is unlikely to be an everyday word."""
        return len(parts(self.name)) > 1


class Swap(NamedTuple):
    line: int
    """In the file as it was."""
    old: str
    new: str


def tells_of_the_past(path: str) -> bool:
    """Whether a file is a record, such as a changelog or a migration, which rightly keeps old names."""
    return _TELLS_OF_THE_PAST.search(path) is not None and (not is_code(path) or "migrat" in path)


def is_unparsed(file: File) -> bool:
    """Whether its uses are known by name at best."""
    return isinstance(file.language, Outline) or (file.language.is_code and file.language.family == "text")


def line_pairs(edit: Edit, part: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """The lines that changed in nothing but such parts, by their old and new numbers."""
    for hunk in edit.hunks:
        for went, came in zip(hunk.went, hunk.came, strict=True) if len(hunk.went) == len(hunk.came) else ():
            if part.sub("", edit.old.lines[went - 1]).split() == part.sub("", edit.new.lines[came - 1]).split():
                yield went, came


def swaps(edit: Edit, name: re.Pattern[str] = _WORD) -> Iterator[Swap]:
    """Where a line changed in nothing but such names, and the file had not held the new one. Each is given once."""
    seen = set()
    for went, came in line_pairs(edit, name):
        for pair in zip(name.findall(edit.old.lines[went - 1]), name.findall(edit.new.lines[came - 1]), strict=False):
            if pair[0] != pair[1] and pair not in seen and not whole_word(pair[1]).search(edit.old.text):
                yield Swap(went, *pair)
            seen.add(pair)


def whole_word(name: str) -> re.Pattern[str]:
    """A query may add to a name, as in `created__gte`, or put a minus sign before it."""
    return re.compile(rf"(?<!\w)(?<![\w-]-){re.escape(name)}(?=__[a-z]|(?![\w-]))")


def gone_from(survey: Survey, edit: Edit) -> Iterator[Gone]:
    """What the edit took away, and is now defined nowhere."""
    if edit.new.facts.problem or role_of(edit.path) != "product":
        return
    found = [*_unparsed(survey, edit)] if is_unparsed(edit.old) else [*_symbols(survey, edit), *_flags(survey, edit)]
    yield from {gone.name: gone for gone in [*_keys(edit), *found]}.values()


def _removed_line(edit: Edit, name: str, start: int = 1) -> int:
    return next((line for line in sorted(edit.removed) if line >= start and name in edit.old.lines[line - 1]), 0)


def _symbols(survey: Survey, edit: Edit) -> Iterator[Gone]:
    graph = survey.graph
    for symbol in edit.old.facts.symbols[1:]:
        name, above = symbol.short, edit.old.symbol(symbol.parent) if symbol.parent else None
        if len(name) <= 3 or name in edit.new.facts.by_short_name or (above and above.kind != "class"):
            continue
        is_defined = any(graph.files[found.path].language.is_code for found in graph.definitions(name))
        if not is_defined and (line := _removed_line(edit, name, symbol.start)):
            yield Gone(Kind.SYMBOL, name, edit, line, symbol.parent)


def _flags(survey: Survey, edit: Edit) -> Iterator[Gone]:
    for flag in edit.old.facts.declared(FLAG):
        is_defined = any(found.detail == flag.detail for found in survey.graph.declared(FLAG, flag.name))
        if not is_defined and (line := _removed_line(edit, flag.detail)):
            yield Gone(Kind.FLAG, flag.detail, edit, line)


def _defined_by(code: str) -> str:
    found = _DEFINITION.search(code[:_LONGEST_DEFINITION])
    return found[found.lastindex or 0] if found else ""


def _unparsed(survey: Survey, edit: Edit) -> Iterator[Gone]:
    for line in sorted(edit.removed):
        name = _defined_by(edit.old.lines[line - 1])
        files = survey.holders(edit, name) if len(name) > 3 else []
        lines = (file.lines[number - 1] for file in files for number in names_in(file).lines_with(whole_word(name)))
        if files and all(_defined_by(code) != name for code in lines):
            yield Gone(Kind.SYMBOL, name, edit, line)


def _keys(edit: Edit) -> Iterator[Gone]:
    variables = {
        use.subject.name for use in edit.old.facts.uses if isinstance(use.subject, Named) and use.subject.kind == "env"
    }
    for line, name, _ in swaps(edit):
        is_key = re.search(
            rf"""["']{name}["',]|[(,{{]\s*{name}\s*[=:]|^\s*{name}\s*[=:].*,$""", edit.old.lines[line - 1]
        )
        if is_key and len(parts(name)) > 1:
            yield Gone(Kind.VARIABLE if name in variables else Kind.KEY, name, edit, line)
