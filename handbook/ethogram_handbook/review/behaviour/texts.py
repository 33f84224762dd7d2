"""What differs in a file that has no grammar: a config file, a template, a query, or code that nothing parses."""

from collections import Counter
from collections.abc import Iterator

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.text import PLAIN
from ethogram_handbook.review.behaviour.remainder import Accounted
from ethogram_handbook.review.change import Edit, Hunk
from ethogram_handbook.source.paths import is_recorded_data, role_of

_TEMPLATES = (".j2", ".jinja", ".jinja2", ".tmpl", ".tpl", ".hbs", ".mustache", ".prompt")
_COMMENTS = ("#", "//", "-- ", ";")
_LAYOUT_OF_CONFIG = str.maketrans(dict.fromkeys("\"'{}[],:=-|>", " "))


def is_read_by_code(graph: Graph, edit: Edit) -> bool:
    """Whether a file is a template, or the product's code names it, or its folder and its extension."""
    folder, _, name = edit.path.rpartition("/")
    if role_of(edit.path) != "product" or edit.new.language.name == "source":
        return False
    if name.endswith(_TEMPLATES):
        return True
    if not folder:  # code that names a README only packs it or points to it
        return "." in name and name[0].islower() and _is_named(graph, name)
    folder, extension = folder.rpartition("/")[2], "." + name.rpartition(".")[2]
    lines = (line for file in _holders(graph, folder) if extension in file.text for line in file.lines)
    patterns = (f"}}{extension}", f"*{extension}", f'"{extension}', f"'{extension}", f"%s{extension}")
    return _is_named(graph, name) or any(folder in line and any(one in line for one in patterns) for line in lines)


def _is_named(graph: Graph, name: str) -> bool:
    return any(name in file.text for file in _holders(graph, name.partition(".")[0]))


def _holders(graph: Graph, word: str) -> Iterator[File]:
    files = (graph.files[path] for path in graph.mentioning(word) if role_of(path) == "product")
    return (file for file in files if file.language.grammar)


def differing_hunks(edit: Edit, accounted: Accounted) -> list[Hunk]:
    """Those that hold more than comments, and more than the layout or the compared values of a config file."""
    language = edit.new.language
    if language.is_prose or (not language.is_code and is_recorded_data(edit.path)):
        return []
    if not (edit.old.facts.code or edit.new.facts.code):
        return [hunk for hunk in edit.hunks if _words(edit.old, hunk.went) != _words(edit.new, hunk.came)]
    hunks = edit.hunks
    if language.name == "notebook":  # its outputs and counters are no code
        hunks = [Hunk(_code_in(edit.old, hunk.went), _code_in(edit.new, hunk.came)) for hunk in hunks]
    sides = {hunk: (_keys(edit.old, hunk.went), _keys(edit.new, hunk.came)) for hunk in hunks}
    surplus = Counter[str]()
    for was, now in sides.values():
        surplus.update(was)
        surplus.subtract(now)
    return [
        hunk
        for hunk, (was, now) in sides.items()
        if any(surplus[word] for word in was + now)
        and not any((edit.old, line) in accounted for line in hunk.went)
        and not any((edit.new, line) in accounted for line in hunk.came)
    ]


def _code_in(file: File, numbers: range) -> range:
    """The first run of these lines that has code."""

    def is_code(line: int) -> bool:
        return bool(file.facts.owner_of(line, line) or file.facts.operations_at(line))

    start = next(filter(is_code, numbers), numbers.stop)
    return range(start, next((line for line in range(start, numbers.stop) if not is_code(line)), numbers.stop))


def may_be_quoted(edit: Edit, hunk: Hunk) -> bool:
    """In a file of no known kind, a bare word may be a secret that no name gives away, as may all of a new file."""
    if edit.new.language is not PLAIN:
        return True
    lines = [*(edit.old.lines[at - 1] for at in hunk.went), *(edit.new.lines[at - 1] for at in hunk.came)]
    is_bare = any(len(line.strip(" =").replace("=", " ").split()) == 1 for line in lines)
    return not (edit.is_new or edit.is_deleted or is_bare)


def _words(file: File, numbers: range) -> list[str]:
    lines = (file.lines[number - 1].strip() for number in numbers)
    return [word for line in lines if not line.startswith(_COMMENTS) for word in line.partition(" # ")[0].split()]


def _keys(file: File, numbers: range) -> list[str]:
    return " ".join(_words(file, numbers)).translate(_LAYOUT_OF_CONFIG).split()
