"""Records Python calls: what each argument is given, and the flags, keys and attributes that some calls name."""

import ast
from itertools import zip_longest
from typing import NamedTuple

from ethogram_handbook.languages.old.python.conventions import (
    CONVENTIONS,
    DURATIONS,
    ENVIRONMENT_FUNCTIONS,
    KEYED_METHODS,
    SECONDS_IN,
    TRIMMERS,
)
from ethogram_handbook.languages.old.python.expressions import Expressions
from ethogram_handbook.languages.old.python.literals import seconds_in, text_in
from ethogram_handbook.languages.old.python.shapes import attribute_name, chain, is_short_text, last_name
from ethogram_handbook.model.chains import Chain, Op, named
from ethogram_handbook.model.facts import FLAG, Declaration
from ethogram_handbook.model.flows import TESTED, Argument, Assigned, Computed, Entry, LiteralValue, Sink, computed
from ethogram_handbook.model.uses import Arguments, Named, UseKind

_BY_NAME = {"getattr": UseKind.READ, "hasattr": UseKind.READ, "setattr": UseKind.WRITE}
_SPECIAL = frozenset(
    {*_BY_NAME, *KEYED_METHODS, *ENVIRONMENT_FUNCTIONS, *CONVENTIONS.flag_makers, *DURATIONS, "cast"}
    | CONVENTIONS.mutators
    | CONVENTIONS.conversions
)
_CALL, _CALLED = UseKind.CALL, Op.CALLED


class Flag(NamedTuple):
    read_as: str
    flag: str
    use: int


