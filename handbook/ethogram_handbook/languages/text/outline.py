"""Files that are read by their layout: documents, templates, and code that no parser here reads."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Final, NamedTuple

from msgspec.structs import replace

from ethogram_handbook.languages.templates import fields_in, variables_in
from ethogram_handbook.languages.text.lists import lists_in
from ethogram_handbook.model.facts import FileFacts, Symbol
from ethogram_handbook.model.uses import TextUse, Use
from ethogram_handbook.source.text import line_count

MOST_SECTIONS: Final = 2000
_MARKDOWN_HEADING = re.compile(r"#{1,4} +(\S.*)")
_CODE = re.compile(r"^ *```.*\n(?:(?! *```).*\n)*+ *(?:```)?|(?:\{[\w:]+\})?`[^`\n]+`", re.MULTILINE)
_DEFINITION = re.compile(
    r"(?:(?:export|default|pub|public|private|static|async|abstract|final) +)*"
    r"(?:function\*?|class|interface|type|enum|struct|trait|fn|func|def|module|const) +(?:\([^)]*\) *)?(\w+)"
)


class _Heading(NamedTuple):
    line: int
    name: str


def extract_plain(text: str) -> FileFacts:
    return FileFacts([Symbol("", "module", 1, line_count(text))])


def extract_template(text: str) -> FileFacts:
    facts = _with_lists(extract_plain(text), text)
    # A template has one kind of hole, and single braces in a page are its styles and scripts.
    variables = list(variables_in(text)) or ([] if "<script" in text or "<style" in text else fields_in(text))
    return _with_variables(facts, variables)


def extract_prose(text: str) -> FileFacts:
    """It may be a prompt. Single braces in its samples of code are no holes."""
    facts = _with_lists(_outline(text, _markdown_headings(text)), text)
    outside_code = _CODE.sub(lambda code: "\n" * code[0].count("\n"), text) if "{" in text else ""
    return _with_variables(facts, [*variables_in(text), *fields_in(outside_code)])


def extract_source(text: str) -> FileFacts:
    lines = enumerate(text.split("\n"), 1)
    return _outline(text, (_Heading(number, found[1]) for number, line in lines if (found := _DEFINITION.match(line))))


def _markdown_headings(text: str) -> Iterator[_Heading]:
    is_fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        is_fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not is_fenced and (found := _MARKDOWN_HEADING.match(line)):
            yield _Heading(number, " ".join(re.findall(r"[\w'-]+", found[1]))[:60] or "section")


def _outline(text: str, headings: Iterator[_Heading]) -> FileFacts:
    """Each heading spans the lines up to the next one, less the blank ones at the end."""
    facts, lines = extract_plain(text), text.split("\n")
    the_end = _Heading(facts.symbols[0].end + 1, "")
    for heading, following in islice(pairwise([*headings, the_end]), MOST_SECTIONS):
        end = following.line - 1
        while end > heading.line and not lines[end - 1].strip():
            end -= 1
        facts.symbols.append(Symbol(heading.name, "section", heading.line, end))
    return facts


def _with_lists(facts: FileFacts, text: str) -> FileFacts:
    for found in islice(lists_in(text), MOST_SECTIONS):
        facts.enumerations.append(replace(found, owner=facts.owner_of(found.start, found.end)))
    return facts


def _with_variables(facts: FileFacts, variables: Iterable[TextUse]) -> FileFacts:
    for kind, offset, subject in islice(dict.fromkeys(variables), MOST_SECTIONS):
        facts.uses.append(Use(kind, offset + 1, facts.owner_of(offset + 1, offset + 1), "", subject))
    return facts
