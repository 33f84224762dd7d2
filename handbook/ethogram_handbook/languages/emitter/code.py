"""Builds the trees and statements that every language has, and records the uses that they make."""

from collections.abc import Sequence
from typing import Final, Literal

from msgspec.structs import replace

from ethogram_handbook.languages.emitter import enumerations, narrowing, routes, wiring
from ethogram_handbook.languages.emitter.core import LONGEST_CHAIN, Emitter, stamp
from ethogram_handbook.languages.strings import KEY_NAME, uses_in
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.facts import FLAG, PARSED, FileFacts
from ethogram_handbook.model.ids import StateKind
from ethogram_handbook.model.trees import (
    NO_USE,
    Assignment,
    Attribute,
    Binary,
    Call,
    Choice,
    Compare,
    Constant,
    Entry,
    Evaluation,
    Exit,
    Expression,
    Fork,
    Index,
    Items,
    Leaving,
    Name,
    Setting,
    Statement,
    Unary,
    dotted,
    is_spread,
    last_name,
    parts,
    text_of,
)
from ethogram_handbook.model.uses import Arguments, Named, UseKind
from ethogram_handbook.model.words import clip

ANY_ARGUMENTS: Final = Arguments(0, unpacks=True)
_PATHS: Final = frozenset({Name, Attribute, Call})
_CALL, _WRITE = UseKind.CALL, UseKind.WRITE
_CONTAINERS: Final = (Op.LIST_OF, Op.DICT_OF)
_SHORTEST_NAMING_TEXT = 4
_LONGEST_DECORATOR = 110
_LARGEST_STORED_INTEGER = 2**63 - 1
Lines = tuple[int, int]


def finish(out: Emitter, problem: str) -> FileFacts:
    enumerations.ladders(out, out.code)
    if out.code:
        out.facts.code[0] = out.code
    wiring.finish(out)
    routes.finish(out)
    out.facts.problem = problem
    return out.facts


# Literals and operators


def named_in(out: Emitter, text: str, lines: Lines) -> None:
    """Record the files, tables and template variables that a string names."""
    for kind, offset, subject in uses_in(text) if len(text) >= _SHORTEST_NAMING_TEXT else ():
        out.use_of_state(kind, min(lines[0] + offset, lines[1]), subject)


def storable(text: str) -> str:
    """Without the halves of surrogate pairs, which an escape can spell and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def number(value: float, line: int, written: str) -> Constant:
    if type(value) is int and value > _LARGEST_STORED_INTEGER:
        return Constant(float(min(value, 2**1023)), line, written)
    return Constant(value, line, None if written == str(value) else written)


def unary(operator: str, operand: Expression, line: int) -> Expression:
    """A negative number is a constant."""
    if operator == "-" and type(operand) is Constant and type(value := operand.value) in (int, float):
        assert isinstance(value, int | float)
        return Constant(-value, line, operand.written and f"-{operand.written}")
    return Unary(operator, operand, line)


def binary(out: Emitter, operator: str, left: Expression, right: Expression) -> Expression:
    """A long sum is one node, and so no deep nesting."""
    if type(left) is Binary and left.operator == operator and operator != "**":
        is_like = type(right) is Binary and right.operator == operator and operator in ("and", "or")
        left.operands += right.operands if is_like and type(right) is Binary else (right,)
        return left
    inner, depth = left, 0
    while type(inner) is Binary:
        inner, depth = inner.operands[0], depth + 1
    left = set_aside(out, left) if depth >= LONGEST_CHAIN else left
    return joined(operator, (left, right)) if operator in ("and", "or") else Binary(operator, (left, right), left.line)


def operate(out: Emitter, operator: str, operand: Expression) -> None:
    """An operator calls a method of its operand, which matters where that may be of one of the project's classes."""
    method = out.conventions.operators.get(operator)
    if method and type(operand) in _PATHS and _may_be_ours(out, chain := out.chain(operand)):
        out.imply(operand.line, chain.then(method))


def _may_be_ours(out: Emitter, chain: Chain) -> bool:
    """As far as this file can tell, from what the local that a chain starts at has been given so far."""
    placed = out.placed(chain)
    binding = out.facts.scope(placed.scope).names.get(placed.chain.name)
    if binding is None or placed.chain.name not in out.locals:
        return chain.name not in out.conventions.built_ins
    held = (source.chain for source in binding.sources if source.chain.root in (Root.NAME, Root.SELF, Root.PROVIDED))
    return any(one.name not in out.conventions.built_ins and one.last not in _CONTAINERS for one in held)


def compare(out: Emitter, operator: str, left: Expression, right: Expression) -> Compare:
    if operator in ("in", "not in") and type(left) is Constant:
        keyed(out, UseKind.READ, left, right)
    if operator in ("in", "not in") or type(right) is not Constant:
        operate(out, operator, right if operator in ("in", "not in") else left)
    wiring.tested(out, left, right)
    wiring.tested(out, right, left)
    return Compare(operator, left, right, left.line)


