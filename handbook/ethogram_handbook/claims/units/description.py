"""What a project says that it is."""

import re

from ethogram_handbook.index.graph import Graph
from ethogram_handbook.model.words import clip

_MANIFESTS = ("pyproject.toml", "package.json", "Cargo.toml")
_DESCRIPTION = re.compile(r"""^[ \t]*"?description"?\s*[=:]\s*["'](.{10,}?)\.?["'],?\s*$""", re.MULTILINE)
_MARKUP = re.compile(r"!\[[^\]]*\]\([^)]*\)|<[^>]*>|\]\([^)]*\)|[\[*`]")
_SENTENCE = re.compile(r"(?:\A|\n\s*\n)\s*([^\W\d][^<>|#]{20,200}?\.)\s")
_NEWS = re.compile(
    r"\b(?:20\d\d|v?\d+\.\d+|we|our|now|news|released?|announc\w+|deprecated|archived|moved|please|join|note)\b",
    re.IGNORECASE,
)
_LONGEST = 200


def self_description(graph: Graph) -> str:
    """From its manifest, the opening of its README unless that is news, or its top package's docstring."""
    for name in _MANIFESTS:
        if name in graph.files and (found := _DESCRIPTION.search(graph.files[name].text)):
            return f"{clip(found[1], _LONGEST)}."
    for readme in (path for path in graph.files if path.lower() in ("readme.md", "readme.rst")):
        opening = _MARKUP.sub("", graph.files[readme].text[:4000].partition("\n## ")[0])
        if sentence := next((one for one in _SENTENCE.findall(opening)[:2] if not _NEWS.search(one)), ""):
            return clip(sentence, _LONGEST)
    package = min(graph.files, key=lambda path: (not path.endswith("__init__.py"), path.count("/"), path))
    symbols = graph.files[package].facts.symbols
    return symbols[0].doc if symbols and package.endswith("__init__.py") else ""
