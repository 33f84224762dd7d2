"""The layers that state facts read trees, operations and edges, and match no pattern against source."""

import re
from pathlib import Path

import ethogram_handbook

LAYERS = ("model", "link", "index", "analysis", "claims/units", "present", "review")
MATCHED_INSTEAD = {
    "model/words.py": "the words of any text, for searching",
    "index/refs.py": "a ref that the user wrote",
    "analysis/constants.py": "the name of an HTTP status",
    "analysis/flow/summaries.py": "its own rules",
    "claims/units/unwritten.py": "a unit's id",
    "present/marks.py": "a claim's text",
    "present/export/contents.py": "a claim's text",
    "present/export/escaping.py": "what Markdown would read as syntax",
    "present/export/markdown.py": "what Mermaid would read as syntax",
    "present/export/page.py": "where a long name may break",
    "review/difference.py": "a revision that the user wrote",
}


def test_each_module_that_has_a_regular_expression_says_what_it_matches():
    root = Path(ethogram_handbook.__file__).parent
    modules = (module for layer in LAYERS for module in (root / layer).rglob("*.py"))
    matching = (one for one in modules if re.search(r"^\s*(?:import|from) re\b", one.read_text("utf-8"), re.MULTILINE))
    assert {one.relative_to(root).as_posix() for one in matching} == MATCHED_INSTEAD.keys()
