"""Half of a change names exactly the files that the rest of it edits, and the whole change names none.

In `half_fixes/`, an edit with no `old` writes a file, and one with no `new` deletes it. An unused option is
reported at its declaration, which is `named`, and perhaps also where it should be read.
"""

import tomllib
from pathlib import Path

import pytest

from tests.project import likely

CASES = {
    name: case
    for file in sorted(Path(__file__).with_name("half_fixes").glob("*.toml"))
    for name, case in tomllib.loads(file.read_text("utf-8")).items()
}


def likely_after(project, edits):
    for edit in edits:
        if "new" not in edit:
            (project.root / edit["path"]).unlink()
        elif "old" not in edit:
            project.write({edit["path"]: edit["new"]})
        else:
            project.replace(edit["path"], edit["old"], edit["new"])
    return likely(project.handbook.check_change())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_half_and_whole(make, case):
    project = make(case["files"]).commit()
    rest = {edit["path"] for edit in case["rest"]}
    named = set(case.get("named", rest))
    assert named <= set(likely_after(project, case["half"])) <= named | rest
    assert likely_after(project, case["rest"]) == []
