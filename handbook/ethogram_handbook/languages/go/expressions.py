"""Lowers Go's expressions, and says what its types allow a value to be."""

import re
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.emitter import code, enumerations
from ethogram_handbook.languages.emitter.core import holding, only
from ethogram_handbook.languages.go.conventions import (
    ENVIRONMENT_FUNCTIONS,
    FLAG_BINDERS,
    FLAG_METHODS,
    FLAG_READERS,
    FLAG_SETS,
    FLAG_TYPES,
    KEY_READERS,
    POINTER_WRITERS,
)
from ethogram_handbook.languages.syntax import common
from ethogram_handbook.languages.syntax.nodes import field, first_part, last_row, parts_of, row, rows
from ethogram_handbook.languages.syntax.walker import Grammar, Handlers, Walker, each
from ethogram_handbook.model.chains import OPAQUE_CHAIN, UNKNOWN_CHAIN, Chain, Op
from ethogram_handbook.model.facts import FLAG
from ethogram_handbook.model.trees import (
    Attribute,
    Binary,
    Call,
    Constant,
    Entry,
    Expression,
    Items,
    Name,
    Record,
    Unary,
    by_name,
    last_name,
    parts,
    text_of,
)
from ethogram_handbook.model.uses import Arguments, Named, UseKind

_BUILT_IN_TYPE = re.compile(r"string|bool|byte|rune|error|u?int(?:\d*|ptr)|float\d+|complex\d+")
_NAMES: Final = ("type_identifier", "qualified_type", "identifier", "selector_expression")


class Go(Walker):
    def __init__(self, grammar: Grammar, source: bytes) -> None:
        super().__init__(grammar, source)
        self.results: list[Name] = []  # those of the function that is being read, if they have names
        self.can_fail = False  # its last result is an error
        self.key = ""  # of the field whose value is a function with a symbol of its own


# Types


def types(out: Walker, node: Node | None) -> list[Chain]:
    """The values that a type allows."""
    if node is None or out.text(node) == "any":
        return [UNKNOWN_CHAIN]
    kind = node.type
    if kind in _NAMES:
        return [OPAQUE_CHAIN if _BUILT_IN_TYPE.fullmatch(out.text(node)) else out.named_type(node)]
    if kind in ("pointer_type", "parenthesized_type", "type_elem", "type_constraint"):
        return [type_ for inner in parts_of(node) for type_ in types(out, inner)]
    if kind == "generic_type":
        arguments = [types(out, argument) for argument in parts_of(field(node, "type_arguments"))]
        if arguments and out.text(field(node, "type")) == "iter.Seq":
            return holding(arguments[0], Op.LIST_OF)
        return types(out, field(node, "type"))
    if inner := field(node, "element") or (field(node, "value") if kind.endswith("_type") else None):
        out.mention(field(node, "key"))
        return holding(types(out, inner), Op.DICT_OF if kind == "map_type" else Op.LIST_OF)
    out.mention(node)
    return [UNKNOWN_CHAIN if kind == "interface_type" else OPAQUE_CHAIN]


def type_name(out: Walker, node: Node) -> Expression:
    """A type where an expression may stand. It is typed as its values."""
    inner = (
        first_part(node)
        if node.type == "pointer_type"
        else field(node, "type")
        if node.type == "generic_type"
        else node
    )
    named = out.path(inner) if inner and inner.type in _NAMES else Name(out.written(node), row(node), out.module)
    return out.typed(named, *types(out, node)[:1])


def _assertion(out: Go, node: Node) -> Expression:
    return out.typed(out.value(field(node, "operand")), only(types(out, field(node, "type"))[:1]))


def _conversion(out: Go, node: Node) -> Expression:
    operand, type_ = out.value(field(node, "operand")), field(node, "type") or node
    if type_.type == "generic_type":  # `parse[Config](text)`
        out.mention(field(type_, "type_arguments"))
        return code.call(out, out.path(field(type_, "type")), [operand], rows(node), shape=Arguments(1, unpacks=True))
    made = type_name(out, type_)
    return out.typed(Call(made, (operand,), *rows(node)), out.chain(made))


# Places


def target(out: Go, node: Node | None) -> Expression:
    """Record a write."""
    if node is None or out.text(node) == "_":
        return Name("_")
    if node.type == "index_expression":
        return _index(out, node, UseKind.WRITE)
    return code.written(out, out.path(node))


