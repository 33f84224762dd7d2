"""Which of the questions that lookups record are answered differently after a change."""

import zlib
from array import array
from collections.abc import Iterable, Iterator

from ethogram_handbook.languages.lookup import ProjectFile, Question, question
from ethogram_handbook.link.signatures import changed_fits
from ethogram_handbook.model.facts import FileFacts, Parameter
from ethogram_handbook.model.scopes import Scope
from ethogram_handbook.source.paths import folder_of

_NOTHING = FileFacts()
_EMPTY = Scope()


def keys_of(questions: Iterable[Question]) -> "array[int]":
    """A number for each, which is the same in every process. Two that collide only cause a needless relink."""
    return array("I", map(zlib.crc32, map(str.encode, map("\0".join, questions))))


def changed_by_edit(path: str, old: ProjectFile | None, new: ProjectFile | None) -> Iterator[Question]:
    """A file that is added has no old version, and one that is deleted no new one."""
    before, after = old.facts if old else _NOTHING, new.facts if new else _NOTHING
    if any(file and not file.language.is_code for file in (old, new)):
        yield question("text", path)
    if not (old and new):
        yield question("named", path.rpartition("/")[2])
        yield question("files in", folder_of(path))
    if not (old and new) or _standing(old) != _standing(new):
        yield question("file", path)
    for scope in before.scopes.keys() | after.scopes.keys():
        was, now = before.scopes.get(scope, _EMPTY), after.scopes.get(scope, _EMPTY)
        if was != now:
            yield from _changed_bindings(path, scope, was, now)
    for name in {name for name, *_ in _signatures(before) ^ _signatures(after)}:
        yield question("signature", path, name)
        if "." in name:
            yield from changed_fits(name.rpartition(".")[2], _parameters(before, name), _parameters(after, name))
    for declaration in set(before.declarations) ^ set(after.declarations):
        yield question("declared", declaration.kind, declaration.name)


def changed_by_folders(folders: Iterable[str], family: str) -> Iterator[Question]:
    """For folders that gained their first file of a family of languages, or lost their last."""
    for folder in folders:
        yield question("folder", folder, family)
        yield question("folders", folder.rpartition("/")[2], family)


def _standing(file: ProjectFile) -> tuple[str, bool, bool]:
    return file.language.name, file.facts.skipped, bool(file.facts.problem)


def _changed_bindings(path: str, scope: str, was: Scope, now: Scope) -> Iterator[Question]:
    if was.names.keys() != now.names.keys():
        yield question("names", path, scope)
    for name in {*was.names, *now.names, *was.slots, *now.slots}:
        if was.get(name) != now.get(name):
            yield question("binding", path, scope, name)


def _parameters(facts: FileFacts, name: str) -> tuple[Parameter, ...] | None:
    symbol = facts.symbols[facts.named[name]] if name in facts.named else None
    return symbol.parameters if symbol and symbol.kind == "function" else None


def _signatures(facts: FileFacts) -> set[tuple[str, str, object, object]]:
    symbols = (facts.symbols[index] for index in facts.named.values())
    return {(symbol.name, symbol.kind, symbol.parameters, symbol.decorators) for symbol in symbols}
