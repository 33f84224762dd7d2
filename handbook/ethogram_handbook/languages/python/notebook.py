"""The facts of a Jupyter notebook: its code cells read as one module, at the lines where the file keeps them."""

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any, Final

import tree_sitter_json
from msgspec import Struct
from msgspec.structs import replace
from tree_sitter import Language, Node, Parser

from ethogram_handbook.languages.python import extractor
from ethogram_handbook.model.facts import FileFacts, Symbol
from ethogram_handbook.source.text import line_count

_MAGIC = re.compile(r"(\s*)(?:[%!?][^\s=]|\w+\s*=\s*[%!]|[\w.]+\?+$)")
_OTHER_LANGUAGE = re.compile(r"%%(?!time|capture|prun)")
_LINE_FIELDS: Final = ("line", "start", "end")


def extract(text: str) -> FileFacts:
    whole = Symbol("", "module", 1, line_count(text))
    root = Parser(Language(tree_sitter_json.language())).parse(text.encode()).root_node
    if root.has_error or not root.named_children:
        return FileFacts([whole], problem="not valid JSON, so its cells are searched only as text")
    notebook = root.named_children[0]
    kernel = _value(_value(_value(notebook, "metadata"), "kernelspec"), "language")
    if kernel and kernel.text != b'"python"':
        return FileFacts([whole])
    code = list(_code_lines(notebook))
    facts = extractor.extract("\n".join(line for _, line in code))
    places = [1, *(number for number, _ in code), whole.end]
    for field in fields(facts):
        if isinstance(held := getattr(facts, field.name), list):
            held[:] = (_moved(fact, places) for fact in held)
    facts.code = {symbol: _moved(code, places) for symbol, code in facts.code.items()}
    facts.symbols[:1] = [whole]
    facts.problem = "a cell has a syntax error; the rest is indexed" if facts.problem else ""
    facts.skipped = False
    return facts


def _value(node: Node | None, key: str) -> Node | None:
    for pair in node.named_children if node else ():
        if (name := pair.child_by_field_name("key")) and name.text == f'"{key}"'.encode():
            return pair.child_by_field_name("value")
    return None


def _code_lines(notebook: Node) -> Iterator[tuple[int, str]]:
    """Each with its line in the file. IPython's own commands are left out."""
    cells = _value(notebook, "cells")
    for cell in cells.named_children if cells else ():
        kind, source = _value(cell, "cell_type"), _value(cell, "source")
        if kind is None or source is None or kind.text != b'"code"':
            continue
        strings = [one for one in (source, *source.named_children) if one.type == "string"]
        lines = [(one.start_point.row + 1, line) for one in strings for line in _decoded(one).splitlines()]
        if lines and not _OTHER_LANGUAGE.match(lines[0][1]):
            for number, line in lines:
                magic = _MAGIC.match(line)
                yield number, f"{magic[1]}pass" if magic else line


def _decoded(string: Node) -> str:
    try:
        return str(json.loads(string.text or b"", strict=False)).encode(errors="replace").decode()
    except ValueError:
        return ""


def _moved(held: Any, places: list[int]) -> Any:
    """A copy of facts or code, with each line replaced by its place in the file."""
    if isinstance(held, list | tuple):
        return type(held)(_moved(one, places) for one in held)
    if not isinstance(held, Struct):
        return held
    values = ((name, getattr(held, name)) for name in held.__struct_fields__)
    return replace(held, **{name: places[one] if name in _LINE_FIELDS else _moved(one, places) for name, one in values})