def _index(out: Go, node: Node, kind: UseKind = UseKind.READ) -> Expression:
    return code.index(out, out.value(field(node, "operand")), out.value(field(node, "index")), last_row(node), kind)


def _slice(out: Go, node: Node) -> Expression:
    holder, bounds = out.value(field(node, "operand")), (field(node, "start"), field(node, "end"))
    return code.index(out, holder, Binary(":", tuple(map(out.value, bounds)), row(node)), row(node))


# Composite literals


def _composite_literal(out: Go, node: Node) -> Expression:
    type_ = field(node, "type") or node
    named = type_name(out, type_)
    tree = _composite(out, field(node, "body") or node, out.chain(named), named)
    if type(tree) is Record and FLAG_TYPES.fullmatch(out.text(type_)):
        given = by_name(tree)
        if name := text_of(given.get("Name")):
            code.flag(out, f"--{name}", given["Name"].line, name, given.get("Value"))
    return tree


def _composite(out: Go, body: Node, type_: Chain, named: Expression) -> Expression:
    elements, lines = parts_of(body), rows(body)
    is_keyed = bool(elements) and elements[0].type == "keyed_element"
    use = out.use(UseKind.CALL, lines[0], type_.receiver, code.ANY_ARGUMENTS) if type_.last is Op.INSTANCE else None
    tree: Expression
    if is_keyed or type_.last is Op.DICT_OF or (use is not None and not elements):
        tree = Record(tuple(_entry(out, element, type_) for element in elements), *lines)
        if type_.last is Op.DICT_OF:
            enumerations.collection(out, "keys", tree, enumerations.keys_of(out, tree.entries), lines)
        elif use is not None:
            tree.of_type, tree.use = named, use
    else:
        values = [_element(out, element, type_) for element in elements]
        if use is not None:
            tree = Call(named, tuple(values), *lines, use)
        elif type_.last is Op.LIST_OF:
            tree = code.items(out, "list", values, lines)
        else:
            tree = Items("tuple", tuple(values), lines[0])
    return out.typed(tree, type_)


def _entry(out: Go, element: Node, type_: Chain) -> Entry:
    key, value = field(element, "key"), field(element, "value") or element
    name, line = out.text(key), row(element)
    if type_.last is Op.DICT_OF or not name.isidentifier():
        return code.keyed_entry(out, out.value(key), _element(out, value, type_))
    use = out.use(UseKind.WRITE, line, type_.then(Op.EXPECTED, name))
    out.key = name if not out.in_function and (first_part(value) or value).type == "func_literal" else ""
    return code.entry(out, name, _element(out, value, type_), line, use)


def _element(out: Go, node: Node, container: Chain) -> Expression:
    """The type of an item may be left out."""
    inner = first_part(node) or node
    if inner.type != "literal_value":
        return out.value(node)
    type_ = container.receiver if container.last in (Op.LIST_OF, Op.DICT_OF) else UNKNOWN_CHAIN
    return _composite(out, inner, type_, Name(type_.receiver.last_name.partition("\0")[0], row(node)))


# Calls


def _call(out: Go, node: Node) -> Expression:
    function, given = field(node, "function"), parts_of(field(node, "arguments"))
    if function and function.type == "index_expression" and out.text(field(function, "index"))[:1].isalpha():
        out.mention(field(function, "index"))  # a generic function's type argument
        function = field(function, "operand")
    out.mention(field(node, "type_arguments"))
    callee, lines = out.path(function), (last_row(function or node), last_row(node))
    if given and type(callee) is Name and callee.name in ("make", "new"):
        made = type_name(out, given[0])
        return out.typed(Call(callee, (made, *map(out.value, given[1:])), *lines), out.chain(made))
    arguments = [out.value(argument) for argument in given]
    is_open = len(given) == 1 and given[0].type == "call_expression"  # its results may be all the arguments
    tree = code.call(out, callee, arguments, lines, shape=Arguments(1, unpacks=True) if is_open else None)
    if arguments:
        _known(out, tree, out.text(function)[-80:])
    return tree


