"""A value that the change replaced is held against its equals: the literals that feed the same state."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from ethogram_handbook.analysis.reading import Reader, destination_of
from ethogram_handbook.analysis.values import Twin, Written, are_equal, is_telling, site_of, spelled, twins_of
from ethogram_handbook.model.flows import Argument, Assigned, Flow, LiteralValue
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.words import TOKEN, clip, parts
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import COMMON, Survey
from ethogram_handbook.review.patterns.text import key_of
from ethogram_handbook.source.paths import role_of

_MOST_VALUES = 12
_LONG_TEXT = 16
_LONGEST_HUNK = 30


def equal_values(survey: Survey, edits: list[Edit]) -> Iterator[Finding]:
    reader = Reader(survey.graph, is_quick=True)
    added = {edit.path: edit.added for edit in edits}
    replaced = ((edit, *found) for edit in edits if role_of(edit.path) == "product" for found in _replaced(edit))
    for edit, old_line, value, successor in islice(replaced, _MOST_VALUES):
        if _has_moved(survey, edit, old_line):
            continue
        for twin in twins_of(reader, Written(edit.path, successor, value), value):
            path, line = twin.literal.path, twin.literal.flow.line
            if line not in added.get(path, ()) and _is_one_setting(twin, edit, successor):
                left = Line.of(survey.graph.files[path], line)
                yield Finding(Rule.EQUAL_VALUE, site_of(twin).note, left, edit.went(old_line))
        if isinstance(value.value, str) and len(value.value) >= _LONG_TEXT and value.value not in edit.new.text:
            yield from _same_lines(survey, edit.went(old_line), value.value)
        if isinstance(value.value, float):
            yield from _same_fallbacks(survey, edit, old_line, spelled(value))


def _has_moved(survey: Survey, edit: Edit, old_line: int) -> bool:
    """Whether the change wrote the very line again elsewhere, so that the value stands as it did."""
    code = edit.went(old_line).code
    return any(other.came(line).code == code for other in survey.edits for line in survey.added(other))


def _same_fallbacks(survey: Survey, edit: Edit, old_line: int, number: str) -> Iterator[Finding]:
    """What stands in when the same name has no value: `get("max_steps", 25)` or `maxSteps ?? 25`."""
    old = survey.text(edit.old)
    fallback = re.compile(
        rf"""(\w+)(?:["'], ?|["']?[)\]]? (?:or|\?\?|\|\|) |\.unwrap_or\(){re.escape(number)}(?![\w.])"""
    )
    for key in old.names(old_line):
        name = old.spelling(old_line, key)
        for text in survey.holders(name, key) if len(parts(name)) > 1 else ():
            for line in text.lines_with(key):
                found = fallback.search(text.lines[line])
                if found and key_of(found[1]) == key and (text.file.path != edit.path or line not in edit.added):
                    why = f"has its own `{number}`, which also stands for `{name}`"
                    yield Finding(Rule.EQUAL_VALUE, why, Line.of(text.file, line), edit.went(old_line))


def _same_lines(survey: Survey, went: Line, text: str) -> Iterator[Finding]:
    """An address or the like needs no shared state to be one value, when the whole line is the same."""
    words = TOKEN.findall(text)
    paths = sorted(set.intersection(*(set(survey.mentioning(word)) for word in words[:8]))) if words else []
    why = f"has the same line, with the `{clip(text, 60)}` that {went.path} has replaced"
    for file in (survey.graph.files[path] for path in paths[:COMMON]):
        for number, code in enumerate(file.lines, 1):
            if text in code and " ".join(code.split()) == went.code and len(went.code) > len(text) + 8:
                yield Finding(Rule.EQUAL_VALUE, why, Line.of(file, number), went)


def _replaced(edit: Edit) -> Iterator[tuple[int, LiteralValue, Flow]]:
    """Each literal that went, with its line and the flow that has taken its place."""
    hunks = [hunk for hunk in edit.hunks if 0 < len(hunk.went) <= _LONGEST_HUNK and hunk.came]
    before, after = (_by_line(file.facts.flows if hunks else []) for file in (edit.old, edit.new))
    for hunk in hunks:
        went = [flow for line in hunk.went for flow in before[line]]
        yield from _replaced_among(went, [flow for line in hunk.came[: 3 * _LONGEST_HUNK] for flow in after[line]])


def _by_line(flows: list[Flow]) -> dict[int, list[Flow]]:
    found = defaultdict(list)
    for flow in flows:
        found[flow.line].append(flow)
    return found


def _replaced_among(went: list[Flow], came: list[Flow]) -> Iterator[tuple[int, LiteralValue, Flow]]:
    for old in went:
        value = old.source
        if not isinstance(value, LiteralValue) or not _is_setting(value):
            continue
        successors = [flow for flow in came if _place_of(flow) == _place_of(old)]
        is_kept = any(isinstance(one.source, LiteralValue) and are_equal(one.source, value) for one in successors)
        is_now_a_default = any(isinstance(one.source, Named) and one.source.kind == "env" for one in successors)
        if successors and (not is_kept or is_now_a_default):
            yield old.line, value, successors[-1]


def _is_setting(value: LiteralValue) -> bool:
    """A word is more often one of several states than a setting. A model's name, a version or an address is one."""
    is_text = isinstance(value.value, str)
    return is_telling(value) and (not is_text or re.fullmatch(r"\S*[\d/]\S*", str(value.value)) is not None)


def _place_of(flow: Flow) -> object:
    """Where a value goes, in a form that is the same before and after an edit."""
    found = destination_of(flow.sink)
    if isinstance(found.sink, Argument):
        return found.keys, found.sink.keyword, found.sink.position
    return found.keys, found.sink.target if isinstance(found.sink, Assigned) else type(found.sink)


def _is_one_setting(twin: Twin, edit: Edit, successor: Flow) -> bool:
    """One function may set a counter twice, and two calls may well pass a function the same small number."""
    literal = twin.literal
    if (literal.path, literal.flow.owner) == (edit.path, successor.owner):
        return False
    is_small = isinstance(literal.value.value, float) and literal.value.value == 2
    return twin.is_by_name or bool(literal.value.unit) or not is_small or any("(" not in name for name in twin.shared)
