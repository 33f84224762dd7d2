"""What a symbol does, as acts that can be compared between two versions of it.

An act is a row of tokens in prefix order, so layout plays no part. `$x` is a local, `@x` any other name, `=x` a keyword
or a key, `#1` a number and `'x` a string.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ethogram_handbook.index.files import File
from ethogram_handbook.languages.tokens.statements import managed_blocks
from ethogram_handbook.model import trees
from ethogram_handbook.model.conditions import normalised
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.operations import Guard, Operation
from ethogram_handbook.model.trees import Expression, walk

Tokens = tuple[str, ...]
ActKind = Literal["guard", "exit", "default", "store", "local", "call"]
NAME_MARKS = "$@="
_MIRRORED = {">": "<", ">=": "<="}
_DEFAULTS = ("parameter", "declare", "default", "fill")


class Cover(NamedTuple):
    """A block that is no condition, and still bears on what runs in it: `with`, `try`, `finally` or a callback."""

    tokens: Tokens
    text: str
    line: int


@dataclass(eq=False)
class Act:
    kind: ActKind
    version: "Version"
    line: int
    head: Tokens
    """What it gives a value to, or how it leaves."""
    value: Tokens
    source: Operation | Guard

    @property
    def tokens(self) -> Tokens:
        return self.head + self.value

    @property
    def position(self) -> tuple[int, int]:
        """Of two acts in one block, the one that runs first has the lower."""
        if isinstance(self.source, Guard):
            return self.line, self.version.branches[self.source][0]
        return self.line, self.source.index

    @property
    def lines(self) -> range:
        """Those that it is written on. The statements of a closure in it are acts of their own."""
        if isinstance(self.source, Guard) or "Closure" in self.value:
            return range(self.line, self.line + 1)
        return range(self.line, self.source.end + 1)

    @property
    def is_decorator(self) -> bool:
        return isinstance(self.source, Operation) and self.source.how == "decorator"

    @property
    def text(self) -> str:
        render, source = self.version.file.facts.render, self.source
        if isinstance(source, Guard):
            return self.version.branch_text(source)
        if self.kind == "exit":
            return f"{'return' if source.how == 'fail' else source.how} {render(source.value)}".strip()
        if source.target is None:
            how = self.version.how(source)
            return {"decorator": "@", "": ""}.get(how, f"{how} ") + render(source.value)
        if source.value is None:
            return f"{'delete ' * (source.how == 'delete')}{render(source.target)}"
        written = self.version.file.source(source.start, source.end)
        names = (one.name for one in walk(source.value) if isinstance(one, trees.Name))
        if source.kind == "load" and any(name not in written for name in names):
            return written.strip()  # it is taken from a parameter that is a pattern, and has no name
        return f"{render(source.target)} = {render(source.value)}"


@dataclass(eq=False)
class Version:
    """One symbol, on one side of a change."""

    file: File
    index: int
    predicates: dict[str, "Version"] = field(default_factory=dict)
    """The functions that only its side has, and that only return a value. In a condition they stand for that."""

    @property
    def symbol(self) -> Symbol:
        return self.file.facts.symbols[self.index]

    @cached_property
    def operations(self) -> list[Operation]:
        return self.file.facts.operations(self.index)

    @cached_property
    def acts(self) -> list[Act]:
        """A call inside another act is part of that one."""
        roots = (
            node
            for one in self.operations
            for node in (trees.parts(one.value) if one.kind == "call" and one.value else (one.value, one.target))
        )
        inner = {id(node) for root in roots for node in walk(root)}
        found = [self._act(one) for one in self.operations if one.kind != "call" or id(one.value) not in inner]
        for guard in self.branches:
            if guard.test is not None and guard.kind != "else":
                head = ("if",) if guard.kind == "case" else (guard.kind,)
                found.append(Act("guard", self, guard.line, head, self.condition(guard.condition), guard))
        return sorted(filter(None, found), key=lambda act: act.line)

    @cached_property
    def branches(self) -> dict[Guard, tuple[int, int]]:
        """Each with its turn, and with what tells the guards around it from others."""
        found = self.file.facts.body(self.index).branches if self.index in self.file.facts.code else []
        return {branch.last: (turn, id(branch.before)) for turn, branch in enumerate(found)}

    def fork_of(self, guard: Guard) -> int:
        """The same for the cases of one `match` and the handlers of one `try`, which are tried in turn."""
        return self._forks.get(guard, id(guard))

    @cached_property
    def _forks(self) -> dict[Guard, int]:
        found: dict[Guard, int] = {}
        latest: dict[int, Guard] = {}
        for guard, (_, around) in self.branches.items():
            before, latest[around] = latest.get(around), guard
            if guard.kind in ("case", "handler"):
                found[guard] = found[before] if before and before.kind == guard.kind else id(guard)
        return found

    @cached_property
    def parameters(self) -> list[str]:
        """Those of its closures too."""
        return [trees.last_name(one.target) for one in self.operations if one.how == "parameter"]

    def covers(self, act: Act) -> list[Cover]:
        found = [cover for cover, body in self._managed if act.line in body]
        for guard in act.source.guards if isinstance(act.source, Operation) else ():
            if guard.kind == "finally":
                found.append(Cover(("finally",), "finally", guard.line))
            elif guard.kind == "try":
                errors = (token for error in guard.caught for token in self.tokens(error))
                found.append(Cover(("try", *sorted(errors)), "try", guard.line))
        closure = act.source.closure if isinstance(act.source, Operation) else None
        return found + ([self._callbacks[id(closure)]] if id(closure) in self._callbacks else [])

    @cached_property
    def _managed(self) -> list[tuple[Cover, range]]:
        found = []
        for head, body in managed_blocks(self.file, self.symbol.start, self.symbol.end):
            values = [one.value for one in self.operations if one.start in head and one.value]
            tokens = ("with", *(token for value in values for token in self.tokens(value) if token[0] in "$@"))
            text = " ".join(self.file.source(head.start, head.stop - 1).split()).removesuffix(":")
            found.append(
                (
                    Cover(
                        tuple(dict.fromkeys(tokens)),
                        text.replace("{", "{…}") if text.endswith("{") else text,
                        head.start,
                    ),
                    body,
                )
            )
        return found

    @cached_property
    def _callbacks(self) -> dict[int, Cover]:
        """A closure is known by the call that takes it, and the route or event which that names."""
        found = {}
        for call in (one.value for one in self.operations if one.kind == "call"):
            for closure in call.arguments if isinstance(call, trees.Call) else ():
                if isinstance(call, trees.Call) and isinstance(closure, trees.Closure):
                    name, label = trees.last_name(call.callee), trees.text_of(call.arguments[0])
                    text = f'in {name}("{label}", …)' if label else f"in {name}(…)"
                    found[id(closure)] = Cover(("in", f"@{name}", f"'{label}"), text, call.line)
        return found

    @cached_property
    def names(self) -> set[str]:
        return {token for act in self.acts for token in act.tokens if token[0] in NAME_MARKS}

    def _act(self, operation: Operation) -> Act | None:
        target, value, line = operation.target, self.tokens(operation.value), operation.start
        if operation.kind == "test":
            return None
        if operation.kind == "return":
            return Act("exit", self, line, ("return" if operation.how == "fail" else operation.how,), value, operation)
        if target is None:
            is_idle = operation.how != "decorator" and not any(
                isinstance(node, trees.Call | trees.Unary | trees.Binary) for node in walk(operation.value)
            )
            return None if is_idle else Act("call", self, line, (f"do {self.how(operation)}",), value, operation)
        if operation.how == "fill" and isinstance(operation.value, trees.Setting):
            return None  # the tag or the decorator that names the setting says it
        if operation.how in _DEFAULTS or (operation.kind == "store" and self._is_field):
            return Act("default", self, line, self.tokens(target), value, operation) if value else None
        if value[:2] == ("unary", "each"):
            return None  # the loop's guard says it
        return Act("store" if operation.kind == "store" else "local", self, line, self.tokens(target), value, operation)

    def how(self, call: Operation) -> str:
        """The operation of a call whose result is dropped does not say whether it is awaited."""
        return "await" if id(call.value) in self._awaited else call.how

    @cached_property
    def _awaited(self) -> set[int]:
        statements = list(self.file.facts.code.get(self.index, ()))
        for fork in (one for one in statements if isinstance(one, trees.Fork)):
            statements += (inner for arm in fork.arms for inner in arm.code)
        nodes = (node for one in statements if isinstance(one, trees.Evaluation) for node in walk(one.value))
        return {id(node.operand) for node in nodes if isinstance(node, trees.Unary) and node.operator == "await"}

    @property
    def _is_field(self) -> bool:
        holder = self.file.symbol(self.symbol.parent) if self.symbol.parent else None
        return self.symbol.kind == "variable" and holder is not None and holder.kind == "class"

    def outcome(self, guard: Guard) -> Act | None:
        """The exit that a branch leads to, or else the first thing that it does."""
        inside = self._by_guard.get(guard, [])
        return next((act for act in inside if act.kind == "exit"), inside[0] if inside else None)

    def otherwise(self, guard: Guard) -> Act | None:
        """What the `else` of a branch leads to."""
        others = (one for one in self.branches if one.kind == "else" and one.test is guard.test)
        return next(filter(None, map(self.outcome, others)), None)

    @cached_property
    def _by_guard(self) -> dict[Guard, list[Act]]:
        found: dict[Guard, list[Act]] = {}
        for act in self.acts:
            if isinstance(act.source, Operation) and act.source.under:
                found.setdefault(act.source.under.last, []).append(act)
        return found

    def branch_text(self, guard: Guard) -> str:
        outcome = self.outcome(guard)
        is_over_items = isinstance(guard.test, trees.Compare) and guard.test.operator == "each"
        word = "for" if is_over_items else "while" if guard.kind == "loop" else "if"
        condition = f"{word} {self.file.facts.render(guard.condition).removeprefix('for ')}"
        if not outcome and (other := self.otherwise(guard)):
            return f"{condition}: … else: {other.text}"
        return f"{condition}: {outcome.text}" if outcome else condition

    def condition(self, node: Expression | None) -> Tokens:
        return self.tokens(node and self.spelled_out(node))

    def adopt(self, predicates: dict[str, "Version"]) -> None:
        self.predicates = predicates
        for act in self.acts if predicates else ():
            if isinstance(act.source, Guard):
                act.value = self.condition(act.source.condition)

    def spelled_out(self, condition: Expression) -> Expression:
        return normalised(trees.rewritten(condition, self._result) if self.predicates else condition)

    def predicates_in(self, act: Act) -> set["Version"]:
        nodes = walk(act.source.test) if isinstance(act.source, Guard) and self.predicates else ()
        return {predicate for node in nodes if (predicate := self._predicate(node))}

    def _predicate(self, node: Expression) -> "Version | None":
        if not isinstance(node, trees.Call) or node.keywords:
            return None
        found = self.predicates.get(trees.dotted(node.callee).removeprefix("self.").removeprefix("this."))
        return found if found and len(found.symbol.parameters) == len(node.arguments) else None

    def _result(self, node: Expression) -> Expression:
        predicate = self._predicate(node)
        if not (predicate and isinstance(node, trees.Call) and (value := predicate.operations[-1].value)):
            return node
        given = dict(zip((one.name for one in predicate.symbol.parameters), node.arguments, strict=True))
        return trees.rewritten(value, lambda one: given.get(one.name, one) if isinstance(one, trees.Name) else one)

    def tokens(self, node: Expression | None) -> Tokens:
        found: list[str] = []
        pending: list[Expression | str] = [node] if node else []
        while pending:
            current = pending.pop()
            if isinstance(current, str):
                found.append(current)
            else:
                pending += reversed(list(self._pieces(current)))
        return tuple(found)

    def _pieces(self, node: Expression) -> Iterator[Expression | str]:
        match node:
            case trees.Name():
                home = self.file.facts.home_of(node.scope, node.name)
                is_local = home and not self.file.facts.scopes[home].is_class and node.name not in ("self", "this")
                yield ("$" if is_local else "@") + node.name
            case trees.Constant(value=bool() | None):
                yield repr(node.value)
            case trees.Constant(value=str()):
                yield f"'{node.value}"
            case trees.Constant():
                yield f"#{node.value}".removesuffix(".0")
            case trees.Attribute():
                yield from (".", f"@{node.name}", node.value)
            case trees.Template():
                yield from (
                    "text",
                    *(f"'{one}" if isinstance(one, str) else one for one in node.parts),
                    *(f"~{one}" for one in node.formats if one),
                )
            case trees.Compare() if node.operator in _MIRRORED:
                yield from (f"is {_MIRRORED[node.operator]}", node.right, node.left)
            case trees.Compare():
                yield from (f"is {node.operator}", node.left, node.right)
            case trees.Unary():
                yield from ("unary", node.operator, node.operand)
            case trees.Binary():
                yield from (f"of {node.operator}", *node.operands, ")")
            case trees.Call():
                keywords = sorted(node.keywords, key=lambda entry: entry.name)
                yield from ("call", node.callee, *node.arguments, *_entries(keywords), ")")
            case trees.Record():
                yield from ("record", *filter(None, [node.of_type]), *_entries(node.entries), ")")
            case trees.Setting():
                yield f"{node.kind} {node.name}"
            case trees.Unlowered() if not node.operands:
                yield "~" + "".join(node.text.replace(",", " ").split())
            case _:
                yield from (getattr(node, "kind", type(node).__name__), *trees.parts(node), ")")


def _entries(entries: list[trees.Entry] | tuple[trees.Entry, ...]) -> Iterator[Expression | str]:
    for entry in entries:
        yield from (entry.key or f"={entry.name}", entry.value)


def holds(tokens: Tokens, part: Tokens) -> bool:
    return any(tokens[at : at + len(part)] == part for at, token in enumerate(tokens) if token == part[0])


def shape_of(tokens: Tokens, marks: str = NAME_MARKS) -> Tokens:
    """The same without the spelling of its names."""
    return tuple(token[0] if token[0] in marks else token for token in tokens)