def _known(out: Go, tree: Call, spelled: str) -> None:
    """Record what the conventions know of a call."""
    name, first, is_alone = last_name(tree.callee), tree.arguments[0], len(tree.arguments) == 1
    if name in ENVIRONMENT_FUNCTIONS:
        tree.state = code.keyed(out, ENVIRONMENT_FUNCTIONS[name], first, None, "env")
    elif spelled == "append":
        out.typed(tree, out.chain(first))
    elif name == "Add" and type(first) is Constant and type(tree.callee) is Attribute:  # a time's changes nothing
        tree.write = code.mutated(out, tree.callee.value, tree.line)
    elif POINTER_WRITERS.fullmatch(name):
        for address in (one for one in tree.arguments if type(one) is Unary and one.operator == "&"):
            tree.write = code.mutated(out, address, address.line)
    elif is_alone and KEY_READERS.fullmatch(spelled):
        tree.state = code.keyed(out, UseKind.READ, first, parts(tree.callee)[0])
    elif name in FLAG_BINDERS:
        _bind_flags(out, tree)
    elif is_alone and text_of(first) and FLAG_READERS.fullmatch(name):
        tree.state = out.use_of_state(UseKind.READ, tree.line, Named("flag", text_of(first), holder=UNKNOWN_CHAIN))
    elif (method := FLAG_METHODS.fullmatch(name)) and (_is_on_flags(out, tree) or _defines_a_flag(tree, method)):
        _flag(out, tree, method)


def _bind_flags(out: Go, tree: Call) -> None:
    """`viper.BindPFlag("key", flags.Lookup("name"))` has a key read as that flag, and `BindPFlags` each as its own."""
    match tree.arguments:
        case (Constant(str(key)), Call(_, (Constant(str(name)),))):
            out.publish(FLAG, key, f"--{name}")
        case (_,):
            named = (use.subject for use in out.facts.uses if use.kind is UseKind.DEFINE)
            for flag in (one.name for one in named if type(one) is Named and one.kind == "flag"):
                out.publish(FLAG, flag.removeprefix("--"), flag)


def _is_on_flags(out: Go, tree: Call) -> bool:
    """Whether its receiver is a set of flags, or a variable that was given one."""
    receiver = out.placed(out.chain(tree.callee).receiver)
    binding = out.facts.scope(receiver.scope).get(receiver.chain.name) if receiver.chain.is_bare_name else None
    chains = [receiver.chain, *(one.chain for one in (binding.sources if binding else ()))]
    return any(not FLAG_SETS.isdisjoint(chain.names[-1:]) for chain in chains)


def _defines_a_flag(tree: Call, method: re.Match[str]) -> bool:
    """Whatever the set of flags is called, its methods take a name, a default and a sentence of usage."""
    given = tree.arguments[bool(method["var"]) :]
    is_shaped_so = len(given) == (4 if method["short"] else 3) and not (method["read"] or method["asked"])
    return is_shaped_so and " " not in text_of(given[0]) and (bool(method["var"]) or " " in text_of(given[-1]))


def _flag(out: Go, tree: Call, method: re.Match[str]) -> None:
    """`flags.StringVarP(&name, "name", "n", "default", "usage")` and its kin, or `flags.GetString("name")`."""
    given = tree.arguments[bool(method["var"]) :]
    if not given or not text_of(given[0]):
        return
    spelled = f"--{text_of(given[0])}"
    if method["read"] or method["asked"]:
        tree.state = out.use_of_state(UseKind.READ, tree.line, Named("flag", spelled))
        return
    flag = code.flag(out, spelled, tree.line, default=next(iter(given[2 if method["short"] else 1 : -1]), None))
    tree.state = flag.use
    place = tree.arguments[0]
    place = place.operand if type(place) is Unary else place
    if method["var"] and isinstance(place, Name | Attribute):
        code.fill(out, code.written(out, place), flag)


PATHS: Final[Handlers] = {
    **each("identifier type_identifier package_identifier", common.name),
    "selector_expression": common.member("operand", "field"),
    "qualified_type": common.member("package", "name"),
}
HANDLERS: Final[Handlers] = {
    **each("parenthesized_expression literal_element", common.wrapper),
    **each("interpreted_string_literal raw_string_literal", common.string),
    **each("int_literal float_literal", common.number),
    **each("true false", common.truth),
    **each("slice_type array_type map_type channel_type pointer_type function_type generic_type", type_name),
    **each("struct_type interface_type type_instantiation_expression", type_name),
    "nil": common.nothing,
    "rune_literal": common.character,
    "variadic_argument": common.prefixed("..."),
    "unary_expression": common.unary,
    "binary_expression": common.binary,
    "index_expression": _index,
    "slice_expression": _slice,
    "type_assertion_expression": _assertion,
    "type_conversion_expression": _conversion,
    "composite_literal": _composite_literal,
    "call_expression": _call,
}
