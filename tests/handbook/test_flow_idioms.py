"""Runs the matrix in flow_idioms.toml, forwards from the setting and backwards from where it arrives."""

import textwrap
import tomllib
from pathlib import Path

import pytest

IDIOMS = tomllib.loads(Path(__file__).with_name("flow_idioms.toml").read_text("utf-8"))
ENDS = ("same", "made", "other")
FRAMES = {
    "python": (
        "app.py",
        "def END(x):\n    if x: pass\n",
        'import os\nENDS\nTOP\nasync def main():\n    v = os.environ["SETTING"]\n    w = os.environ["ANOTHER"]\nBODY\n',
    ),
    "typescript": (
        "app.ts",
        "function END(x) { if (x) return; }\n",
        "ENDS\nTOP\nasync function main() {\nconst v = process.env.SETTING;\nconst w = process.env.ANOTHER;\nBODY\n}\n",
    ),
    "go": (
        "app.go",
        "func END(x any) { if x != nil { return } }\n",
        'package app\nimport ("cmp"; "context"; "fmt"; "lib"; "os"; "strconv"; "strings")\nENDS\nTOP\n'
        'func main() {\nv := os.Getenv("SETTING")\nw := os.Getenv("ANOTHER")\nBODY\n}\n',
    ),
    "rust": (
        "src/main.rs",
        "fn END<T>(x: T) { if x { return; } }\n",
        'ENDS\nTOP\nasync fn main() {\nlet v = std::env::var("SETTING").unwrap();\n'
        'let w = std::env::var("ANOTHER").unwrap();\nBODY\n}\n',
    ),
}


def program(language, snippet):
    path, end, frame = FRAMES[language]
    top, _, body = snippet.rpartition("---\n")
    before, _, rest = frame.replace("ENDS", "".join(end.replace("END", name) for name in ENDS)).partition("TOP")
    return {path: (before + top + rest.replace("BODY", textwrap.indent(body, "    "))).encode()}


@pytest.mark.parametrize(("idiom", "language"), [(idiom, language) for idiom in IDIOMS for language in IDIOMS[idiom]])
def test_idiom(make, idiom, language):
    snippet = IDIOMS[idiom][language]
    handbook = make(program(language, snippet), git=False).handbook
    expected = {end: end == "made" for end in ("same", "made") if f"{end}(" in snippet or f"({end}," in snippet}
    links = handbook.trace_symbol("SETTING", "flow")["links"]
    assert {link["symbol"]: link.get("derived", False) for link in links if link["symbol"] in ENDS} == expected
    [source] = program(language, snippet).values()
    lines = {at for at, line in enumerate(source.split(b"\n"), 1) if b"SETTING" in line}
    for end in (*expected, *["other"] * ("other(" in snippet)):
        links = handbook.trace_symbol(f"{end}.x", "flow")["links"]
        reached = {line for link in links for line in (link["line"], *link.get("also", ()))}
        assert bool(lines & reached) == (end != "other"), f"backwards from {end}"


def test_each_language_has_at_least_25_idioms():
    assert all(sum(language in programs for programs in IDIOMS.values()) >= 25 for language in FRAMES)
