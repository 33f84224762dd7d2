"""Collects a file's symbols, names and uses, and knows where in the file the walk stands."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple, TypeVar

from msgspec.structs import replace

from ethogram_handbook.languages.conventions import Conventions
from ethogram_handbook.model.chains import NOTHING_CHAIN, OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op, Root, Step
from ethogram_handbook.model.facts import Declaration, FileFacts, Parameter, Symbol
from ethogram_handbook.model.rendering import Dialect
from ethogram_handbook.model.scopes import PLAIN, STATE, Marks, Slot, Source
from ethogram_handbook.model.trees import (
    NO_USE,
    Attribute,
    Binary,
    Call,
    Choice,
    Compare,
    Comprehension,
    Constant,
    Expression,
    Index,
    Items,
    Name,
    Record,
    Statement,
    Template,
    Unary,
    last_name,
)
from ethogram_handbook.model.uses import Arguments, Named, Use, UseKind

Tree = TypeVar("Tree", bound=Expression)

_NAME, _READ, _CALLED, _NOTHING = Root.NAME, UseKind.READ, Op.CALLED, Root.NOTHING
_IN_SCOPE: Final = "\0"
"""Between a local's name and its scope in a chain, until `placed` takes them apart."""
_SAME_VALUE: Final = frozenset({"await", "&", "&mut", "*", "?"})
_STEPS: Final = {"...": Op.EACH, "each": Op.EACH, "entered": Op.ENTERED, "<-": Op.ITEM}
_BUILT_IN: Final = (Constant, Template, Compare, Items, Comprehension)
_SINGLE: Final = frozenset({Name, Call, Attribute, Constant})
DEEPEST = 150
"""Levels of nesting. Whatever reads a tree may recurse, so a file that is deeper is refused."""
LONGEST_CHAIN = 60
_LONGEST_NAMING_TEXT = 63
_MOST_ALTERNATIVES = 6


class _Typed(NamedTuple):
    node: Expression  # held, so that no other node takes its id
    values: list[Chain]


