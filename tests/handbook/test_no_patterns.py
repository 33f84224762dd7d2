"""Outside `languages` and `source`, code reads trees, tokens and edges, and matches no pattern against source."""

import re
from pathlib import Path

import ethogram_handbook

READERS = ("languages/", "source/")
MATCHED_INSTEAD = {
    "model/words.py": "the words of any text, for searching",
    "index/refs.py": "a ref that the user wrote",
    "analysis/constants.py": "the name of an HTTP status",
    "analysis/flow/summaries.py": "its own rules",
    "claims/gate/facts.py": "a claim's facts",
    "claims/gate/formulas.py": "a claim's facts",
    "claims/gate/names.py": "a claim's text",
    "claims/gate/terms.py": "a claim's text",
    "claims/pins/marks.py": "a stored pin",
    "claims/pins/topic.py": "a claim's text",
    "claims/pins/tracking.py": "a claim's text",
    "claims/stored/escaping.py": "a unit file",
    "claims/stored/folder.py": "a unit's id",
    "claims/stored/json_formats.py": "a unit file",
    "claims/stored/markdown.py": "a unit file",
    "claims/units/unwritten.py": "a unit's id",
    "locate/request.py": "a request",
    "locate/wording.py": "a question",
    "present/marks.py": "a claim's text",
    "present/export/contents.py": "a claim's text",
    "present/export/escaping.py": "what Markdown would read as syntax",
    "present/export/markdown.py": "what Mermaid would read as syntax",
    "present/export/page.py": "where a long name may break",
    "review/difference.py": "a revision that the user wrote",
    "authoring/refs.py": "a ref that the user wrote",
    "authoring/briefs/review.py": "a claim's text",
    "evaluate/ab.py": "a model's plan",
    "evaluate/tasks.py": "a commit's message",
}


def test_each_module_that_has_a_regular_expression_says_what_it_matches():
    root = Path(ethogram_handbook.__file__).parent
    modules = (one for one in root.rglob("*.py") if not one.relative_to(root).as_posix().startswith(READERS))
    matching = (one for one in modules if re.search(r"^\s*(?:import|from) re\b", one.read_text("utf-8"), re.MULTILINE))
    assert {one.relative_to(root).as_posix() for one in matching} == MATCHED_INSTEAD.keys()
