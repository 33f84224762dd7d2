"""Writes a tree out as code on one line, in the language that it came from. Nothing is ever cut."""

import json
from collections.abc import Iterable
from typing import Final, Literal, NamedTuple

from ethogram_handbook.model.trees import (
    Attribute,
    Binary,
    Call,
    Choice,
    Closure,
    Compare,
    Comprehension,
    Constant,
    Entry,
    Expression,
    Index,
    Items,
    Name,
    Record,
    Setting,
    Template,
    Unary,
    Unlowered,
)

Dialect = Literal["python", "script", "go", "rust"]

_BRACED = {"and": "&&", "or": "||", "not": "!", ":=": "=", "**entries": "..."}
_SPELLINGS: Final[dict[Dialect, dict[str, str]]] = {
    "python": {"not": "not ", "...": "*", "True": "True", "False": "False", "**entries": "**"},
    "script": _BRACED | {"==": "===", "!=": "!==", "loosely ==": "==", "loosely !=": "!=", "None": "null"},
    "go": _BRACED | {"None": "nil", "~": "^"},
    "rust": _BRACED | {"**entries": "..", "...": ".."},
}
_CLOSURES: Final = {"python": "lambda {}: {}", "script": "({}) => {}", "go": "func({}) {{ {} }}", "rust": "|{}| {}"}
_CHOICES: Final = {"python": "{1} if {0} else {2}", "rust": "if {0} {{ {1} }} else {{ {2} }}"}
_AROUND: Final = {
    "each": "each of {}",
    "raised": "{} is raised",
    "failed": "{} fails",
    "used up": "{} is used up",
    "?": "{}?",
}

_LOOSEST, _NOT, _COMPARISON, _PREFIX, _TIGHTEST = 1, 5, 6, 13, 15
_STRENGTH: Final = {
    operator: strength
    for strength, operators in {
        0: ":= : as",
        2: ".. ..= ??",
        3: "or",
        4: "and",
        7: "|",
        8: "^",
        9: "& &^",
        10: "<< >> >>>",
        11: "+ -",
        12: "* / // % @",
        14: "**",
    }.items()
    for operator in operators.split()
}


class _Code(NamedTuple):
    text: str
    strength: int = _TIGHTEST


def render(node: Expression | None, dialect: Dialect = "python") -> str:
    return _Writer(dialect).code(node).text if node else ""


