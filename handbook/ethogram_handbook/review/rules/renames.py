"""What was renamed or removed, and is still spelt out where no resolver looks: strings, templates, config, docs."""

import re
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.registry import is_code
from ethogram_handbook.model.uses import Named
from ethogram_handbook.model.values import ClassId, Instance
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import DECLARING, Role, names_in
from ethogram_handbook.review.rules.gone import Gone, Kind, gone_from, is_unparsed, tells_of_the_past, whole_word
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import role_of, stem_of


def names_left_in_text(survey: Survey) -> Iterator[Finding]:
    for edit in survey.edits:
        for gone in gone_from(survey, edit):
            word, files = (
                whole_word(gone.name),
                survey.holders(edit, gone.name, among=survey.graph.mentioning(gone.name)),
            )
            uses = {file: names_in(file).lines_with(word) for file in files if word.search(file.text)}
            if any(_is_still_meant(survey, file, lines, gone) for file, lines in uses.items()):
                continue
            why = f"still names `{gone.name}`, which is gone from {edit.path}"
            for file, lines in uses.items():
                for line in lines if not tells_of_the_past(file.path) else ():
                    if _counts(file, line, gone):
                        yield Finding(Rule.RENAMED, why, Line.of(file, line), edit.went(gone.line))
        yield from _members_left_in_documents(survey, edit)


def _members_left_in_documents(survey: Survey, edit: Edit) -> Iterator[Finding]:
    """A document that names the class too means that member, although other classes keep the name."""
    for symbol in edit.old.facts.symbols[1:] if edit.path in survey.code else ():
        holder = edit.new.symbol(symbol.parent) if symbol.parent and not edit.new.symbol(symbol.name) else None
        if holder is None or holder.kind != "class":
            continue
        klass = Instance(ClassId(edit.path, holder.name))
        documents = (path for path in survey.graph.mentioning(symbol.short) if not is_code(path))
        why = f"still names `{symbol.name}`, which is gone from {edit.path}"
        for file in survey.holders(edit, symbol.short, among=documents):
            lines = names_in(file).lines_with(whole_word(f"{holder.short}.{symbol.short}"))
            if (
                lines
                and not tells_of_the_past(file.path)
                and survey.graph.resolver(edit.path).lacks(klass, symbol.short)
            ):
                yield from (Finding(Rule.RENAMED, why, Line.of(file, line), edit.went(symbol.start)) for line in lines)


def _is_still_meant(survey: Survey, file: File, lines: list[int], gone: Gone) -> bool:
    """Whether the name lives on: the change itself wrote it, or product code has its own thing of that name."""
    if not file.language.is_code or role_of(file.path) != "product":
        return False
    if gone.kind in (Kind.KEY, Kind.VARIABLE):
        return not all(_is_in_template(file, line, gone.name) for line in lines)
    edit = survey.every_edit.get(file.path)
    if edit and not edit.added.isdisjoint(lines) and gone.name not in edit.text(added=False):
        return True
    roles = {one.role for one in names_in(file).of(gone.name) if one.line in lines}
    is_bound = any(gone.name in scope.names for scope in file.facts.scopes.values()) and Role.IMPORT not in roles
    return is_bound or not roles.isdisjoint(DECLARING)


def _named_on(file: File, within: str) -> Iterator[tuple[int, str]]:
    for use in file.facts.uses:
        if isinstance(use.subject, Named) and use.subject.within == within:
            yield use.line, use.subject.name


def _is_in_template(file: File, line: int, name: str) -> bool:
    is_braced = re.search(rf"\{{\{{[^}}]*\b{re.escape(name)}\b", file.lines[line - 1]) is not None
    return (is_braced and not file.language.is_code) or (line, name) in _named_on(file, "template")


def _counts(file: File, line: int, gone: Gone) -> bool:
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
    return role == "product" and _is_unseen(file, line, gone)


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


def _is_unseen(file: File, line: int, gone: Gone) -> bool:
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
    symbol = file.facts.symbols[file.facts.owner_of(line, line)]
    around = symbol if symbol.kind == "function" else file.symbol(symbol.parent) or symbol
    return holder.search(file.source(around.start, around.end)) is not None
