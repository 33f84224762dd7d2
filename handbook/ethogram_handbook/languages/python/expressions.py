"""Lowers Python's expressions, and the targets that they are assigned to."""

import ast
from typing import Any, Final, Literal

from ethogram_handbook.languages.emitter import code, enumerations, narrowing
from ethogram_handbook.languages.emitter.core import stamp
from ethogram_handbook.languages.python.state import Handlers, Python, lines_of
from ethogram_handbook.languages.strings import code_named_by, format_fields_in, uses_in
from ethogram_handbook.languages.text.lists import lists_in
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op, Root
from ethogram_handbook.model.conditions import joined, negated
from ethogram_handbook.model.scopes import PLAIN, STATE, Marks, Slot
from ethogram_handbook.model.trees import (
    OMITTED,
    Attribute,
    Binary,
    Choice,
    Constant,
    Entry,
    Expression,
    Index,
    Items,
    Name,
    Record,
    Template,
    Unary,
    last_name,
)
from ethogram_handbook.model.uses import Named, Use, UseKind

OPERATORS: Final[dict[type, str]] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.BitAnd: "&",
    ast.MatMult: "@",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
    ast.Not: "not",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Await: "await",
    ast.Starred: "...",
    ast.YieldFrom: "yield from",
}
_COLLECTIONS: Final[dict[type, Literal["list", "set", "tuple"]]] = {
    ast.List: "list",
    ast.Set: "set",
    ast.Tuple: "tuple",
}
_NONE: Final = Constant(None)
_SHORTEST_NAMING_TEXT = 4
_NAME, _READ, _WRITE = Root.NAME, UseKind.READ, UseKind.WRITE


# Names


def path(out: Python, node: ast.expr) -> Expression:
    """A callee, a receiver or a target, whose own use is the caller's to record."""
    if type(node) is ast.Attribute:
        start = node.value
        if type(start) is ast.Name and not out.flag_parameters:  # by far the commonest, and so without another call
            holder: Expression = Name(start.id, start.lineno, out.locals.get(start.id, out.module))
        else:
            holder = path(out, start)
        holder = narrowing.receiver(out, holder) if out.narrowed else holder
        return Attribute(holder, node.attr, node.end_lineno or node.lineno)
    if type(node) is not ast.Name:
        return out.value(node)
    if node.id in out.flag_parameters:
        out.use_of_state(_READ, node.lineno, Named("flag", out.flag_parameters[node.id]))
    return Name(node.id, node.lineno, out.locals.get(node.id, out.module))


def _name(out: Python, node: ast.Name) -> Expression:
    name, line = node.id, node.lineno
    if name in out.locals:
        return path(out, node) if out.flag_parameters else Name(name, line, out.locals[name])
    uses = out.facts.uses
    uses.append(Use(_READ, line, out.owner, out.module, Chain(_NAME, name)))
    return Name(name, line, out.module, len(uses) - 1)


def _attribute(out: Python, node: ast.Attribute) -> Expression:
    tree = path(out, node)
    stamp(tree, out.use(_READ, tree.line, out.chain(tree)))
    return tree


def _subscript(out: Python, node: ast.Subscript) -> Expression:
    holder = out.value(node.value)
    if last_name(holder) in ("Literal", "Union") and type(node.slice) is ast.Tuple:
        options = tuple(map(out.value, node.slice.elts))
        tree = Index(holder, Items("tuple", options, node.lineno), node.lineno)
        enumerations.collection(out, "union", tree, enumerations.members_of(out, options), lines_of(node))
        return tree
    return code.index(out, holder, out.value(node.slice), node.lineno)


def _slice(out: Python, node: ast.Slice) -> Expression:
    bounds = (node.lower, node.upper, node.step) if node.step else (node.lower, node.upper)
    return Binary(":", tuple(out.value(one) if one else OMITTED for one in bounds), node.lineno)


