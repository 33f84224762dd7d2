"""What the check must not pass unseen, and what it must not take for source."""

from ethogram_handbook.review import survey
from tests.project import likely


def test_a_submodule_in_a_linked_worktree(make, tmp_path):
    library = make({"tax.py": "def levy(amount):\n    return amount\n"}, "library").commit()
    project = make({"till.py": "from lib.tax import levy\n\nlevy(1)\n"})
    allow = ("-c", "protocol.file.allow=always")
    project.git(*allow, "submodule", "add", library.root, "lib")
    project.commit().git("worktree", "add", tmp_path / "second")
    second = type(project)(tmp_path / "second", git=False)
    second.git(*allow, "submodule", "update", "--init")
    second.replace("till.py", "levy(1)", "levy(1, 2)")
    assert second.handbook.check_change()["verdict"] == "broken"


def test_a_large_enum_gains_a_member(make):
    members = "".join(f"    C{n} = {n}\n" for n in range(200))
    labels = "".join(f"    Code.C{n}: 'l{n}',\n" for n in range(200))
    codes = f"from enum import Enum\n\nclass Code(Enum):\n{members}"
    project = make({"codes.py": codes, "labels.py": f"from codes import Code\n\nLABELS = {{\n{labels}}}\n"}).commit()
    project.write({"codes.py": codes + "    EXTRA = 200\n"})
    assert likely(project.handbook.check_change()) == ["labels.py"]


def test_a_bound_that_stops_a_rule_is_said(make, monkeypatch):
    monkeypatch.setattr(survey, "_MOST_HOLDERS", 2)
    monkeypatch.setattr(survey, "_MOST_EDITS", 1)
    files = {f"page{n}.html": "{{ send_mail }}\n" for n in range(3)}
    project = make(files | {"a.py": "def send_mail():\n    pass\n", "b.py": "x = 1\n"}).commit()
    project.write({"a.py": "def post():\n    return 1\n", "b.py": "x = 2\n"})
    answer = project.handbook.check_change()
    reasons = {one["path"]: one["reason"] for one in answer["unchecked"]}
    assert ("`send_mail`" in reasons["a.py"], "only the proofs" in reasons["b.py"]) == (True, True)
    assert "apart from what is unchecked" in answer.text


def test_our_exports_are_not_source(make):
    agents = "Be kind.\n<!-- ethogram:start -->\n<!-- ethogram:end -->\n"
    project = make(
        {
            "a.py": "MOST_STEPS = 5\n\ndef run(n):\n    if n > MOST_STEPS:\n        raise ValueError\n",
            "AGENTS.md": agents,
        }
    )
    project.handbook.submit_unit(
        "run", "Run", "Runs.", edge_cases=[{"text": "It stops at `MOST_STEPS`.", "evidence": ["run"]}]
    )
    exports = [project.root / name for name in ("handbook.html", "handbook.md", "AGENTS.md")]
    project.handbook.export(*exports)
    assert all("MOST_STEPS" in file.read_text("utf-8") for file in exports)
    project.commit().replace("a.py", "MOST_STEPS", "STEP_LIMIT")
    answer = project.handbook.check_change()
    assert (answer["files"], answer["unchecked"]) == ([], [])