class Emitter:
    def __init__(self, conventions: Conventions, dialect: Dialect, last_line: int, doc: str = "") -> None:
        self.conventions = conventions
        self.facts = FileFacts([Symbol("", "module", 1, last_line, doc)], dialect=dialect)
        self.facts.scope("")
        self.owner = 0  # the innermost symbol
        self.module = ""  # where a name that is no local is looked up
        self.scope = ""  # what the names of new symbols begin with
        self.klass = ""
        self.in_function = False
        self.depth = 0
        self.locals: dict[str, str] = {}  # those in sight, each with its scope
        self.definitions: set[tuple[str, str]] = set()  # the scopes and names of local functions, types and imports
        self.code: list[Statement] = []  # the block that is being read
        self.calls: list[Call] = []
        self.aliases: set[str] = set()  # the variables that are another name for something
        self.unnamed: dict[int, tuple[Expression, int]] = {}  # by a collection's id, its place among the enumerations
        self.callbacks: set[str] = set()  # the parameters that are declared as functions, or are called
        self.tags: dict[tuple[int, str], Use] = {}
        self.narrowed: dict[Chain, Chain] = {}  # the values whose class has been tested, each with the class
        self.narrowed_outside: list[dict[Chain, Chain]] = []  # the same for each block around this one
        self._typed: dict[int, _Typed] = {}
        self._declared: Counter[tuple[str, str]] = Counter()

    # Symbols

    def qualified(self, name: str) -> str:
        return f"{self.scope}.{name}" if self.scope else name

    @property
    def current(self) -> Symbol:
        return self.facts.symbols[self.owner]

    @contextmanager
    def inside(self, symbol: Symbol) -> Iterator[None]:
        """Enter a definition. A variable's statements stay in the block around it."""
        saved = self.owner, self.module, self.scope, self.klass, self.in_function, self.locals, self.code
        index, has_code = len(self.facts.symbols), symbol.kind != "variable"
        self.facts.symbols.append(symbol)
        self.owner, self.locals, self.code = index, dict(self.locals), [] if has_code else self.code
        narrowed, self.narrowed = self.narrowed, {}
        yield
        self.narrowed = narrowed
        if has_code and self.code:
            self.facts.code[index] = self.code
        self.owner, self.module, self.scope, self.klass, self.in_function, self.locals, self.code = saved

    def describe(self, parameters: Iterable[Parameter] = (), decorators: Iterable[str] = ()) -> None:
        """Add to the symbol that is being read."""
        symbol = self.current
        self.facts.symbols[self.owner] = replace(
            symbol, parameters=(*symbol.parameters, *parameters), decorators=(*symbol.decorators, *decorators)
        )

    def publish(self, kind: str, name: str, detail: str = "") -> None:
        self.facts.declarations.append(Declaration(kind, name, detail))

    # Names

    def name(self, text: str, line: int) -> Name:
        """The local of this name, if one is in sight, or else the module's. It has no use yet."""
        return Name(text, line, self.locals.get(text, self.module))

    def is_local(self, node: Expression) -> bool:
        """Whether this is only a local variable, whose mention is no use."""
        return type(node) is Name and node.name in self.locals and (node.scope, node.name) not in self.definitions

    def is_parameter(self, node: Expression) -> bool:
        """Ask only once the whole file is read."""
        index = self.facts.named.get(node.scope) if type(node) is Name and node.scope else None
        return index is not None and any(one.name == last_name(node) for one in self.facts.symbols[index].parameters)

    def bind(self, scope: str, name: str | Slot, values: Iterable[Chain] = (), marks: Marks = PLAIN) -> None:
        sources = [
            self.placed(value) if _IN_SCOPE in value.name else Source(self.module, value)
            for value in values
            if value.root is not _NOTHING
        ]
        self.facts.scope(scope).bind(name, sources, marks)

    def declare(self, name: str, line: int = 0, values: Iterable[Chain] = (), marks: Marks = PLAIN) -> Name:
        """A new local, which hides any other of its name until the block ends."""
        local = self.made_up(name, line, values, marks)
        self.locals[name] = local.scope
        return local

    def made_up(self, name: str, line: int = 0, values: Iterable[Chain] = (), marks: Marks = PLAIN) -> Name:
        """A new local that the code cannot name, such as the whole of a value that a pattern takes apart."""
        count = self._declared[self.scope, name]
        self._declared[self.scope, name] += 1
        is_first = self.in_function and not count and self.scope not in (self.module, self.klass)
        home = self.scope if is_first else self.qualified(f"<{count}>")
        self.bind(home, name, values, marks)
        return Name(name, line, home)

    def hoist(self, name: str) -> None:
        """Declare a function or a type that is written further down the block."""
        self.definitions.add((self.declare(name).scope, name))

    def define(self, name: str, value: Chain, marks: Marks = PLAIN) -> None:
        """Name a function, a type or an import, in the module or else in the block."""
        if not self.in_function:
            self.bind(self.module, name, [value], marks)
            return
        home = self.locals.get(name, "")
        if (home, name) not in self.definitions or self.facts.scopes[home].names[name].sources:
            self.hoist(name)
        self.bind(self.locals[name], name, [value])

    def state(self, scope: str, name: str, line: int, values: Iterable[Chain], marks: Marks = PLAIN) -> Name:
        """Define a module's variable or a class's field."""
        self.bind(scope, name, values, marks | STATE)
        chain = Chain(_NAME, name) if scope == self.module else Chain(Root.CLASS, scope, (name,))
        return Name(name, line, scope, NO_USE if marks.is_type else self.use(UseKind.DEFINE, line, chain))

    # What an expression may be

    def typed(self, node: Tree, *values: Chain) -> Tree:
        """Say what an expression is, where the language knows more than its shape shows."""
        self._typed[id(node)] = _Typed(node, [*values])
        return node

    def chain(self, node: Expression | None) -> Chain:
        """The one path that an expression takes."""
        typed = self._typed
        steps: tuple[Step, ...] = ()
        while id(node) not in typed:
            if type(node) is Name:
                name = node.name if node.scope == self.module else f"{node.name}{_IN_SCOPE}{node.scope}"
                return Chain(_NAME, name, steps)
            if type(node) is Attribute and node.name and len(steps) < LONGEST_CHAIN:
                steps = (node.name, *steps)
                node = node.value
            elif type(node) is Call:
                node, steps = node.callee, (_CALLED, *steps)
            else:
                start = _chain_of_constant(node.value) if type(node) is Constant else self._start(node)
                break
        else:
            start = only(typed[id(node)].values)
        return Chain(start.root, start.name, start.steps + steps) if steps else start

    def _start(self, node: Expression | None) -> Chain:
        match node:
            case Index(holder, Binary(":" | ".." | "..=")) | Binary(":=", (_, holder)):
                return self.chain(holder)
            case Index():
                return self.chain(node.value).then(Op.ITEM)
            case Unary(operator) if operator in _SAME_VALUE or operator in _STEPS:
                return self.chain(node.operand).then(*([_STEPS[operator]] if operator in _STEPS else []))
            case Unary("not") | Binary(_, (Constant() | Template() | Items(), *_)):
                return OPAQUE_CHAIN
            case Items() | Record() if self.facts.dialect != "python":
                return UNKNOWN_CHAIN
        return OPAQUE_CHAIN if isinstance(node, (*_BUILT_IN, Record)) else UNKNOWN_CHAIN

    def values(self, node: Expression | None) -> list[Chain]:
        """Every path that a value may take."""
        if node is None:
            return []
        if known := self._typed.get(id(node)):
            return known.values
        if type(node) in _SINGLE:
            return [self.chain(node)]
        match node:
            case Choice():
                return self.values(node.then) + self.values(node.otherwise)
            case Binary("or" | "and" | "??"):
                return [value for operand in node.operands for value in self.values(operand)]
            case Items(_, (_, *_)):
                return self.holding(node.items, Op.LIST_OF)
            case Items("list") if self.facts.dialect == "script":
                return [UNKNOWN_CHAIN.then(Op.LIST_OF)]
            case Record((_, *_)) if self.facts.dialect == "python":
                return self.holding([entry.value for entry in node.entries], Op.DICT_OF)
            case Comprehension("dict"):
                return self.values(node.element)
            case Comprehension():
                return self.holding([node.element], Op.LIST_OF)
        return [self.chain(node)]

    def holding(self, items: Iterable[Expression], container: Op) -> list[Chain]:
        found = dict.fromkeys(OPAQUE_CHAIN if type(item) is Constant else self.chain(item) for item in items)
        return [item.then(container) for item in (found if len(found) <= _MOST_ALTERNATIVES else [UNKNOWN_CHAIN])]

    def placed(self, chain: Chain) -> Source:
        if chain.root is not _NAME or _IN_SCOPE not in chain.name:
            return Source(self.module, chain)
        name, _, scope = chain.name.partition(_IN_SCOPE)
        return Source(scope, Chain(_NAME, name, chain.steps))

    # Uses. Each function returns the index of the one that it adds

    def use(self, kind: UseKind, line: int, chain: Chain, arguments: Arguments | None = None) -> int:
        uses, scope = self.facts.uses, self.module
        if _IN_SCOPE in chain.name:
            placed = self.placed(chain)
            scope, chain = placed.scope, placed.chain
        uses.append(Use(kind, line, self.owner, scope, chain, arguments))
        return len(uses) - 1

    def use_of_state(self, kind: UseKind, line: int, state: Named, scope: str | None = None) -> int:
        self.facts.uses.append(Use(kind, line, self.owner, self.module if scope is None else scope, state))
        return len(self.facts.uses) - 1

    def imply(self, line: int, callee: Chain) -> None:
        """Record a call that the language or a framework makes."""
        if callee.root not in (Root.UNKNOWN, Root.OPAQUE, Root.STRING, Root.NOTHING):
            placed = self.placed(callee)
            self.facts.uses.append(Use(UseKind.CALL, line, self.owner, placed.scope, placed.chain, is_implied=True))

    def read(self, node: Tree, kind: UseKind = _READ) -> Tree:
        """Record the use of a name or a chain of attributes, unless it has one or needs none."""
        path: Expression = node
        if (type(path) is Attribute or (type(path) is Name and not self.is_local(path))) and path.use == NO_USE:
            stamp(node, self.use(kind, node.line, self.chain(node)))
        return node


