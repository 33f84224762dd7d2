"""The code's own prose, made fit to stand in a claim."""

import re

from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.words import clip

_MARKUP = re.compile(r"\[/?(?:bold|italic|dim|cyan|red|green|yellow|blue|magenta|white|underline)\b[^\]]*\]|\[/\]|\*\*")
EFFECTS = {
    "network": "uses the network",
    "model": "asks a model",
    "subprocess": "runs a process",
    "files": "touches files",
    "database": "opens a database",
    "exit": "can end the process",
    "input": "waits for the user",
}
_ROLE = re.compile(r":\w+:(?=`)")


def plain(text: str) -> str:
    """Without markup, and without backticks, which may name things that the claim does not cite."""
    return _MARKUP.sub("", _ROLE.sub("", text)).replace("`", "").strip().rstrip(".:")


def told(symbol: Symbol | None, most: int) -> str:
    """The first sentence of its documentation, if that is one."""
    if symbol is None or len(symbol.doc.split()) < 3 or symbol.doc.startswith(("@", "Args", "TODO", "Copyright")):
        return ""
    text = clip(plain(symbol.doc), most)
    return text if text.endswith(("…", "?", "!")) else f"{text}."