def target(out: Python, node: ast.expr, values: list[Chain], marks: Marks = PLAIN) -> Expression:
    """Record a write of these values."""
    if type(node) is ast.Name:
        return variable(out, node.id, node.lineno, values, marks)
    if type(node) is ast.Attribute:
        if type(node.value) is ast.Name and node.value.id == out.receiver:
            out.bind(out.klass, node.attr, values, marks | STATE)
        place = path(out, node)
        if out.narrowed:
            narrowing.forget(out, place)
        return out.read(place, _WRITE)
    if type(node) is ast.Subscript:
        holder = path(out, node.value)
        tree = code.index(out, holder, out.value(node.slice), node.lineno, _WRITE)
        stamp(holder, tree.write)
        return tree
    if type(node) is ast.Starred:
        return Unary("...", target(out, node.value, [UNKNOWN_CHAIN], marks), node.lineno)
    assert isinstance(node, ast.Tuple | ast.List)
    steps = (Op.FIRST, Op.SECOND) if len(node.elts) == 2 else [Op.EACH] * len(node.elts)
    pairs = zip(node.elts, steps, strict=True)
    return Items(
        "tuple", tuple(target(out, one, [v.then(step) for v in values], marks) for one, step in pairs), node.lineno
    )


def variable(out: Python, name: str, line: int, values: list[Chain], marks: Marks = PLAIN) -> Name:
    if out.is_declaring:
        return out.declare(name, line, values)
    home = out.outer.get(name, out.scope)
    if name in out.outer and not home:
        marks |= STATE
    elif out.in_function and name not in out.outer:
        out.locals[name] = out.scope
    tree = out.name(name, line)
    out.bind(home, name, [out.narrowed.get(one, one) for one in values] if out.narrowed else values, marks)
    if out.narrowed:
        narrowing.forget(out, tree)
    if out.in_function and marks is PLAIN and out.facts.scopes[home].names[name].marks.is_declared:
        narrowing.reassign(out, tree, values)
    if marks.is_state:
        tree.use = out.use(_WRITE if out.in_function else UseKind.DEFINE, line, Chain(_NAME, name))
    return tree


def _named_expression(out: Python, node: ast.NamedExpr) -> Expression:
    value = out.value(node.value)
    return Binary(":=", (target(out, node.target, out.values(value)), value), node.lineno)


# Operators


def _binary(out: Python, node: ast.BinOp) -> Expression:
    """A long sum is nested to the left, so that side is followed by a loop."""
    rungs = [node]
    while type(left := rungs[-1].left) is ast.BinOp:
        rungs.append(left)
    tree = out.value(left)
    for rung in reversed(rungs):
        sign, right = OPERATORS[type(rung.op)], out.value(rung.right)
        if type(tree) is Constant and type(tree.value) is not str:
            code.operate(out, f"reflected {sign}", right)
        elif right != _NONE:  # `Kind | None` is a type
            code.operate(out, sign, tree)
        tree = code.binary(out, sign, tree, right)
    return tree


def _boolean(out: Python, node: ast.BoolOp) -> Expression:
    sign, operands = OPERATORS[type(node.op)], list[Expression]()
    with narrowing.assuming(out):
        for value in node.values:
            operands.append(out.value(value))
            narrowing.assume(out, operands[-1] if sign == "and" else negated(operands[-1]))
    return joined(sign, operands)


def _unary(out: Python, node: ast.UnaryOp) -> Expression:
    sign, operand = OPERATORS[type(node.op)], out.value(node.operand)
    code.operate(out, f"unary {sign}", operand)
    return code.unary(sign, operand, node.lineno)


def _prefixed(out: Python, node: ast.Await | ast.Starred | ast.YieldFrom) -> Expression:
    return Unary(OPERATORS[type(node)], out.value(node.value), node.lineno)


def _compare(out: Python, node: ast.Compare) -> Expression:
    left, tests = out.value(node.left), list[Expression]()
    for operator, other in zip(node.ops, node.comparators, strict=True):
        right, sign = out.value(other), OPERATORS[type(operator)]
        tests.append(code.compare(out, sign, left, right))
        left = right
    return tests[0] if len(tests) == 1 else joined("and", tests)


def _choice(out: Python, node: ast.IfExp) -> Expression:
    with narrowing.assuming(out, test := out.value(node.test)):
        then = out.value(node.body)
    return Choice(test, then, out.value(node.orelse), node.lineno)


def _yield(out: Python, node: ast.Yield) -> Expression:
    value = out.value(node.value) if node.value else OMITTED
    if node.value:
        yielded = out.holding([value], Op.LIST_OF)
        out.bind(out.scope, Slot.RETURNS, [one.receiver for one in yielded] if out.is_provider else yielded)
    return Unary("yield", value, node.lineno)


# Literals


