"""The facts of a config file: its keys, the values that they are given, and the sets that it lists."""

import re
from typing import Final, NamedTuple

from ethogram_handbook.languages.strings import KEY_NAME, TAG, code_named_by, format_fields_in, uses_in
from ethogram_handbook.languages.text.entries import MOST_ENTRIES, ConfigEntry, unquoted_value
from ethogram_handbook.languages.text.lists import lists_in
from ethogram_handbook.languages.text.outline import MOST_SECTIONS, extract_plain
from ethogram_handbook.model.chains import Chain, named
from ethogram_handbook.model.facts import Enumeration, EnumerationKind, FileFacts, Member, Symbol
from ethogram_handbook.model.trees import (
    Assignment,
    Constant,
    Entry,
    Expression,
    Items,
    Record,
    Setting,
    Statement,
    text_of,
)
from ethogram_handbook.model.uses import Named, Use, UseKind

_DEEPEST_SECTION: Final = 4
_MOST_MEMBERS: Final = 200
_MOST_USES: Final = 3000
_MEMBER = re.compile(r"[^\s]{1,60}")
_ENVIRONMENT = re.compile(r"\$\{(?:env:|oc\.env:)?([A-Z][A-Z\d_]+)[:}?-]")
_INI_SECTION = re.compile(r"\[+([^\]]+)\]")
_INI_KEY = re.compile(r"(?:export +)?([^\W\d][\w.-]*) *[=:](.*)")


def extract_yaml(text: str) -> FileFacts:
    from ethogram_handbook.languages.text.yaml_entries import yaml_entries

    return _Config(text).read(yaml_entries(text))


def extract_json(text: str) -> FileFacts:
    from ethogram_handbook.languages.text.tree_entries import json_entries

    return _Config(text).read(json_entries(text))


def extract_toml(text: str) -> FileFacts:
    from ethogram_handbook.languages.text.tree_entries import toml_entries

    return _Config(text).read(toml_entries(text))


def extract_ini(text: str) -> FileFacts:
    """Also `.env` files. `configparser` would not say which line a key is on."""
    top: list[ConfigEntry] = []
    section, last, indent = top, None, 0
    for number, line in enumerate(text.split("\n")[:MOST_ENTRIES], 1):
        written, depth = line.strip(), len(line) - len(line.lstrip())
        if not written or written.startswith(("#", ";")):
            continue
        if last and depth > indent:
            last.children.append(ConfigEntry("", number, number, written, number))
        elif found := _INI_SECTION.match(written):
            top.append(ConfigEntry(found[1].strip().replace(":", "."), number, number))
            section, last = top[-1].children, None
        elif found := _INI_KEY.match(written):
            value = unquoted_value(found[2].partition(" #")[0].strip().strip("\"'"))
            last, indent = ConfigEntry(found[1], number, number, value, number), depth
            section.append(last)
    return _Config(text).read(top)


def _last_line(entry: ConfigEntry) -> int:
    return max(entry.end, _last_line(entry.children[-1])) if entry.children else entry.end


def _is_key(entry: ConfigEntry) -> bool:
    return entry.key.isidentifier() or KEY_NAME.fullmatch(entry.key) is not None


def _tree(entry: ConfigEntry) -> Expression | None:
    """An entry's value, without the keys inside it, each of which is assigned its own."""
    inner = [(child, value) for child in entry.children if not _is_key(child) and (value := _tree(child))]
    if not inner:
        return None if entry.value is None else _constant(entry.value, entry.value_line)
    if any(child.key for child, _ in inner):
        return Record(tuple(Entry(child.key, value, child.line) for child, value in inner), entry.line, entry.end)
    return Items("list", tuple(value for _, value in inner), entry.line)


def _constant(value: str | float | bool, line: int) -> Constant:
    is_whole = type(value) is float and value.is_integer() and abs(value) < 2**53
    return Constant(int(value) if is_whole else value, line)


class _Place(NamedTuple):
    """Where an entry stands."""

    owner: int = 0
    depth: int = 0
    keys: Chain | None = None  # those above it
    key: Setting | None = None  # the nearest above it


