"""What a project's manifests declare: what it is, and the commands that it installs."""

import configparser
import json
import posixpath
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from ethogram_handbook.index.files import File
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.languages.manifests import Table, parsed, table
from ethogram_handbook.model.trees import text_of, walk
from ethogram_handbook.model.words import clip
from ethogram_handbook.source.paths import role_of

_NAMES = ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "Cargo.toml")
_TABLES = (("project",), ("tool", "poetry"), ("package",), ("metadata",), ())
_LONGEST = 200


@dataclass(frozen=True)
class Command:
    name: str
    target: str  # `module:function`, or a file's path from the project's root
    manifest: str
    is_namesake: bool  # it has the package's own name


def self_description(graph: Graph) -> str:
    """From its manifest, or else its top package's docstring."""
    for document in (_document(graph.files[name]) for name in _NAMES if name in graph.files):
        if said := _about(document, "description"):
            return f"{clip(said, _LONGEST).removesuffix('.')}."
    packages = (path for path in graph.files if path.endswith("/__init__.py") and role_of(path) == "product")
    top = min(packages, key=lambda path: path.count("/"), default=None)
    symbols = graph.files[top].facts.symbols if top else []
    return symbols[0].doc if symbols else ""


def commands(graph: Graph) -> list[Command]:
    """Those of the outermost manifest first, and each manifest's in its own order, after the package's namesake."""
    manifests = (path for path in graph.files if posixpath.basename(path) in _NAMES and role_of(path) != "test")
    found = []
    for path in sorted(manifests, key=lambda path: path.count("/")):
        document = _document(graph.files[path])
        package = _about(document, "name").rpartition("/")[2]
        declared = _declared(graph.files[path], document, package)
        own = [Command(name, target, path, name == package) for name, target in declared if isinstance(target, str)]
        found += sorted(own, key=lambda command: not command.is_namesake)
    return found


def _declared(file: File, document: Table, package: str) -> Iterator[tuple[str, object]]:
    folder, name = posixpath.split(file.path)
    if name == "package.json":
        programs = table(document, "bin") or {package: document.get("bin")}
        paths = ((command, path) for command, path in programs.items() if isinstance(path, str))
        yield from ((command, posixpath.normpath(posixpath.join(folder, path))) for command, path in paths)
    elif name == "pyproject.toml":
        for keys in (("project", "scripts"), ("project", "gui-scripts"), ("tool", "poetry", "scripts")):
            yield from table(document, *keys).items()
    elif name == "setup.cfg":
        yield from _entry_points(table(document, "options.entry_points").get("console_scripts", "").splitlines())
    elif name == "setup.py":
        operations = (one for index in file.facts.code for one in file.facts.body(index).operations)
        yield from _entry_points(list(dict.fromkeys(text_of(part) for one in operations for part in walk(one.value))))


def _entry_points(lines: list[str]) -> Iterator[tuple[str, str]]:
    pairs = (line.partition("=") for line in lines)
    return ((name.strip(), target.strip()) for name, _, target in pairs if ":" in target)


def _document(file: File) -> Table:
    readers: dict[str, Callable[[str], object]] = {".toml": tomllib.loads, ".json": json.loads, ".cfg": _sections}
    loads = readers.get(posixpath.splitext(file.path)[1])
    return parsed(file.text, loads) if loads else {}


def _sections(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None)
    with suppress(configparser.Error):
        parser.read_string(text)
    return {name: dict(section) for name, section in parser.items()}


def _about(document: Table, key: str) -> str:
    values = (table(document, *keys).get(key) for keys in _TABLES)
    return next((value for value in values if isinstance(value, str)), "")
