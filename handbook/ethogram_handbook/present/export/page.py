"""One HTML page that carries its own style, script and source code, and may fetch nothing."""

import base64
import hashlib
import json
import re
from collections import Counter
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments.lexers import get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String
from pygments.util import ClassNotFound

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.languages.tokens.syntax import digest
from ethogram_handbook.present.export.contents import CAVEAT, MARK, Contents, lines_of, pieces
from ethogram_handbook.present.export.flow import lanes_of, lay_out
from ethogram_handbook.present.marks import key_lines

_HUES = 8
_LONGEST_COLOURED = 400_000
_COLOURS = (
    (Comment, "c"),
    (String.Doc, "c"),
    (String, "s"),
    (Keyword, "k"),
    (Operator.Word, "k"),
    (Number, "n"),
    (Name.Function, "f"),
    (Name.Class, "f"),
    (Name.Decorator, "f"),
)


def as_page(contents: Contents, graph: Graph) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"prose": _prose, "lines": lines_of, "breakable": _breakable, "item": _item}
    file_number = {path: at for at, path in enumerate(sorted(contents.cited_files))}
    lines = {path: _coloured(path, masker_of(graph).text(graph.files[path].text)) for path in file_number}
    sources = [{"path": path, "lines": runs} for path, runs in lines.items()]
    style, script = _asset("page.css"), "\n".join(map(_asset, ("source.js", "search.js", "places.js")))

    def citation(span: Span, claim: Claim | None) -> str:
        keys = key_lines(graph.files[span.path], span, claim) if claim else []
        return ",".join(map(str, (file_number[span.path], span.start, span.end, *keys)))

    in_order = dict.fromkeys([*lanes_of(contents.steps), *contents.units])
    return templates.get_template("page.html").render(
        contents=contents,
        mark=Markup(MARK),
        caveat=CAVEAT,
        diagram=lay_out(contents.steps, contents.name_of),
        hue={unit: f"h{at % _HUES}" for at, unit in enumerate(in_order)},
        file_number=file_number,
        citation=citation,
        line=lambda proof: Span(proof.path, "", proof.line, proof.line),
        kinds=Counter(row.kind for row in contents.state).most_common(),
        style=Markup(style),
        script=Markup(script),
        # No text may close the element.
        sources=Markup(json.dumps(sources, separators=(",", ":")).replace("<", "\\u003c")),
        policy=f"default-src 'none'; img-src data:; style-src {_allowance(style)}; script-src {_allowance(script)}",
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text("utf-8")


def _item(claim: Claim) -> str:
    """A claim's name in links. A written one keeps its id, and a fact its name for as long as it says the same."""
    return claim.id or digest([claim.text, claim.evidence[0].ref])[:8]


def _allowance(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _prose(text: str) -> Markup:
    return Markup().join(Markup("<code>{}</code>").format(piece) if code else piece for piece, code in pieces(text))


def _breakable(name: str) -> Markup:
    return Markup("<wbr>").join(re.split(r"(?<=[./])|(?<=[^\W_]_)|(?<=\w{11}[a-z])(?=[A-Z])", name))


def _coloured(path: str, text: str) -> list[list[str]]:
    """Each line as runs of text. A run's first character is its colour, or a space for none."""
    text = text.removesuffix("\n")
    plain = [[f" {line}"] for line in text.split("\n")]
    if len(text) > _LONGEST_COLOURED:
        return plain
    try:
        lexer = get_lexer_for_filename(path, stripnl=False)
    except ClassNotFound:
        return plain
    lines: list[list[str]] = [[]]
    colours = {}
    for kind, value in lexer.get_tokens(text + "\n"):
        if kind not in colours:
            colours[kind] = next((letter for family, letter in _COLOURS if family in kind.split()), " ")
        for at, run in enumerate(value.split("\n")):
            if at:
                lines.append([])
            if lines[-1] and lines[-1][-1][0] == colours[kind]:
                lines[-1][-1] += run
            elif run:
                lines[-1].append(colours[kind] + run)
    return lines[:-1] if len(lines) == len(plain) + 1 else plain  # line numbers matter more than colours