def _constant(out: Python, node: ast.Constant) -> Expression:
    value = node.value
    if type(value) is str:
        if value.isidentifier():
            return Constant(value, node.lineno)
        if len(value) >= _SHORTEST_NAMING_TEXT:
            _named_in(out, value, node)
        return Constant(code.storable(value), node.lineno)
    if value is None or type(value) is bool:
        return Constant(value, node.lineno)
    if type(value) is int or type(value) is float:
        if type(value) is int and (node.end_col_offset or 0) - node.col_offset < 3:  # too short for a prefix
            return Constant(value, node.lineno)
        return code.number(value, node.lineno, _written(out, node))
    if type(value) is bytes:
        return Constant(value.decode("latin-1"), node.lineno, repr(value))
    return Constant(None if value is ... else str(value), node.lineno, "..." if value is ... else str(value))


def _written(out: Python, node: ast.Constant) -> str:
    """Before Python 3.12, the place of a number inside an f-string is not always right."""
    text = out.text(node)
    return text if text[:1].isdigit() or text[:1] == "." else repr(node.value)


def _template(out: Python, node: Any) -> Expression:
    pieces = [
        code.storable(str(part.value)) if type(part) is ast.Constant else out.value(part.value) for part in node.values
    ]
    _named_in(out, "".join(piece if type(piece) is str else "{}" for piece in pieces), node)
    formats = tuple(_format_of(out, part) for part in node.values if type(part) is not ast.Constant)
    if not formats:
        return Constant("".join(map(str, pieces)), node.lineno)
    return Template(tuple(pieces), node.lineno, formats if any(formats) else ())


def _format_of(out: Python, hole: ast.FormattedValue) -> str:
    conversion = f"!{chr(hole.conversion)}" if hole.conversion > 0 else ""
    return conversion + (
        ":" + out.facts.render(out.value(hole.format_spec)).lstrip("f")[1:-1] if hole.format_spec else ""
    )


def _named_in(out: Python, text: str, node: ast.expr) -> None:
    first, last = lines_of(node)
    has_holes = "{" in text or "%(" in text
    for kind, offset, subject in (*uses_in(text), *format_fields_in(text)) if has_holes else uses_in(text):
        line = min(first + offset, last)
        if last > first and subject.within:  # a string's own lines differ from the file's when it is in parts
            spelling = (
                at for at in range(line, min(last, line + 200) + 1) if subject.name.encode() in out.lines[at - 1]
            )
            line = next(spelling, line)
        out.use_of_state(kind, line, subject)
    if " " in text:
        if 0 < text.count("\n") <= last - first + 1 or "ne of" in text:
            out.facts.enumerations += (one for one in lists_in(text, first, out.owner) if one.end <= last)
    elif ("." in text or ":" in text) and (named := code_named_by(text)):
        out.use(UseKind.NAME, first, named)


def _collection(out: Python, node: ast.List | ast.Set | ast.Tuple) -> Expression:
    return code.items(out, _COLLECTIONS[type(node)], [out.value(item) for item in node.elts], lines_of(node))


def _dictionary(out: Python, node: ast.Dict) -> Expression:
    entries = tuple(
        code.keyed_entry(out, out.value(key), out.value(value)) if key else spread(out, value)
        for key, value in zip(node.keys, node.values, strict=True)
    )
    tree = Record(entries, *lines_of(node))
    if len(entries) > 1:
        enumerations.collection(out, "keys", tree, enumerations.keys_of(out, entries), lines_of(node))
    return tree


def spread(out: Python, node: ast.expr) -> Entry:
    return Entry("", Unary("**", out.value(node), node.lineno), node.lineno)


HANDLERS: Final[Handlers] = {
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Slice: _slice,
    ast.NamedExpr: _named_expression,
    ast.BinOp: _binary,
    ast.BoolOp: _boolean,
    ast.UnaryOp: _unary,
    ast.Compare: _compare,
    ast.IfExp: _choice,
    ast.Yield: _yield,
    ast.Constant: _constant,
    ast.JoinedStr: _template,
    getattr(ast, "TemplateStr", ast.JoinedStr): _template,
    ast.Dict: _dictionary,
    **dict.fromkeys((ast.Await, ast.Starred, ast.YieldFrom), _prefixed),
    **dict.fromkeys(_COLLECTIONS, _collection),
}