def stamp(node: Expression, use: int) -> None:
    """Give a use to each name of a chain that has none."""
    is_on_the_way = False
    while (type(node) is Attribute or type(node) is Name) and node.use == NO_USE:
        node.use, node.is_on_the_way = use, is_on_the_way
        if type(node) is not Attribute:
            return
        node, is_on_the_way = node.value, True


def only(values: list[Chain]) -> Chain:
    """The value, if there is no other."""
    return values[0] if len(values) == 1 else UNKNOWN_CHAIN


def holding(types: Iterable[Chain], container: Op) -> list[Chain]:
    """A list or a dictionary of each of these."""
    return [chain.then(container) for chain in types if chain != NOTHING_CHAIN] or [OPAQUE_CHAIN]


def class_of(value: Chain) -> Chain:
    """The class that a declared type names."""
    return value.receiver if value.last is Op.INSTANCE else UNKNOWN_CHAIN


def is_naming_text(value: object) -> bool:
    """Whether a string could be the name of something."""
    return type(value) is str and 0 < len(value) <= _LONGEST_NAMING_TEXT and value.isprintable() and " " not in value


def _chain_of_constant(value: object) -> Chain:
    if value is None:
        return NOTHING_CHAIN
    return Chain(Root.STRING, str(value)) if is_naming_text(value) else OPAQUE_CHAIN
