"""JavaScript's calls and JSX elements: what each argument is given, and the keys and flags that some calls name."""

from tree_sitter import Node

from ethogram_handbook.languages.old.script.conventions import (
    BOXES,
    CHOICES,
    CONVENTIONS,
    EVALUATORS,
    FUNCTION_WRAPPERS,
    KEYED_METHODS,
    LAZY_LOADERS,
    OVER_ITEMS,
    SELECTOR_HOOKS,
)
from ethogram_handbook.languages.old.script.expressions import FUNCTIONS, is_environment, only
from ethogram_handbook.languages.old.script.flags import Flags
from ethogram_handbook.languages.old.syntax.nodes import field, parts_of, row
from ethogram_handbook.languages.old.syntax.walker import Call
from ethogram_handbook.languages.typed_resolver import ARGUMENT_SLOTS
from ethogram_handbook.model.chains import UNKNOWN_CHAIN, Chain, Op, Root, named
from ethogram_handbook.model.flows import CONSUMED, Argument, Assigned, Entry, Sink
from ethogram_handbook.model.uses import Arguments, UseKind

_ARGUMENT_TYPES = tuple(ARGUMENT_SLOTS)
_REQUIRE = named("require")


class Calls(Flags):
    def closure(self, node: Node, first: Chain = UNKNOWN_CHAIN, returns: Sink = CONSUMED) -> Chain:
        """Read a function that has no name. `first` is the value of its first parameter.

        Returns what it gives, if its body is one expression.
        """
        raise NotImplementedError

    def on_call_expression(self, node: Node, sink: Sink) -> Chain:
        callee, given = field(node, "function") or field(node, "constructor"), field(node, "arguments")
        if callee is None:
            return UNKNOWN_CHAIN
        is_tagged_template = given is not None and given.type != "arguments"
        arguments = [given] if given and is_tagged_template else parts_of(given)
        unpacks = is_tagged_template or any(argument.type == "spread_element" for argument in arguments)
        shape = Arguments(len(arguments), unpacks=unpacks)
        if self._keeps_receiver(callee, arguments):
            call = self.called_on(callee, shape, sink)
            self._arguments(call, arguments, sink)
            self.last_callee = callee
            return call.result
        path = self.path(callee)
        if (callee.type == "import" or path == _REQUIRE) and arguments and arguments[0].type == "string":
            module = Chain(Root.IMPORT, self.content(arguments[0]))
            self.use(UseKind.IMPORT, row(node), module)
            return module
        if callee.type == "super":
            path = path.then("constructor")
        call = self.called(callee, path, shape)
        first = self._arguments(call, arguments, sink)
        if not (arguments and self.converts(path)):
            self.gives(call, sink)
        self.last_callee = callee
        types = [self.types(argument) for argument in parts_of(field(node, "type_arguments"))]
        if types and node.type == "new_expression" and (held := self.container(path.last_name, types)):
            return only(held)
        return _known_result(path, first, len(arguments)) or call.result

    on_new_expression = on_call_expression

    def _arguments(self, call: Call, arguments: list[Node], sink: Sink) -> Chain:
        """Record where the arguments of a call go, when its result goes to a sink. Returns the first one's value."""
        callee, name = call.callee, call.callee.last_name
        is_followed = Op.CALLED not in callee.steps
        first, state = UNKNOWN_CHAIN, None
        for position, argument in enumerate(arguments):
            if argument.type in FUNCTIONS and name in OVER_ITEMS and callee.steps:
                self.closure(argument, callee.receiver.then(Op.EACH))
                continue
            if argument.type in FUNCTIONS and name in EVALUATORS:
                self.closure(argument, returns=sink)
                continue
            if argument.type in FUNCTIONS and not position and _calls_back_at_once(callee):
                first = self.closure(argument, callee.then(Op.ENTERED))
                continue
            into = state or self._through(callee, position, sink)
            into = into or Argument(call.use, position, "", argument.type == "spread_element")
            expected = [callee.then(op) for op in _ARGUMENT_TYPES[position : position + 1] if is_followed]
            found = self.values(argument, into, expected)
            if not position:
                first = only(found)
                state = self._key_named_by(call, first)
        self.flags_in(name, arguments)
        if state and len(arguments) == 1:
            self.carry(call.line, state, sink)
        return first

    def _keeps_receiver(self, callee: Node, arguments: list[Node]) -> bool:
        """`paths.map(resolve)` is still the paths. A method of `this` is the project's own, whatever its name."""
        name = self.method_name(callee)
        is_kept = name in CONVENTIONS.keepers or (name == "map" and [one.type for one in arguments] == ["identifier"])
        return is_kept and (receiver := field(callee, "object")) is not None and receiver.type != "this"

    def _through(self, callee: Chain, position: int, sink: Sink) -> Sink | None:
        """Where an argument goes, if the callee only hands it on to its result."""
        if callee.last == "concat" or (len(callee.steps) == 1 and callee.dotted in CHOICES):
            return sink
        if position:
            return None
        if callee.is_bare_name and callee.name in BOXES:
            return Entry(BOXES[callee.name], sink)
        return sink if self.converts(callee) else None

    def _key_named_by(self, call: Call, key: Chain) -> Assigned | None:
        name, holder = call.callee.last_name, call.callee.receiver
        if name not in KEYED_METHODS or not call.callee.steps:
            return None
        return self.keyed(KEYED_METHODS[name], "env" if is_environment(holder) else "key", call.line, key, holder)

    def on_jsx_opening_element(self, node: Node, sink: Sink) -> None:
        """An element calls its component, with its attributes as one object."""
        name, attributes = field(node, "name"), node.children_by_field_name("attribute")
        if name is None or (name.type == "identifier" and self.text(name)[:1].islower()):
            for attribute in attributes:
                self.children(attribute)
            return
        call = self.called(name, self.path(name), Arguments(1, unpacks=True))
        properties = Argument(call.use, 0)
        for attribute in attributes:
            if attribute.type != "jsx_attribute":
                self.children(attribute, properties)
                continue
            key = self.text(attribute.child(0))
            write = self.use(UseKind.WRITE, row(attribute), call.callee.then(Op.ARGUMENT_1, Op.EXPECTED, key))
            self.children(attribute, Entry(key, properties, write))

    on_jsx_self_closing_element = on_jsx_opening_element


def _calls_back_at_once(callee: Chain) -> bool:
    return callee.dotted in LAZY_LOADERS or SELECTOR_HOOKS.fullmatch(callee.last_name) is not None


def _known_result(callee: Chain, first: Chain, count: int) -> Chain | None:
    """What a function of the standard library or of a framework gives, in terms of its first argument."""
    if len(callee.steps) > 1 or not count:
        return None
    spelled = callee.dotted
    if spelled in LAZY_LOADERS and first.root is Root.IMPORT:
        return first if first.steps else first.then("default")
    if first.up_to(len(callee.steps) + 1) == callee.then(Op.ENTERED):  # what a selector takes from a store
        return first
    if callee.last == "promisify" or spelled == "Object.freeze":
        return first
    if spelled == "Object.values":
        return first.then("values", Op.CALLED)
    if spelled == "Array.from" and count == 1:
        return first.then(Op.EACH, Op.LIST_OF)
    return first if first != UNKNOWN_CHAIN and FUNCTION_WRAPPERS.fullmatch(spelled) else None
