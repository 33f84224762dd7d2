"""What was renamed or removed, and is still spelt out where no resolver looks: strings, templates, config, docs."""

import re
from collections.abc import Iterator
from itertools import islice

from ethogram_handbook.index.files import File
from ethogram_handbook.model.uses import Named
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.patterns.survey import COMMON, Survey
from ethogram_handbook.review.patterns.text import Role, key_of
from ethogram_handbook.review.rules.gone import Gone, Kind, gone_from, is_unparsed, tells_of_the_past, whole_word
from ethogram_handbook.source.paths import role_of, stem_of

_MOST_NAMES = 60
_MOST_FILES = 5 * COMMON


def names_left_in_text(survey: Survey, edits: list[Edit]) -> Iterator[Finding]:
    by_path = {edit.path: edit for edit in edits}
    for gone in islice((gone for edit in survey.edits for gone in gone_from(survey, edit)), _MOST_NAMES):
        word, paths = whole_word(gone.name), sorted(survey.graph.mentioning(gone.name))
        files = [survey.graph.files[path] for path in paths] if len(paths) <= _MOST_FILES else []
        uses = {file: lines_naming(survey, file, word) for file in files if word.search(file.text)}
        if any(_is_still_meant(survey, file, lines, gone, by_path.get(file.path)) for file, lines in uses.items()):
            continue
        why = f"still names `{gone.name}`, which is gone from {gone.edit.path}"
        for file, lines in uses.items():
            for line in lines if not tells_of_the_past(file.path) else ():
                if _counts(survey, file, line, gone):
                    yield Finding(Rule.RENAMED, why, Line.of(file, line), gone.edit.went(gone.line))


def lines_naming(survey: Survey, file: File, word: re.Pattern[str]) -> list[int]:
    """Comments do not count."""
    return [number for number, code in enumerate(survey.text(file).lines) if word.search(code)]


def _is_still_meant(survey: Survey, file: File, lines: list[int], gone: Gone, edit: Edit | None) -> bool:
    """Whether the name lives on: the change itself wrote it, or product code has its own thing of that name."""
    if not file.language.is_code or role_of(file.path) != "product":
        return False
    if gone.kind in (Kind.KEY, Kind.VARIABLE):
        return not all(_is_in_template(file, line, gone.name) for line in lines)
    if edit and not edit.added.isdisjoint(lines) and gone.name not in edit.text(added=False):
        return True
    text, key = survey.text(file), key_of(gone.name.lstrip("-"))
    roles = {text.role(line, key) for line in lines if key in text.names(line)}
    is_bound = any(gone.name in scope.names for scope in file.facts.scopes.values()) and Role.IMPORTS not in roles
    return is_bound or not roles.isdisjoint((Role.DECLARES, Role.PARAMETER))


def _named_on(file: File, within: str) -> Iterator[tuple[int, str]]:
    for use in file.facts.uses:
        if isinstance(use.subject, Named) and use.subject.within == within:
            yield use.line, use.subject.name


def _is_in_template(file: File, line: int, name: str) -> bool:
    is_braced = re.search(rf"\{{\{{[^}}]*\b{re.escape(name)}\b", file.lines[line - 1]) is not None
    return (is_braced and not file.language.is_code) or (line, name) in _named_on(file, "template")


def _counts(survey: Survey, file: File, line: int, gone: Gone) -> bool:
    role = role_of(file.path)
    if gone.kind in (Kind.FLAG, Kind.VARIABLE):
        return gone.is_telling and role != "test"
    if gone.kind is Kind.KEY:
        is_key = (line, gone.name) in _named_on(file, "config")
        return role == "product" and (is_key or _is_in_template(file, line, gone.name))
    if is_unparsed(file):
        return gone.is_telling or _is_used_as_ours(file, line, gone)
    if not file.language.is_code:
        return role != "test" and (gone.is_telling or (role == "product" and _is_wired(file, line, gone)))
    return role == "product" and _is_unseen(survey, file, line, gone)


def _is_used_as_ours(file: File, line: int, gone: Gone) -> bool:
    """An everyday word in a language without a parser: it is called, and on nothing that is plainly another's."""
    if file.path.rpartition(".")[2] != gone.edit.path.rpartition(".")[2]:
        return False
    code, name = file.lines[line - 1], re.escape(gone.name)
    is_bare = re.search(rf"(?<![\w.>]){name}\(|^\s*{name}(?:$| +[^=:\s])", code) is not None
    return is_bare or (f".{gone.name}" in code and stem_of(gone.edit.path).lower() in file.text.lower())


def _is_wired(file: File, line: int, gone: Gone) -> bool:
    """An everyday word in a text file: a template's variable, a path into its module, or a key among its siblings."""
    code, name, stem = file.lines[line - 1], re.escape(gone.name), re.escape(stem_of(gone.edit.path))
    if re.search(rf"\{{\{{[^}}]*\b{name}\b|\b{stem}[.:]{name}\b|\bimport\b.*/{stem}\b", code):
        return True
    keys = {key for _, key in _named_on(file, "config")}
    siblings = {symbol.short for symbol in gone.edit.old.facts.symbols[1:] if symbol.parent == gone.holder}
    return bool(gone.holder) and gone.name in keys and len(keys & siblings) >= 3


def _is_unseen(survey: Survey, file: File, line: int, gone: Gone) -> bool:
    """Where a resolver reads the code, its word on plain uses stands. That leaves templates, keywords and strings."""
    code, name = file.lines[line - 1], re.escape(gone.name)
    is_keyword = re.search(rf"(?:[(,]|^)\s*{name}(?:__\w+)?=[^=]", code) is not None
    if gone.is_telling and (is_keyword or _is_in_template(file, line, gone.name)):
        return True
    # A key of the same name in a dictionary may be another's, so only a name that is passed or listed counts.
    is_quoted = re.search(rf"""(?:[(,]|[=(,] ?\[|^)\s*["']-?{name}(?:__\w+)?["']\s*[,)\]]""", code) is not None
    if not gone.holder or not (is_keyword or is_quoted) or re.search(rf"""\.(?:get|pop)\(["']{name}""", code):
        return False
    holder = re.compile(rf"\b{re.escape(gone.holder)}" + (r"" if gone.is_telling else r"\b"))
    if not gone.is_telling:
        return holder.search(code) is not None
    symbol = file.facts.symbols[survey.text(file).owner(line)]
    around = symbol if symbol.kind == "function" else file.symbol(symbol.parent) or symbol
    return holder.search(file.source(around.start, around.end)) is not None