class _Writer:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._spellings = dialect, _SPELLINGS[dialect]

    def code(self, node: Expression) -> _Code:
        match node:
            case Unary():
                return self._unary(node)
            case Binary():
                return self._binary(node)
            case Compare():
                sides = (self._within(side, _COMPARISON + 1) for side in (node.left, node.right))
                operator = "in" if node.operator == "each" else self._spelled(node.operator)
                return _Code(f" {operator} ".join(sides), _COMPARISON)
            case Choice():
                pieces = (self._within(one, _LOOSEST + 1) for one in (node.test, node.then, node.otherwise))
                return _Code(_CHOICES.get(self._dialect, "{} ? {} : {}").format(*pieces), _LOOSEST)
            case Closure():
                body = self._within(node.result, _LOOSEST) if node.result else "…"
                text = _CLOSURES[self._dialect].format(self._listed(node.parameters), body)
                return _Code(text.replace("lambda :", "lambda:", 1), _LOOSEST)
        return _Code(self._primary(node))

    def _primary(self, node: Expression) -> str:
        match node:
            case Name() | Setting():
                return node.name
            case Attribute():
                return f"{self._within(node.value, _TIGHTEST)}{node.joint}{node.name}"
            case Constant():
                return self._constant(node)
            case Call():
                return self._call(node)
            case Index():
                return f"{self._within(node.value, _TIGHTEST)}[{self.code(node.index).text}]"
            case Items():
                return self._items(node)
            case Record():
                entries = ", ".join(self._entry(one, is_field=node.of_type is not None) for one in node.entries)
                head = self.code(node.of_type).text if node.of_type else ""
                return f"{head} {{ {entries} }}" if head and self._dialect == "rust" else f"{head}{{{entries}}}"
            case Template():
                return self._template(node)
            case Comprehension():
                return self._comprehension(node)
        assert type(node) is Unlowered
        return node.text

    def _spelled(self, word: str) -> str:
        return self._spellings.get(word, word)

    def _within(self, node: Expression, strength: int) -> str:
        code = self.code(node)
        return code.text if code.strength >= strength else f"({code.text})"

    def _listed(self, nodes: Iterable[Expression]) -> str:
        return ", ".join(self.code(node).text for node in nodes)

    def _constant(self, node: Constant) -> str:
        if node.written is not None:
            return node.written
        if node.value is None or type(node.value) is bool:
            return self._spellings.get(str(node.value), "None" if node.value is None else str(node.value).lower())
        return _quoted(node.value) if type(node.value) is str else str(node.value)

    def _unary(self, node: Unary) -> _Code:
        operator = node.operator
        if operator in ("inner", "entered"):
            return self.code(node.operand)
        if operator in _AROUND:
            text = _AROUND[operator].format(self._within(node.operand, _TIGHTEST))
            return _Code(text, _TIGHTEST if operator == "?" else _NOT - 1)
        if (operator, self._dialect) in (("await", "rust"), ("...", "go")):
            return _Code(self._within(node.operand, _TIGHTEST) + (".await" if operator == "await" else "..."))
        sign = self._spelled("**entries" if operator == "**" else operator)
        strength = _NOT if sign == "not " else _LOOSEST if operator.startswith("yield") else _PREFIX
        return _Code(f"{sign}{' ' * sign[-1].isalpha()}{self._within(node.operand, strength)}".rstrip(), strength)

    def _binary(self, node: Binary) -> _Code:
        strength = _STRENGTH.get(node.operator, _LOOSEST)
        first, *rest = node.operands
        # Languages disagree on how tightly `&` and `<<` bind, so these keep what they hold in parentheses.
        inner = _PREFIX if _COMPARISON < strength < _STRENGTH["+"] else strength + 1
        is_left_first = inner == strength + 1 and node.operator not in ("**", "??")
        pieces = [self._within(first, strength if is_left_first else inner), *(self._within(o, inner) for o in rest)]
        sign = self._spelled(node.operator)
        text = (sign if sign in (":", "..", "..=") else f" {sign} ").join(pieces)
        return _Code(text, _COMPARISON if _COMPARISON < strength < _STRENGTH["+"] else strength)

    def _call(self, node: Call) -> str:
        callee = self._within(node.callee, _TIGHTEST)
        if node.form == "element":
            return f"<{' '.join([callee, *(f'{{...{self.code(one).text}}}' for one in node.arguments)])} />"
        keywords = (f"{one.name}{'=' * bool(one.name)}{self.code(one.value).text}" for one in node.keywords)
        given = ", ".join([*(self.code(one).text for one in node.arguments), *keywords])
        return f"{'new ' * (node.form == 'new')}{callee}{'!' * (node.form == 'macro')}({given})"

    def _items(self, node: Items) -> str:
        items = self._listed(node.items)
        if node.kind == "tuple":
            return f"({items}{',' * (len(node.items) == 1)})"
        return f"{{{items}}}" if node.kind == "set" or self._dialect == "go" else f"[{items}]"

    def _entry(self, entry: Entry, *, is_field: bool = False) -> str:
        value = self.code(entry.value).text
        if entry.key:
            key = self.code(entry.key).text
            return f"[{key}]: {value}" if self._dialect == "script" else f"{key}: {value}"
        if not entry.name:
            return value
        is_bare = (is_field or self._dialect == "script") and entry.name.isidentifier()
        return f"{entry.name if is_bare else _quoted(entry.name)}: {value}"

    def _template(self, node: Template) -> str:
        is_script, formats, pieces = self._dialect == "script", iter(node.formats), []
        for part in node.parts:
            if not isinstance(part, str):
                pieces.append(f"{'$' * is_script}{{{self.code(part).text}{next(formats, '')}}}")
            elif is_script:
                pieces.append(_quoted(part)[1:-1].replace('\\"', '"').replace("`", "\\`"))
            else:
                pieces.append(_quoted(part)[1:-1].replace("{", "{{").replace("}", "}}"))
        text = "".join(pieces)
        return f"`{text}`" if is_script else f'{"f" * (self._dialect == "python")}"{text}"'

    def _comprehension(self, node: Comprehension) -> str:
        element = self.code(node.element).text
        words = [element[1:-1] if node.kind == "dict" else element]
        for clause in node.clauses:
            words.append(f"for {self.code(clause.target).text} in {self._within(clause.over, _LOOSEST + 1)}")
            words += (f"if {self._within(test, _LOOSEST + 1)}" for test in clause.tests)
        brackets = {"list": "[]", "generator": "()"}.get(node.kind, "{}")
        return brackets[0] + " ".join(words) + brackets[1]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
