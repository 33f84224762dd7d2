"""The command-line flags that yargs, commander, cac, meow and Node's `parseArgs` define."""

import re

from tree_sitter import Node

from ethogram_handbook.languages.old.script.conventions import FLAG_MAKERS, FLAG_TABLES
from ethogram_handbook.languages.old.script.expressions import Expressions
from ethogram_handbook.languages.old.syntax.nodes import field, parts_of, row
from ethogram_handbook.model.facts import FLAG
from ethogram_handbook.model.flows import Assigned

_LONG_FLAG = re.compile(r"--(?P<name>\w[\w-]*)")
_BARE_FLAG = re.compile(r"(?P<name>\w[\w-]+)")
_DESCRIBING_KEYS = frozenset({"type", "alias", "describe", "description", "desc", "default", "choices", "short"})


class Flags(Expressions):
    def flags_in(self, function: str, arguments: list[Node]) -> None:
        """Define the flags that a call of a function of this name makes."""
        if not arguments or (function not in FLAG_MAKERS and function not in FLAG_TABLES):
            return
        first, *rest = arguments
        if function in FLAG_MAKERS and first.type == "string":
            text = self.content(first)
            if found := _LONG_FLAG.search(text):  # then a description, perhaps a parser, and the default
                self._default(rest[-1] if len(rest) > 1 else None, self._define(first, found["name"]))
            elif rest and function == "option" and _BARE_FLAG.fullmatch(text):
                self._default(self._entries(rest[0]).get("default"), self._define(first, text))
        elif function in FLAG_TABLES:
            entries = self._entries(arguments[-1])
            self.flag_table(entries.get("options") or entries.get("flags") or arguments[-1])

    def flag_table(self, table: Node) -> None:
        for name, value in self._entries(table).items():
            described = self._entries(value)
            if not _DESCRIBING_KEYS.isdisjoint(described) and _BARE_FLAG.fullmatch(name):
                self._default(described.get("default"), self._define(value, name))

    def _entries(self, node: Node) -> dict[str, Node]:
        pairs = parts_of(node) if node.type == "object" else []
        values = {self.text(field(pair, "key")).strip("'\""): field(pair, "value") for pair in pairs}
        return {key: value for key, value in values.items() if value}

    def _define(self, node: Node, name: str) -> Assigned:
        """Code reads `--dry-run` as `dryRun` or as `"dry-run"`, and commander gives `--no-colour` as `colour`."""
        flag = f"--{name}"
        for spelling in dict.fromkeys([name, name.removeprefix("no-")]):
            first, *others = spelling.split("-")
            self.publish(FLAG, first + "".join(word[:1].upper() + word[1:] for word in others), flag)
        return self.flag(row(node), flag, name)

    def _default(self, value: Node | None, flag: Assigned) -> None:
        """Only a literal is followed, which records no use. The call's arguments have recorded those."""
        is_literal = value is not None and (value.type in ("string", "true", "false") or self.amount(value))
        if is_literal:
            self.visit(value, flag)
