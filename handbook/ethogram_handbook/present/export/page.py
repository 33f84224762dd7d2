"""One HTML page that carries its own style, script and source code, and may fetch nothing."""

import base64
import hashlib
import json
import re
import zlib
from collections import Counter
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ethogram_handbook.claims.claim import Claim
from ethogram_handbook.index.graph import Graph
from ethogram_handbook.index.masking import masker_of
from ethogram_handbook.index.refs import Span
from ethogram_handbook.present.export.contents import CAVEAT, MARK, Contents, lines_of, pieces
from ethogram_handbook.present.export.flow import lanes_of, lay_out
from ethogram_handbook.present.marks import key_lines
from ethogram_handbook.source.paths import stem_of

_HUES = 8


def as_page(contents: Contents, graph: Graph) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"prose": _prose, "lines": lines_of, "breakable": _breakable, "file_name": _file_name}
    file_number = {path: at for at, path in enumerate(sorted(contents.cited_files))}
    sources = [{"path": path, "text": masker_of(graph).text(graph.files[path].text)} for path in file_number]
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
        sources=base64.b64encode(zlib.compress(json.dumps(sources).encode())).decode(),
        policy=f"default-src 'none'; img-src data:; style-src {_allowance(style)}; script-src {_allowance(script)}",
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text("utf-8")


def _file_name(path: str) -> str:
    """With its folder, where the name is one that any folder may have."""
    return "/".join(path.split("/")[-1 if path.rpartition("/")[2].startswith(stem_of(path)) else -2 :])


def _allowance(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _prose(text: str) -> Markup:
    return Markup().join(Markup("<code>{}</code>").format(piece) if code else piece for piece, code in pieces(text))


def _breakable(name: str) -> Markup:
    return Markup("<wbr>").join(re.split(r"(?<=[./])|(?<=[^\W_]_)|(?<=\w{11}[a-z])(?=[A-Z])", name))
