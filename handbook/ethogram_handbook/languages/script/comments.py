"""The types that JSDoc comments import and name, which is how plain JavaScript declares them."""

import re
from typing import Final

from tree_sitter import Node

from ethogram_handbook.languages.script.conventions import TRANSPARENT_TYPES
from ethogram_handbook.languages.script.types import Script
from ethogram_handbook.languages.syntax.nodes import row
from ethogram_handbook.languages.syntax.walker import Handlers
from ethogram_handbook.model.chains import Chain, Op, Root
from ethogram_handbook.model.uses import UseKind

_IMPORT = re.compile(r"""@import\s+(?P<names>[^@'"]{1,2000}?)\s+from\s+['"](?P<module>[^'"\n]+)['"]""")
_IMPORTED = re.compile(r"(?P<star>\* as )?(?P<name>[\w$]+)(?:\s+as\s+(?P<alias>[\w$]+))?")
_TAG = re.compile(
    r"@(?P<tag>\w+)\s+\{(?P<type>(?:[^{}\n]|\{[^{}\n]{0,500}\}){1,500})\}(?:[ \t]+\[?(?P<name>[\w$]+)(?![\w$.]))?"
)
_TYPE = re.compile(r"""(?:import\(['"](?P<module>[^'"]+)['"]\)\.)?(?<![\w$'"])(?P<path>[\w$]+(?:\.[\w$]+)*)""")
_AROUND = re.compile(rf"^[?!]|=$|\s*\|\s*(?:null|undefined)\b|^(?:{'|'.join(sorted(TRANSPARENT_TYPES))})<|>$")
_LONGEST_COMMENT = 200


def _comment(out: Script, node: Node) -> None:
    if not out.source.startswith(b"/**", node.start_byte) or "@" not in (text := out.text(node)):
        return
    for found in _IMPORT.finditer(text):
        line, module = row(node) + text.count("\n", 0, found.start()), Chain(Root.IMPORT, found["module"])
        for one in _IMPORTED.finditer(found["names"]):
            is_listed = "{" in found["names"][: one.start()]
            value = module if one["star"] else module.then(one["name"] if is_listed else "default")
            out.define(one["alias"] or one["name"], value)
            out.use(UseKind.IMPORT, line, value)
    for found in _TAG.finditer(text):
        line = row(node) + text.count("\n", 0, found.start())
        for one in _TYPE.finditer(found["type"]):
            if one["module"] or one["path"][0].isupper() or "." in one["path"]:
                out.use(UseKind.IMPORT if one["module"] else UseKind.READ, line, _path(out, one))
        if found["tag"] == "typedef" and found["name"] and (only := _TYPE.fullmatch(found["type"])):
            out.define(found["name"], _path(out, only))


def _path(out: Script, written: re.Match[str]) -> Chain:
    first, *rest = written["path"].split(".")
    start = Chain(Root.IMPORT, written["module"], (first,)) if written["module"] else out.chain(out.name(first, 0))
    return start.then(*rest)


def declared_above(out: Script) -> dict[str, list[Chain]]:
    """The types that the comment above the function being read gives its parameters, and under "" its result."""
    start = out.current.start - 1
    if not out.lines[start].lstrip().startswith(b"/**"):
        return {}
    comment, _, _ = b"\n".join(out.lines[start : start + _LONGEST_COMMENT]).partition(b"*/")
    found = {}
    for tag in _TAG.finditer(comment.decode(errors="replace")):
        written = _AROUND.sub("", tag["type"].strip())
        named = _TYPE.fullmatch(written.removesuffix("[]"))
        is_class = named and (named["module"] or named["path"].rpartition(".")[2][0].isupper())
        if named and is_class and named["path"] not in ("Object", "Function") and tag["tag"] in ("param", "returns"):
            steps = (Op.INSTANCE, Op.LIST_OF) if written.endswith("[]") else (Op.INSTANCE,)
            found[tag["name"] if tag["tag"] == "param" else ""] = [_path(out, named).then(*steps)]
    return found


HANDLERS: Final[Handlers] = {"comment": _comment}