class Calls(Expressions):
    def visit_Call(self, node: ast.Call, sink: Sink) -> None:
        callee, line = chain(node.func, self.klass), node.func.end_lineno or node.lineno
        keywords = tuple([keyword.arg for keyword in node.keywords if keyword.arg]) if node.keywords else ()
        unpacks = len(keywords) < len(node.keywords) or ast.Starred in map(type, node.args)
        call = self.use(_CALL, line, callee, Arguments(len(node.args), keywords, unpacks))
        is_keeper = callee.last in TRIMMERS or (callee.last in CONVENTIONS.keepers and not node.args)
        if is_keeper and isinstance(node.func, ast.Attribute):
            self._keep(node.func.value, callee, call, sink)
            self.arguments(node, call)
            return
        self.start_of(node.func, sink)
        if callee.last in _SPECIAL and self._special(node, callee, call, sink):
            return
        self.flow(line, callee.then(_CALLED), sink, call)
        self.arguments(node, call)

    def arguments(self, node: ast.Call, call: int, first: int = 0) -> None:
        for position, argument in enumerate(node.args[first:], first):
            self.visit(argument, Argument(call, position, "", type(argument) is ast.Starred))
        for keyword in node.keywords:
            self.visit(keyword.value, Argument(call, -1, keyword.arg or "", keyword.arg is None))

    def _special(self, node: ast.Call, callee: Chain, call: int, sink: Sink) -> bool:
        """Record what a call of a well-known name means. Returns whether that covers its result and arguments too."""
        name, line = callee.last_name, self.facts.uses[call].line
        if name in CONVENTIONS.mutators and callee.steps:
            self.mutated(line, callee.receiver)
        if name in DURATIONS:
            return self._duration(node, sink)
        if name == "dict" or (
            name == "update" and callee.receiver.last_name not in ("", *CONVENTIONS.managers) and callee.steps
        ):
            return self._filled(node, sink if name == "dict" else Assigned(self.scope, callee.receiver))
        if not node.args:
            return False
        if name in CONVENTIONS.flag_makers:
            self.define_flag(node)
        elif name in KEYED_METHODS or name in ENVIRONMENT_FUNCTIONS:
            return self._keyed(node, callee, sink)
        elif name in _BY_NAME and node.args[1:]:
            if name == "setattr" and (mapping := self.mapping_keyed_by(node.args[1])):
                self.visit(mapping, Argument(call, is_spread=True))
            return self._by_name(node, name, sink)
        elif name == "cast" and len(node.args) == 2:
            self.visit(node.args[0])
            self.visit(node.args[1], sink)
            return True
        elif name in CONVENTIONS.conversions:
            self.visit(node.args[0], sink if len(node.args) == 1 else computed(sink))
            self.arguments(node, call, first=1)
            return True
        return False

    def _duration(self, node: ast.Call, sink: Sink) -> bool:
        if (seconds := seconds_in(node)) is not None:
            self.flow(node.lineno, LiteralValue(seconds, "seconds", self.exits.text(node)), sink)
            return True
        for unit, amount in zip_longest(list(SECONDS_IN)[: len(node.args)], node.args):
            self.visit(amount, Computed(sink, SECONDS_IN.get(unit, 0.0)))
        for keyword in node.keywords:
            self.visit(keyword.value, Computed(sink, SECONDS_IN.get(keyword.arg or "", 0.0)))
        return True

    def _keep(self, receiver: ast.expr, callee: Chain, call: int, sink: Sink) -> None:
        """`text.strip()` is still the text."""
        if isinstance(receiver, ast.Name | ast.Attribute):
            self.start_of(receiver, sink)
            self.flow(self.facts.uses[call].line, callee.receiver, sink, call)
        else:
            self.visit(receiver, sink)

    def _filled(self, node: ast.Call, sink: Sink) -> bool:
        """`dict(other, key=value)`, or the same given to `update`."""
        for argument in node.args:
            self.visit(argument, sink)
        for keyword in node.keywords:
            self.visit(keyword.value, Entry(keyword.arg, sink) if keyword.arg else sink)
        return True

    def _keyed(self, node: ast.Call, callee: Chain, sink: Sink) -> bool:
        name = callee.last_name
        holder = named("environ") if name in ENVIRONMENT_FUNCTIONS else callee.receiver
        key = self.key_of(holder, node.args[0])
        if key is None:
            return False
        use = self.use((KEYED_METHODS | ENVIRONMENT_FUNCTIONS)[name], node.args[0].lineno, key)
        self.visit(node.args[0])
        for default in [*node.args[1:], *(keyword.value for keyword in node.keywords)]:
            self.visit(default, Assigned(self.scope, key, use) if name == "setdefault" else sink)
        self.flow(node.args[0].lineno, key, sink, use)
        return True

    def _by_name(self, node: ast.Call, name: str, sink: Sink) -> bool:
        attribute = attribute_name(node.args[1])
        if attribute is None:
            return False
        target = chain(node.args[0], self.klass).then(attribute)
        use = self.use(_BY_NAME[name], node.lineno, target)
        if name == "setattr":
            sink = Assigned(self.scope, target, use)
        else:
            self.flow(node.lineno, target, TESTED if name == "hasattr" else sink, use)
        self.visit(node.args[0])
        self.visit(node.args[1])
        for value in node.args[2:]:
            self.visit(value, sink)
        return True

    def define_flag(self, node: ast.Call, parameter: str = "") -> Flag | None:
        """Record an argparse, click or typer option."""
        texts = [text.partition("/")[0] for text in map(text_in, node.args) if text and is_short_text(text)]
        given = {keyword.arg: text_in(keyword.value) for keyword in node.keywords}
        flags = [text for text in texts if text.startswith("--")] or [text for text in texts if text.startswith("-")]
        if parameter:
            flags.append("--" + parameter.replace("_", "-"))
        elif not flags and last_name(node.func) == "add_argument":
            flags = texts
        if not flags:
            return None
        flag, bare = flags[0], [text for text in texts if text.isidentifier()]
        read_as = parameter or given.get("dest") or next(iter(bare), flag.lstrip("-").replace("-", "_"))
        self.facts.declarations.append(Declaration(FLAG, read_as, flag))
        state = Named("flag", flag)
        use = self.use(UseKind.DEFINE, node.args[0].lineno if node.args else node.lineno, state)
        variable = given.get("envvar") or given.get("env_var")
        if variable and is_short_text(variable):
            source = Named("env", variable)
            self.flow(
                node.lineno, source, Assigned(self.scope, state, use), self.use(UseKind.READ, node.lineno, source)
            )
        return Flag(read_as, flag, use)