class _Config:
    def __init__(self, text: str) -> None:
        self._facts = extract_plain(text)
        self._statements: list[Statement] = []
        self._tags: list[Use] = []

    def read(self, entries: list[ConfigEntry]) -> FileFacts:
        self._facts.dialect = "script"  # which writes values as JSON does
        self._collection(entries, _Place())
        self._facts.uses += self._tags
        self._facts.code = {0: self._statements} if self._statements else {}
        return self._facts

    def _collection(self, entries: list[ConfigEntry], place: _Place) -> None:
        keys = [Member(entry.key, entry.line) for entry in entries if entry.key]
        items = [Member(item.value, item.line) for item in entries if not item.key and isinstance(item.value, str)]
        self._enumerate("keys", place, keys)
        self._enumerate("list", place, items)
        for entry in entries:
            if len(self._facts.uses) >= _MOST_USES:
                return
            if _is_key(entry):
                self._key(entry, place)
            else:
                self._value(entry, place)

    def _key(self, entry: ConfigEntry, place: _Place) -> None:
        symbols, uses, owner = self._facts.symbols, self._facts.uses, place.owner
        if place.depth < _DEEPEST_SECTION and len(symbols) <= MOST_SECTIONS:
            dotted = f"{symbols[owner].name}.{entry.key}" if owner else entry.key
            owner = len(symbols)
            symbols.append(Symbol(dotted, "section", entry.line, min(_last_line(entry), symbols[0].end)))
        first, *rest = entry.key.split(".")
        path = place.keys.then(first, *rest) if place.keys else named(first, *rest)
        key = Named("key", path.last_name, holder=path.receiver if path.steps else None, within="config")
        uses.append(Use(UseKind.DEFINE, entry.line, owner, "", key))
        setting = Setting("key", key.name, entry.line, len(uses) - 1)
        if value := _tree(entry):
            self._statements.append(Assignment(setting, value, entry.line, max(_last_line(entry), value.line), owner))
        self._value(entry, _Place(owner, place.depth + 1, path, setting))
        if TAG.fullmatch(tag := text_of(value)):
            self._tags.append(Use(UseKind.WRITE, entry.value_line, owner, "", Named("tag", tag, holder=path)))
        if rest:
            self._code(entry.key, entry.line, owner)

    def _value(self, entry: ConfigEntry, place: _Place) -> None:
        value = entry.value
        if entry.children:
            self._collection(entry.children, place)
        if isinstance(value, str):
            self._text(value, entry, place)

    def _text(self, value: str, entry: ConfigEntry, place: _Place) -> None:
        """A value may be a template, a prompt, the name of a file or of code, or a variable of the environment."""
        facts, first = self._facts, entry.value_line
        text = entry.written or value
        for kind, offset, subject in (*uses_in(text), *format_fields_in(text)):
            facts.uses.append(Use(kind, min(first + offset, entry.end), place.owner, "", subject))
        self._code(value.rpartition("= ")[2], first, place.owner)
        for found in _ENVIRONMENT.finditer(value):
            variable = Named("env", found[1])
            line = min(first + text.count("\n", 0, max(0, text.find(found[0]))), entry.end)
            facts.uses.append(Use(UseKind.READ, line, place.owner, "", variable))
            if place.key:
                source = Setting("env", found[1], line, len(facts.uses) - 1)
                self._statements.append(Assignment(place.key, source, line, line, place.owner, "fill"))
        if " " in text and text.count("\n") <= entry.end - first + 1:
            facts.enumerations += lists_in(text, first, place.owner)

    def _code(self, text: str, line: int, owner: int) -> None:
        if code := code_named_by(text):
            self._facts.uses.append(Use(UseKind.NAME, line, owner, "", code))

    def _enumerate(self, kind: EnumerationKind, place: _Place, members: list[Member]) -> None:
        if 2 <= len(members) <= _MOST_MEMBERS and all(_MEMBER.fullmatch(member.name) for member in members):
            start, end, name = members[0].line, members[-1].line, place.keys.last_name if place.keys else ""
            self._facts.enumerations.append(Enumeration(kind, place.owner, start, end, tuple(members), name))
