"""Names that only text holds together: a status, an event, a column, a key or a path that changed at one end."""

from collections.abc import Iterator

from ethogram_handbook.analysis.routes import requests_left
from ethogram_handbook.index.files import File
from ethogram_handbook.model.uses import Named, UseKind
from ethogram_handbook.model.words import parts
from ethogram_handbook.review.change import Edit
from ethogram_handbook.review.finding import Finding, Line, Rule
from ethogram_handbook.review.occurrences import Role, names_in
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.source.paths import folder_of, role_of, stem_of

_Place = tuple[File, int]


def renamed_strings(survey: Survey) -> Iterator[Finding]:
    """If the file still has the name, or another file already has the new one, then one use was pointed elsewhere."""
    for edit in (
        edit for edit in survey.every_edit.values() if role_of(edit.path) == "product" and not edit.is_deleted
    ):
        for (old, new), line in _swaps(edit).items() if survey.is_current(edit.path) else ():
            if names_in(edit.new).lines_with(old) or names_in(edit.old).lines_with(new):
                continue
            untouched = (file for file in survey.holders(edit, new) if file.path not in survey.every_edit)
            if not any(names_in(file).lines_with(new) for file in untouched):
                why = f"still has `{old}`, which {edit.path} has renamed to `{new}`"
                for file, at in _other_ends(survey, edit, old, line):
                    if not names_in(file).lines_with(new):
                        yield Finding(Rule.RENAMED, why, Line.of(file, at), edit.went(line))


def _spelled(file: File, line: int) -> tuple[list[str], list[str]]:
    """Its names, and its strings that hold no space."""
    names = names_in(file)
    return [one.name for one in names.on(line)], [text for text in names.strings_on(line) if text and " " not in text]


def _swaps(edit: Edit) -> dict[tuple[str, str], int]:
    """Each name that gave way to another on a line which kept its shape, with that line as it was."""
    found: dict[tuple[str, str], int] = {}
    for hunk in (hunk for hunk in edit.hunks if len(hunk.went) == len(hunk.came)):
        for went, came in zip(hunk.went, hunk.came, strict=True):
            sides = list(zip(_spelled(edit.old, went), _spelled(edit.new, came), strict=True))
            if all(len(old) == len(new) for old, new in sides):
                found |= {pair: went for side in sides for pair in zip(*side, strict=True) if pair[0] != pair[1]}
    return found


def _named(file: File, name: str) -> list[tuple[int, UseKind, Named]]:
    named = ((use.line, use.kind, use.subject) for use in file.facts.uses if isinstance(use.subject, Named))
    return [one for one in named if one[2].name == name]


def _other_ends(survey: Survey, edit: Edit, name: str, line: int) -> list[_Place]:
    """What shares a name depends on what it named."""
    everywhere = [file for file in survey.holders(edit, name, anywhere=True) if role_of(file.path) != "test"]
    product = [file for file in everywhere if role_of(file.path) == "product"]
    for _, kind, own in (one for one in _named(edit.old, name) if one[0] == line):
        if own.kind == "env" and len(parts(name)) > 1:
            return [(file, at) for file in everywhere for at in names_in(file).lines_with(name)]
        if own.kind == "tag" and (ends := _tagged_alike(product, own)):
            return [] if any(one[2] is kind for one in ends) else [(file, at) for file, at, _ in ends]
        if kind is UseKind.DEFINE and (own.kind == "column" or own.within == "config"):
            alike = [(file, *one) for file in product for one in _named(file, name) if one[2].kind == own.kind]
            return [] if any(one[2] is kind for one in alike) else [(file, at) for file, at, _, _ in alike]
    if len(parts(name)) < 2 or any(map(str.isdigit, name)):
        return []
    is_quoted = name in names_in(edit.old).strings_on(line) or bool(_named(edit.old, name))
    is_keyword = any(one.name == name and one.role is Role.ENTRY for one in names_in(edit.old).on(line))
    return _spellings(product, name, is_quoted=is_quoted and not name.isalnum()) if is_quoted or is_keyword else []


def _tagged_alike(files: list[File], tag: Named) -> list[tuple[File, int, UseKind]]:
    """The same word under the same key. An event's name has no key, and goes with any."""
    key = tag.holder.last_name if tag.holder else ""
    tags = ((file, at, kind, one) for file in files for at, kind, one in _named(file, tag.name) if one.kind == "tag")
    return [
        (file, at, kind) for file, at, kind, one in tags if not key or not one.holder or one.holder.last_name == key
    ]


def _spellings(files: list[File], name: str, *, is_quoted: bool) -> list[_Place]:
    """The same string in code. Templates and config files count unless code that may fill or read them still has it."""
    filled = [(file, at) for file in files for at, _, one in _named(file, name) if one.within in ("template", "config")]
    in_code = [(file, at) for file in files if file.language.is_code for at in names_in(file).lines_with(name)]
    quoted = [(file, at) for file, at in in_code if is_quoted and _is_quoted(file, at, name)]
    return quoted + (filled if set(in_code) <= set(filled) else [])


def _is_quoted(file: File, line: int, name: str) -> bool:
    is_a_key = any((at, one.kind, one.within) == (line, "key", "") for at, _, one in _named(file, name))
    return is_a_key or name in names_in(file).strings_on(line)


def renamed_routes(survey: Survey) -> Iterator[Finding]:
    """A request that a route served before the change, and that none serves now."""
    for edit in survey.edits:
        for line, site in requests_left(survey.graph, edit.path, edit.old.facts):
            yield Finding(Rule.RENAMED, site.note, Line.of(survey.graph.files[site.path], site.line), edit.went(line))


def deleted_paths(survey: Survey) -> Iterator[Finding]:
    """A file that is gone, and that a string, a config file or a document still points to."""
    for edit in (edit for edit in survey.every_edit.values() if edit.is_deleted):
        why = f"still points to {edit.path}, which is gone"
        for file in survey.holders(edit, stem_of(edit.path), anywhere=True):
            lines = sorted(set(_lines_pointing(survey, file, edit))) if role_of(file.path) != "test" else []
            yield from (Finding(Rule.RENAMED, why, Line.of(file, line), edit.first_change()) for line in lines)


def _lines_pointing(survey: Survey, file: File, gone: Edit) -> Iterator[int]:
    path, location = gone.path, gone.path.rpartition(".")[0]
    is_replaced = any(other.startswith((f"{location}/", f"{location}.")) for other in survey.code)
    is_dotted = "/" in path and gone.old.language.checks.has_dotted_modules and not is_replaced
    forms = [path] * ("/" in path) + [".".join(location.split("/")[-2:])] * is_dotted
    lines = {line for form in forms for line in names_in(file).lines_with(form)}
    if not file.language.is_code or not file.summary.needs_links:
        yield from (line for line in lines if f"/{path}" not in file.lines[line - 1].replace("./", ""))
        return
    for use in file.facts.uses:
        if use.kind is UseKind.NAME and use.line in lines:
            yield use.line
        elif isinstance(use.subject, Named) and use.subject.kind == "file":
            # Code in a file's folder, or a string with its folder, means it unless another file answers to the name.
            written = use.subject.name.lstrip("./")
            is_near = "/" in written or path.startswith(f"{folder_of(file.path)}/")
            others = survey.graph.resolver(file.path).lookup.paths_named(written.rpartition("/")[2])
            if is_near and f"/{path}".endswith(f"/{written}") and not others:
                yield use.line