def items(out: Emitter, kind: Literal["list", "set", "tuple"], held: Sequence[Expression], lines: Lines) -> Items:
    node = Items(kind, tuple(held), lines[0])
    if len(held) > 1 and 2 * len(members := enumerations.members_of(out, held)) > len(held):
        enumerations.collection(out, "list", node, members, lines)
    return node


def entry(out: Emitter, name: str, value: Expression, line: int, use: int = NO_USE) -> Entry:
    _given(out, name, value)
    wiring.tagged(out, name, value)
    return Entry(name, value, line, use)


def keyed_entry(out: Emitter, key: Expression, value: Expression) -> Entry:
    """An entry of a dictionary, which writes its key."""
    use = keyed(out, UseKind.WRITE, key, None)
    if name := text_of(key):
        return entry(out, name, value, key.line, use)
    return Entry("", value, key.line, use, key)


# State that is named by text


def is_environment(out: Emitter, holder: Expression | None) -> bool:
    names = out.conventions.environments
    return (name := last_name(holder)) in names or (name == "env" and dotted(holder) in names)


def keyed(out: Emitter, kind: UseKind, key: Expression, holder: Expression | None, state: StateKind = "key") -> int:
    """Record a key or a variable of the environment, if a string or a constant names it."""
    if type(key) is not Constant and type(key) is not Name and type(key) is not Attribute:
        return NO_USE
    state = "env" if is_environment(out, holder) else state
    is_text = KEY_NAME.fullmatch(name := text_of(key)) and len(name) < 64
    if not is_text and not (last_name(key).isupper() or (state == "env" and last_name(key))):
        return NO_USE
    held = out.placed(out.chain(holder)) if holder else None
    taken_from = held.chain if held else None
    if is_text:
        return out.use_of_state(kind, key.line, Named(state, name, None, taken_from), held.scope if held else None)
    constant = out.placed(out.chain(key))
    return out.use_of_state(kind, key.line, Named(state, "", constant.chain, taken_from), constant.scope)


def setting(out: Emitter, kind: UseKind, state: StateKind, name: str, line: int) -> Setting:
    return Setting(state, name, line, keyed(out, kind, Constant(name, line), None, state))


def flag(out: Emitter, name: str, line: int, read_as: str = "", default: Expression | None = None) -> Setting:
    """Define a command-line flag. Code may read it as a field of the name `read_as`."""
    if read_as:
        out.publish(FLAG, read_as, name)
    defined = Setting("flag", name, line, out.use_of_state(UseKind.DEFINE, line, Named("flag", name)))
    if default:
        out.code.append(Assignment(defined, default, default.line, default.line, out.owner, "default"))
    return defined


def fill(out: Emitter, target: Expression, source: Setting) -> None:
    if source.use != NO_USE:
        out.code.append(Assignment(target, source, source.line, source.line, out.owner, "fill"))


def index(out: Emitter, holder: Expression, key: Expression, line: int, kind: UseKind = UseKind.READ) -> Index:
    node = Index(holder, key, line, keyed(out, kind, key, holder))
    if out.in_function:  # elsewhere it is nearly always a generic type
        operate(out, "[]=" if kind is _WRITE else "[]", holder)
    if kind is _WRITE:
        node.write = mutated(out, holder, line)
    return node


def written(out: Emitter, target: Expression) -> Expression:
    """Record a write to a name or an attribute, or to what one points at."""
    if (
        type(target) is Unary
        and target.operator == "*"
        and type(target.operand) is Name
        and out.is_local(target.operand)
    ):
        return target  # the variable itself keeps its value
    while type(target) is Unary:
        target = target.operand
    if isinstance(target, Name | Attribute) and target.use != NO_USE:  # it was read too, and that keeps its own use
        target = replace(target, use=mutated(out, target, target.line))
    elif type(target) is Call:
        mutated(out, target, target.line)
    return out.read(target, UseKind.WRITE)


def reads_too(out: Emitter, target: Expression) -> None:
    """The target of `+=` is read as well as written."""
    use = getattr(target, "use", NO_USE)
    if use != NO_USE:
        out.facts.uses.append(replace(out.facts.uses[use], kind=UseKind.READ))
    if type(target) is Index and target.write != NO_USE:
        out.facts.uses.append(replace(out.facts.uses[target.write], kind=UseKind.READ))


def mutated(out: Emitter, holder: Expression, line: int) -> int:
    """Record a change to a value or to one of its items, if it is more than a local."""
    while type(holder) is Index or _is_unwrapping(out, holder):
        holder = parts(holder.callee if type(holder) is Call else holder)[0]
    if not isinstance(holder, Name | Attribute) or out.is_local(holder):
        return NO_USE
    return out.use(UseKind.WRITE, line, out.chain(holder))


def _is_unwrapping(out: Emitter, node: Expression) -> bool:
    if type(node) is Call:
        return type(node.callee) is Attribute and node.callee.name in out.conventions.unwrappers
    return type(node) is Unary and node.operator in ("*", "&", "&mut", "?", "await")


# Calls


