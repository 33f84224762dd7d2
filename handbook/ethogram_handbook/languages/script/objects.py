"""Objects with methods, which stand at the top of a file and are read as classes: services, stores and components."""

import dataclasses
from collections.abc import Iterator

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.script import classes, expressions
from ethogram_handbook.languages.script.calls import flag_table
from ethogram_handbook.languages.script.conventions import MEMBER_GROUPS, OBJECT_WRAPPERS, STORE, STORE_MAKERS
from ethogram_handbook.languages.script.functions import function_in
from ethogram_handbook.languages.script.types import Script, types
from ethogram_handbook.languages.syntax.nodes import field, first_part, parts_of, row, rows
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.scopes import Slot
from ethogram_handbook.model.trees import Entry, Name, Record


@dataclasses.dataclass
class _Unwrapped:
    """An object, with what stands around it in `create<State>()(persist((set, get) => ({...}), options))`."""

    node: Node
    is_store: bool = False
    calls: list[tuple[Node, list[Node]]] = dataclasses.field(default_factory=list)  # with their other arguments
    type_arguments: list[Node] = dataclasses.field(default_factory=list)
    parameters: list[Node] = dataclasses.field(default_factory=list)


def definition(out: Script, short: str, node: Node, value: Node) -> Chain | None:
    """Read a value as a symbol of this name, if it is a function, a class or such an object."""
    if (defined := classes.definition(out, short, node, value)) or out.in_function:
        return defined
    value, annotation = classes.uncast(node, value)
    found = _unwrapped(out, value)
    if found is None or not any(_method_name(out, entry) for entry in _own_entries(out, found.node)):
        return None
    name = out.qualified(short)
    with out.symbol(name, "variable", node):
        tree = _object(out, name, found, types(out, annotation or next(iter(found.type_arguments), None)))
        code.assign(out, Name(short, row(node), out.module), tree, rows(node))
    return Chain(Root.CLASS, name, (Op.INSTANCE,))


def _unwrapped(out: Script, value: Node) -> _Unwrapped | None:
    found, node = _Unwrapped(value), value
    while node.type != "object":
        inner = None
        if node.type == "call_expression":
            inner = _wrapped_by(out, node, found)
        elif node.type == "arrow_function" and found.calls:
            found.parameters = parts_of(field(node, "parameters")) or node.children_by_field_name("parameter")
            inner = field(node, "body")
        elif node.type == "parenthesized_expression":
            inner = first_part(node)
        if inner is None:
            return None
        node = inner
    found.node = node
    return found


def _wrapped_by(out: Script, call: Node, found: _Unwrapped) -> Node | None:
    callee = field(call, "function")
    head = callee if callee and callee.type == "call_expression" else call
    maker = field(head, "function")
    name = out.text(maker) if maker and maker.type == "identifier" else ""
    if maker is None or (name not in STORE_MAKERS and name not in OBJECT_WRAPPERS):
        return None
    arguments = parts_of(field(call, "arguments"))
    inner = next((one for one in arguments if one.type in ("object", "call_expression", *expressions.FUNCTIONS)), None)
    found.is_store |= name in STORE_MAKERS
    found.calls.append((maker, [one for one in arguments if one != inner]))
    found.type_arguments += parts_of(field(head, "type_arguments"))
    return inner


def _own_entries(out: Script, node: Node) -> Iterator[Node]:
    for entry in parts_of(node):
        group = field(entry, "value")
        if group and group.type == "object" and out.text(field(entry, "key")) in MEMBER_GROUPS:
            yield from parts_of(group)
        else:
            yield entry


def _method_name(out: Script, entry: Node) -> str:
    name = out.text(field(entry, "key") or field(entry, "name")).strip("'\"")
    return name if name.isidentifier() and function_in(out, field(entry, "value") or entry) else ""


def _object(out: Script, name: str, found: _Unwrapped, declared: list[Chain]) -> Record:
    for maker, others in found.calls:
        made = code.call(out, out.path(maker), [out.value(one) for one in others], rows(maker), (), code.ANY_ARGUMENTS)
        code.evaluate(out, made, rows(maker))
    out.scope = out.klass = name
    out.bind(name, Slot.BASES, [type_.receiver for type_ in declared if type_.last is Op.INSTANCE])
    out.bind(name, Slot.OPEN)
    if found.is_store:
        _store(out, name, found.parameters)
    keys, values = [], []
    for node in _own_entries(out, found.node):
        if method := _method_name(out, node):
            classes.define_method(out, name, method, node, field(node, "value") or node)
            keys.append(Entry(method, Name(method), row(node)))
        elif found.is_store and not declared and out.text(field(node, "key")).isidentifier():
            keys.append(_field_of_store(out, node))
        else:
            keys.append(_other_entry(out, node, is_typed=bool(declared)))
            values.append(keys[-1])
    tree = Record(tuple(values), *rows(found.node))
    expressions.fills(out, tree, declared)
    enumerations.collection(out, "keys", tree, enumerations.keys_of(out, keys), rows(found.node))
    return tree


def _other_entry(out: Script, node: Node, *, is_typed: bool) -> Entry:
    entry = expressions.entry(out, node)
    if not is_typed and (node.type == "shorthand_property_identifier" or expressions.is_alias(out, entry)):
        out.bind(out.klass, entry.name or out.facts.render(entry.key), [out.chain(entry.value)])
    if entry.name == "builder":  # a command of yargs
        flag_table(out, entry.value)
    return entry


def _store(out: Script, name: str, parameters: list[Node]) -> None:
    """The function that makes a store is given `set` and `get`, which are its `setState` and `getState`."""
    out.publish(STORE, name)
    itself = Chain(Root.CLASS, name, (Op.INSTANCE,))
    for parameter, method in zip(parameters, ("setState", "getState"), strict=False):
        out.declare(out.text(field(parameter, "pattern") or parameter), values=[itself.then(method)])


def _field_of_store(out: Script, node: Node) -> Entry:
    short = out.text(field(node, "key"))
    with out.symbol(out.qualified(short), "variable", node):
        value = out.value(field(node, "value"))
        code.assign(out, out.state(out.klass, short, row(node), expressions.kept(out, value)), value, rows(node))
    return Entry(short, value, row(node))
