"""Records what Python expressions read and write, and where their values go."""

import ast

from ethogram_handbook.languages.old.python.literals import members_of, number_in, text_in
from ethogram_handbook.languages.old.python.record import Record
from ethogram_handbook.languages.old.python.shapes import (
    alternatives,
    chain,
    holding,
    is_short_text,
    last_name,
    position_step,
)
from ethogram_handbook.languages.strings import KEY_NAME, code_named_by, format_fields_in, uses_in
from ethogram_handbook.languages.text.lists import lists_in
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.facts import Branch
from ethogram_handbook.model.flows import (
    CONSUMED,
    NO_USE,
    RETURNED,
    TESTED,
    Assigned,
    Entry,
    Flow,
    LiteralValue,
    Sink,
    computed,
)
from ethogram_handbook.model.ids import StateKind
from ethogram_handbook.model.scopes import PLAIN, STATE, Marks, Slot
from ethogram_handbook.model.uses import Named, UseKind

_NAME, _READ, _WRITE = Root.NAME, UseKind.READ, UseKind.WRITE
_SHORTEST_NAMING_TEXT = 4
_PLAIN_ITERABLES = frozenset(
    {"", "range", "enumerate", "zip", "sorted", "reversed", "items", "values", "keys", "split"}
)


class Expressions(Record):
    def assign(self, target: ast.expr, values: list[Chain], marks: Marks = PLAIN) -> Sink:
        """Record a write of these values. Returns the sink for the expression that is assigned."""
        if type(target) is ast.Name:
            return self.assign_name(target.id, target.lineno, values, marks)
        if type(target) is ast.Attribute:
            path = chain(target, self.klass)
            if type(target.value) is ast.Name and target.value.id == self.receiver:
                self.bind(self.klass, target.attr, values, marks | STATE)
            use = self.use(_WRITE, target.end_lineno or target.lineno, path)
            self.start_of(target.value)
            return Assigned(self.scope, path, use)
        if type(target) is ast.Subscript:
            return self._assign_item(target)
        if isinstance(target, ast.Tuple | ast.List):
            for position, item in enumerate(target.elts):
                step = position_step(position, len(target.elts))
                self.assign(item, [value.then(step) for value in values], marks)
        elif type(target) is ast.Starred:
            self.assign(target.value, [UNKNOWN_CHAIN], marks)
        return CONSUMED

    def assign_name(self, name: str, line: int, values: list[Chain], marks: Marks = PLAIN) -> Assigned:
        home = self.outer.get(name, self.scope)
        if name in self.outer and not home:
            marks |= STATE
        elif self.in_function and name not in self.outer:
            self.locals.add(name)
        self.bind(home, name, values, marks)
        target = Chain(_NAME, name)
        if not marks.is_state:
            return Assigned(self.scope, target)
        return Assigned(self.scope, target, self.use(_WRITE if self.in_function else UseKind.DEFINE, line, target))

    def _assign_item(self, target: ast.Subscript) -> Sink:
        holder = chain(target.value, self.klass)
        key = self.key_of(holder, target.slice)
        use = self.use(_WRITE, target.slice.lineno, key) if key else NO_USE
        self.mutated(target.lineno, holder)
        self.start_of(target.value)
        self.visit(target.slice)
        if mapping := self.mapping_keyed_by(target.slice):
            self.visit(mapping, Assigned(self.scope, holder))
        return Assigned(self.scope, key, use) if key else CONSUMED

    def note_items(self, target: ast.expr, iterable: ast.expr) -> None:
        """In `for key, value in mapping.items()`, whatever is set by `key` gets the mapping's entries."""
        match target, iterable:
            case ast.Tuple([ast.Name(key), _]), ast.Call(ast.Attribute(ast.Name() | ast.Attribute() as held, "items")):
                self.mappings[self.scope, key] = held
            case ((ast.Tuple([ast.Name(key), *_]) | ast.Name(key)), _):
                self.mappings.pop((self.scope, key), None)

    def mapping_keyed_by(self, key: ast.expr) -> ast.expr | None:
        return self.mappings.get((self.scope, key.id)) if type(key) is ast.Name else None

    def mutated(self, line: int, holder: Chain) -> None:
        while holder.last is Op.ITEM:
            holder = holder.receiver
        if holder.last_name and not (holder.is_bare_name and holder.name in self.locals):
            self.use(_WRITE, line, holder)

    def key_of(self, holder: Chain | None, key: ast.expr) -> Named | None:
        """The key or the variable of the environment that `holder[key]` names, by a string or by a constant."""
        kind: StateKind = "env" if holder and holder.last == "environ" else "key"
        if type(key) is ast.Constant:
            if isinstance(key.value, str) and is_short_text(key.value) and KEY_NAME.fullmatch(key.value):
                return Named(kind, key.value, None, holder)
        elif isinstance(key, ast.Name | ast.Attribute):
            constant = chain(key, self.klass)
            if kind == "env" or constant.last_name.isupper():
                return Named(kind, "", constant, holder)
        return None

    def visit_Name(self, node: ast.Name, sink: Sink) -> None:
        name, line = node.id, node.lineno
        source = Chain(_NAME, name)
        use = NO_USE if name in self.locals else self.use(_READ, line, source)
        self.facts.flows.append(Flow(line, self.owner, self.scope, source, sink, use))
        if name in self.flag_parameters:
            self.use(_READ, line, Named("flag", self.flag_parameters[name]))

    def visit_Attribute(self, node: ast.Attribute, sink: Sink) -> None:
        source, line = chain(node, self.klass), node.end_lineno or node.lineno
        self.facts.flows.append(Flow(line, self.owner, self.scope, source, sink, self.use(_READ, line, source)))
        self.start_of(node.value, sink)

    def start_of(self, node: ast.expr, sink: Sink = CONSUMED) -> None:
        """Visit what a chain of attributes starts from. The chain's own use covers the attributes."""
        while type(node) is ast.Attribute:
            node = node.value
        if type(node) is not ast.Name or node.id in self.flag_parameters:
            self.visit(node, computed(sink))

    def visit_Subscript(self, node: ast.Subscript, sink: Sink) -> None:
        holder = chain(node.value, self.klass)
        if key := self.key_of(holder, node.slice):
            self.flow(node.lineno, key, sink, self.use(_READ, node.slice.lineno, key))
            self.visit(node.value)
        elif holder.last in ("Literal", "Union") and type(node.slice) is ast.Tuple:
            self.enumeration("union", node, members_of(node.slice.elts), sink)
            self.visit(node.value)
            self.children(node.slice)
            return
        else:
            self.visit(node.value, computed(sink))
        self.visit(node.slice)

    def visit_Compare(self, node: ast.Compare, sink: Sink) -> None:
        is_membership = type(node.left) is ast.Constant and isinstance(node.ops[0], ast.In | ast.NotIn)
        if is_membership and (key := self.key_of(chain(node.comparators[0], self.klass), node.left)):
            self.flow(node.lineno, key, TESTED, self.use(_READ, node.left.lineno, key))
        self.visit(node.left, TESTED)
        for other in node.comparators:
            self.visit(other, TESTED)

    def visit_BoolOp(self, node: ast.BoolOp, sink: Sink) -> None:
        for value in node.values:
            self.visit(value, sink if type(node.op) is ast.Or else computed(sink))

    def visit_IfExp(self, node: ast.IfExp, sink: Sink) -> None:
        self.visit(node.test, TESTED)
        self.visit(node.body, sink)
        self.visit(node.orelse, sink)

    def visit_BinOp(self, node: ast.BinOp, sink: Sink) -> None:
        if (number := number_in(node)) is not None:
            self.flow(node.lineno, LiteralValue(number, "", self.exits.text(node)), sink)
            return
        if type(node.op) is ast.BitOr and type(node.left) is ast.BinOp and type(sink) is Assigned:
            self.enumeration("union", node, members_of(_options(node)), sink)
        operand = computed(sink)
        self.visit(node.left, operand)
        self.visit(node.right, operand)

    def visit_UnaryOp(self, node: ast.UnaryOp, sink: Sink) -> None:
        if (number := number_in(node)) is not None:
            self.flow(node.lineno, LiteralValue(number), sink)
        else:
            self.visit(node.operand, computed(sink))

    def visit_Await(self, node: ast.Await | ast.Starred, sink: Sink) -> None:
        self.visit(node.value, sink)

    visit_Starred = visit_Await

    def visit_Dict(self, node: ast.Dict, sink: Sink) -> None:
        self.enumeration("keys", node, members_of(node.keys), sink)
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                self.visit(value, sink)
                continue
            state = self.key_of(None, key)
            use = self.use(_WRITE, key.lineno, state) if state else NO_USE
            self.visit(key)
            self.visit(value, Entry(text_in(key) or "", sink, use))

    def visit_List(self, node: ast.List | ast.Tuple | ast.Set, sink: Sink) -> None:
        if len(node.elts) > 1:
            members = members_of(node.elts)
            if 2 * len(members) > len(node.elts):
                self.enumeration("list", node, members, sink)
        item = sink if sink is CONSUMED or sink is TESTED else Entry("", sink)
        for element in node.elts:
            self.visit(element, item)

    visit_Tuple = visit_Set = visit_List

    def visit_Constant(self, node: ast.Constant, sink: Sink) -> None:
        value = node.value
        if type(value) is str:
            if len(value) >= _SHORTEST_NAMING_TEXT and not value.isidentifier():
                self._text(value, node)
            if text := text_in(node):
                self.flow(node.lineno, LiteralValue(text), sink)
        elif type(value) is bool:
            self.flow(node.lineno, LiteralValue(value), sink)
        elif value is not None and (number := number_in(node)) is not None:
            self.flow(node.lineno, LiteralValue(number), sink)

    def visit_JoinedStr(self, node: ast.JoinedStr, sink: Sink) -> None:
        self._text("".join(str(part.value) if type(part) is ast.Constant else "{}" for part in node.values), node)
        for part in node.values:
            if type(part) is ast.FormattedValue:
                self.visit(part.value, computed(sink))

    def _text(self, text: str, node: ast.expr) -> None:
        first, last = node.lineno, node.end_lineno or node.lineno
        has_holes = "{" in text or "%(" in text
        for kind, offset, subject in (*uses_in(text), *format_fields_in(text)) if has_holes else uses_in(text):
            line = min(first + offset, last)
            if last > first and subject.within:
                line = self.exits.line_spelling(subject.name, line, last)
            self.use(kind, line, subject)
        if " " in text:
            if 0 < text.count("\n") <= last - first + 1 or "ne of" in text:
                self.facts.enumerations += (one for one in lists_in(text, first, self.owner) if one.end <= last)
        elif ("." in text or ":" in text) and (code := code_named_by(text)):
            self.use(UseKind.NAME, first, code)

    def visit_NamedExpr(self, node: ast.NamedExpr, sink: Sink) -> None:
        self.visit(node.value, self.assign(node.target, alternatives(node.value, self.klass)))
        self.flow(node.lineno, named(node.target.id), sink)

    def visit_Lambda(self, node: ast.Lambda, sink: Sink) -> None:
        for argument in ast.walk(node.args):
            if type(argument) is ast.arg:
                self.assign_name(argument.arg, node.lineno, [UNKNOWN_CHAIN])
        body = node.body
        self.facts.branches.append(Branch("closure", self.owner, node.lineno, body.lineno, body.end_lineno or 0))
        self.visit(body)

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp, sink: Sink) -> None:
        for loop in node.generators:
            self.iterate(loop.iter, is_async=bool(loop.is_async))
            self.assign(loop.target, [value.then(Op.EACH) for value in alternatives(loop.iter, self.klass)])
            self.note_items(loop.target, loop.iter)
            for condition in loop.ifs:
                self.visit(condition, TESTED)
        if isinstance(node, ast.DictComp) and (mapping := self.mapping_keyed_by(node.key)):
            self.visit(mapping, sink)
        for result in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            self.visit(result, computed(sink))

    visit_SetComp = visit_GeneratorExp = visit_DictComp = visit_ListComp

    def iterate(self, node: ast.expr, *, is_async: bool) -> None:
        self.visit(node)
        if last_name(node.func if type(node) is ast.Call else node) not in _PLAIN_ITERABLES:
            start, step = ("__aiter__", "__anext__") if is_async else ("__iter__", "__next__")
            iterable = chain(node, self.klass)
            self.implied_call(node.lineno, iterable.then(start))
            self.implied_call(node.lineno, iterable.then(start, Op.CALLED, step))

    def visit_Yield(self, node: ast.Yield, sink: Sink) -> None:
        if node.value:
            self.visit(node.value, Entry("", RETURNED))
            yielded = holding([node.value], Op.LIST_OF, self.klass)
            self.bind(self.scope, Slot.RETURNS, [one.receiver for one in yielded] if self.is_provider else yielded)


def _options(node: ast.expr) -> list[ast.expr]:
    """`A`, `B` and `C` in `A | B | C`."""
    options = []
    while type(node) is ast.BinOp and type(node.op) is ast.BitOr:
        options.append(node.right)
        node = node.left
    return [node, *reversed(options)]