def call(
    out: Emitter,
    callee: Expression,
    arguments: Sequence[Expression],
    lines: Lines,
    keywords: Sequence[Entry] = (),
    shape: Arguments | None = None,
    kind: UseKind = UseKind.CALL,
) -> Call:
    """The callee has no use yet. `shape` is for a call that may pass more than its arguments show."""
    if shape is None and kind is _CALL:
        names = tuple([keyword.name for keyword in keywords if keyword.name]) if keywords else ()
        unpacks = len(names) < len(keywords) or (Unary in map(type, arguments) and any(map(is_spread, arguments)))
        is_spread_out = names and keywords[-1].line > lines[0]
        offsets = tuple([keyword.line - lines[0] for keyword in keywords if keyword.name]) if is_spread_out else ()
        shape = Arguments(len(arguments), names, unpacks, offsets)
    chain = out.chain(callee)
    if len(chain.steps) >= LONGEST_CHAIN - 2 and type(callee) is Attribute:
        callee.value = set_aside(out, callee.value)
    node = Call(callee, tuple(arguments), *lines, out.use(kind, lines[0], chain, shape), tuple(keywords))
    stamp(callee, node.use)
    out.calls.append(node)
    conventions = out.conventions
    may_change = arguments and last_name(callee) in conventions.argument_mutator_names
    if may_change and dotted(callee) in conventions.argument_mutators:
        node.write = mutated(out, arguments[0], node.line)
    elif type(callee) is Attribute:
        if callee.name in conventions.mutators:
            node.write = mutated(out, callee.value, node.line)
        if arguments and callee.name in conventions.keyed_methods:
            node.state = keyed(out, conventions.keyed_methods[callee.name], arguments[0], callee.value)
    return node


def decorator(out: Emitter, node: Expression, lines: Lines) -> None:
    """A call of the kind `DECORATE`, or a name that has no use yet."""
    if type(node) is not Call:
        call(out, node, (), lines, kind=UseKind.DECORATE)
    evaluate(out, node, lines, "decorator")
    out.describe(decorators=[clip(out.facts.render(node), _LONGEST_DECORATOR)])


# Statements


def begin(out: Emitter) -> list[Statement]:
    """Start a block. Returns the one around it, for `end`."""
    outer, out.code = out.code, []
    out.narrowed_outside.append(out.narrowed)
    return outer


def end(out: Emitter, outer: list[Statement]) -> tuple[Statement, ...]:
    code, out.code, out.narrowed = out.code, outer, out.narrowed_outside.pop()
    enumerations.ladders(out, code)
    return tuple(code)


def assign(out: Emitter, target: Expression, value: Expression | None, lines: Lines, how: str = "=") -> Assignment:
    out.code.append(statement := Assignment(target, value, *lines, out.owner, how))
    if value is None or (how != "=" and how.endswith("=")):
        return statement
    if type(value) is Name or (type(value) is Choice and type(value.then) is Name):
        out.aliases.add(last_name(target))
    if type(value) is Name:
        return statement
    defines = type(target) is Name and target.use != NO_USE and out.facts.uses[target.use].kind is UseKind.DEFINE
    name = text_of(target.index) if type(target) is Index else last_name(target)
    _given(out, name, value)
    if type(target) is not Name or (defines and target.scope):
        wiring.tagged(out, name, value, target.scope if type(target) is Name else None)
    if type(value) is Call and last_name(value.callee) in out.conventions.flag_parsers:
        out.publish(PARSED, name or last_name(next(iter(parts(target)), None)))
    return statement


def set_aside(out: Emitter, value: Expression) -> Name:
    """Put the start of a very long chain or sum into a local, so that the tree is no deeper than others."""
    held = out.typed(out.made_up("<value>", value.line), UNKNOWN_CHAIN)
    assign(out, held, value, (value.line, value.line))
    return held


def evaluate(out: Emitter, value: Expression, lines: Lines, how: Literal["", "decorator", "defer", "go"] = "") -> None:
    """A call that ends the process is an exit."""
    if not how and ends_process(out, value):
        leave(out, "exit", value, lines)
    else:
        out.code.append(Evaluation(value, *lines, out.owner, how))


def ends_process(out: Emitter, node: Expression | None) -> bool:
    conventions = out.conventions
    may = type(node) is Call and last_name(node.callee) in conventions.exit_names
    return may and type(node) is Call and dotted(node.callee) in conventions.exits


def leave(out: Emitter, how: Leaving, value: Expression | None, lines: Lines, label: str = "") -> None:
    out.code.append(Exit(how, value, *lines, out.owner, label))


def fork(out: Emitter, node: Fork) -> None:
    out.code.append(node)
    first = node.arms[0] if node.kind == "if" else None
    if first and first.test and first.code and type(first.code[-1]) is Exit:
        narrowing.assume(out, negated(first.test))
    if node.subject and node.kind != "for":
        enumerations.cases(out, node.subject, (arm.test for arm in node.arms), (node.line, node.arms[-1].end))
        for arm in node.arms:
            wiring.tested(out, node.subject, arm.test)


def _given(out: Emitter, name: str, value: Expression) -> None:
    """What follows from a value's being given to a variable, a field, a key or a keyword of this name."""
    if type(value) is Name or type(value) is Attribute:
        return
    if out.unnamed and type(value) is not Constant:
        enumerations.name_after(out, value, name)
