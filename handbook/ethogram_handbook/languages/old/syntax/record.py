"""Collects a file's facts as it is walked, for languages whose variables live in blocks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace
from tree_sitter import Node

from ethogram_handbook.languages.old.syntax.nodes import last_row
from ethogram_handbook.languages.strings import KEY_NAME
from ethogram_handbook.languages.syntax.comments import heading_of
from ethogram_handbook.model.chains import NOTHING_CHAIN, UNKNOWN_CHAIN, Chain, Root, named
from ethogram_handbook.model.facts import FLAG, Declaration, FileFacts, Parameter, Symbol, SymbolKind
from ethogram_handbook.model.flows import CONSUMED, NO_USE, Assigned, Flow, LiteralValue, Sink
from ethogram_handbook.model.ids import StateKind
from ethogram_handbook.model.scopes import PLAIN, STATE, Marks, Slot, Source
from ethogram_handbook.model.uses import Arguments, Named, Use, UseKind
from ethogram_handbook.model.words import clip

_LONGEST_QUOTE = 110
_NAME = Root.NAME


class _Home(NamedTuple):
    scope: str
    name: str


def undecided() -> Assigned:
    """The sink of a value whose variable is declared after it is read. `settle` gives it its target."""
    return Assigned("", UNKNOWN_CHAIN)


def settle(sink: Sink, place: Assigned) -> None:
    if isinstance(sink, Assigned):
        sink.scope, sink.target, sink.use = place.scope, place.target, place.use


class Record:
    def __init__(self, source: bytes, last_line: int) -> None:
        self.source, self.lines = source, source.split(b"\n")
        self.facts = FileFacts([Symbol("", "module", 1, last_line)])
        self.facts.scope("")
        self.owner = 0  # the innermost symbol
        self.module = ""  # the scope of names that are not local
        self.scope = ""  # what the names of new symbols begin with
        self.klass = ""
        self.in_function = False
        self.returns: Sink = CONSUMED  # where `return` sends a value
        self.locals: dict[str, Chain] = {}
        """Those in sight. Each chain is named by a unique token, which `placed` turns into a scope and a name."""
        self.definitions: set[Chain] = set()  # the locals that are functions, types and imports
        self._homes: dict[str, _Home] = {}
        self._declared: Counter[_Home] = Counter()

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def quote(self, node: Node | None) -> str:
        """Code on one line, short enough for a sentence."""
        if node is None:
            return ""
        text = self.source[node.start_byte : min(node.end_byte, node.start_byte + 600)].decode(errors="replace")
        if "\n" in text:
            text = " ".join(re.sub(r"(?:^|\s)//.*", "", line).strip() for line in text.split("\n"))
            text = text.replace("( ", "(").replace(", )", ")").replace(" )", ")").replace(" .", ".")
        return clip(text.replace("`", "'"), _LONGEST_QUOTE)

    def qualified(self, name: str) -> str:
        return f"{self.scope}.{name}" if self.scope else name

    # Names

    def meaning(self, name: str) -> Chain:
        """The local of this name, if one is in sight, or else the module's."""
        return self.locals.get(name) or Chain(_NAME, name)

    def is_plain(self, chain: Chain) -> bool:
        """Whether this is only a local variable, whose mention is a flow and no use."""
        return not chain.steps and chain.name in self._homes and chain not in self.definitions

    def placed(self, chain: Chain) -> Source:
        home = self._homes.get(chain.name)
        if home is None:
            return Source(self.module, chain)
        return Source(home.scope, Chain(_NAME, home.name, chain.steps))

    def place(self, chain: Chain, use: int = NO_USE) -> Assigned:
        """A variable or a field, which values can flow into, and with `carry` out of."""
        placed = self.placed(chain)
        return Assigned(placed.scope, placed.chain, use)

    def bind(self, scope: str, name: str | Slot, values: Iterable[Chain] = (), marks: Marks = PLAIN) -> None:
        self.facts.scope(scope).bind(name, [self.placed(value) for value in values if value != NOTHING_CHAIN], marks)

    def made_up(self, name: str = "<value>", values: Iterable[Chain] = (), marks: Marks = PLAIN) -> Chain:
        """A new local that the code cannot name, such as the whole of a value that a pattern takes apart."""
        own = _Home(self.scope, name)
        count = self._declared[own]
        self._declared[own] += 1
        is_first = self.in_function and not count and self.scope not in (self.module, self.klass)
        home = own if is_first else _Home(self.qualified(f"<{count}>"), name)
        token = f"{name}\0{len(self._homes)}"
        self._homes[token] = home
        self.bind(home.scope, name, values, marks)
        return Chain(_NAME, token)

    def declare(self, name: str, values: Iterable[Chain] = (), marks: Marks = PLAIN) -> Chain:
        """A new local, which hides any other of its name until the block ends."""
        local = self.locals[name] = self.made_up(name, values, marks)
        return local

    def rebind(self, local: Chain, values: Iterable[Chain]) -> None:
        home = self._homes[local.name]
        self.bind(home.scope, home.name, values)

    def define(self, name: str, value: Chain, marks: Marks = PLAIN) -> None:
        """Name a function, a type or an import, in the module or else in the block."""
        local = self.locals.get(name)
        if not self.in_function:
            self.bind(self.module, name, [value], marks)
        elif local and self._is_hoisted(local):
            self.rebind(local, [value])
        else:
            self.definitions.add(self.declare(name, [value]))

    def _is_hoisted(self, local: Chain) -> bool:
        home = self._homes[local.name]
        return local in self.definitions and not self.facts.scopes[home.scope].names[home.name].sources

    def state(self, scope: str, name: str, line: int, values: Iterable[Chain], marks: Marks = PLAIN) -> Assigned:
        """Define a module's variable or a class's field."""
        self.bind(scope, name, values, marks | STATE)
        chain = named(name) if scope == self.module else Chain(Root.CLASS, scope, (name,))
        return self.place(chain, NO_USE if marks.is_type else self.use(UseKind.DEFINE, line, chain))

    def publish(self, kind: str, name: str, detail: str = "") -> None:
        self.facts.declarations.append(Declaration(kind, name, detail))

    # Uses and flows

    def use(self, kind: UseKind, line: int, chain: Chain, arguments: Arguments | None = None) -> int:
        """Returns its index."""
        uses, placed = self.facts.uses, self.placed(chain)
        uses.append(Use(kind, line, self.owner, placed.scope, placed.chain, arguments))
        return len(uses) - 1

    def flow(self, line: int, chain: Chain, sink: Sink, use: int = NO_USE) -> None:
        placed = self.placed(chain)
        self.facts.flows.append(Flow(line, self.owner, placed.scope, placed.chain, sink, use))

    def read(self, line: int, chain: Chain, sink: Sink) -> None:
        facts, placed, use = self.facts, self.placed(chain), NO_USE
        if not self.is_plain(chain):
            use = len(facts.uses)
            facts.uses.append(Use(UseKind.READ, line, self.owner, placed.scope, placed.chain))
        facts.flows.append(Flow(line, self.owner, placed.scope, placed.chain, sink, use))

    def literal(self, line: int, value: LiteralValue, sink: Sink) -> None:
        self.facts.flows.append(Flow(line, self.owner, self.module, value, sink))

    def carry(self, line: int, source: Assigned | None, sink: Sink) -> None:
        """What a place holds goes on to a sink."""
        if source:
            self.facts.flows.append(Flow(line, self.owner, source.scope, source.target, sink, source.use))

    def named_state(self, kind: UseKind, line: int, state: Named, scope: str | None = None) -> Assigned:
        scope = self.module if scope is None else scope
        self.facts.uses.append(Use(kind, line, self.owner, scope, state))
        return Assigned(scope, state, len(self.facts.uses) - 1)

    def keyed(
        self, kind: UseKind, state: StateKind, line: int, key: Chain, holder: Chain | None = None
    ) -> Assigned | None:
        """Record a key or a variable of the environment, if it is given as a string or as a constant."""
        is_text = key.root is Root.STRING
        if is_text and (key.steps or not KEY_NAME.fullmatch(key.name)):
            return None
        if not is_text and not (key.last_name and (state == "env" or key.last_name.isupper())):
            return None
        held = self.placed(holder) if holder else None
        taken_from = held.chain if held else None
        if is_text:
            return self.named_state(kind, line, Named(state, key.name, None, taken_from), held.scope if held else None)
        constant = self.placed(key)
        return self.named_state(kind, line, Named(state, "", constant.chain, taken_from), constant.scope)

    def flag(self, line: int, flag: str, read_as: str = "") -> Assigned:
        """Define a command-line flag. Code may read it as a field of the name `read_as`."""
        if read_as:
            self.publish(FLAG, read_as, flag)
        return self.named_state(UseKind.DEFINE, line, Named("flag", flag))

    # Symbols

    @contextmanager
    def symbol(self, name: str, kind: SymbolKind, node: Node) -> Iterator[None]:
        """Enter a definition. Its span takes in the comment and the attributes above it."""
        symbols = self.facts.symbols
        start, doc = heading_of(node, name.rpartition(".")[2], self.lines)
        symbols.append(Symbol(name, kind, start, last_row(node), doc, is_test=symbols[self.owner].is_test))
        saved = self.owner, self.module, self.scope, self.klass, self.in_function, self.returns, self.locals
        self.owner, self.locals = len(symbols) - 1, dict(self.locals)
        yield
        self.owner, self.module, self.scope, self.klass, self.in_function, self.returns, self.locals = saved

    @property
    def current(self) -> Symbol:
        """The symbol that is being read."""
        return self.facts.symbols[self.owner]

    def describe(self, parameters: Iterable[Parameter] = (), decorators: Iterable[str] = ()) -> None:
        """Add to the symbol that is being read."""
        symbol = self.current
        self.facts.symbols[self.owner] = replace(
            symbol, parameters=(*symbol.parameters, *parameters), decorators=(*symbol.decorators, *decorators)
        )

    def document(self, doc: str) -> None:
        self.facts.symbols[self.owner] = replace(self.current, doc=doc)

    def mark_as_test(self) -> None:
        self.facts.symbols[self.owner] = replace(self.current, is_test=True)
