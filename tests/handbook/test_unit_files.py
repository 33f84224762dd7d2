"""Unit files that people review and edit, that git merges, and that earlier releases wrote."""

import random
import tomllib
from pathlib import Path

import pytest

from ethogram_core import EthogramError
from ethogram_handbook.claims.claim import FIELDS
from ethogram_handbook.claims.stored import markdown
from ethogram_handbook.claims.stored.files import StoredClaim, UnitFile
from tests.project import HOSTILE

KILN = """
def fire(heat):
    if heat > 900:
        raise ValueError("Too hot")
    return warm(heat)


def warm(heat):
    return heat + 10


def cool(heat):
    return heat - 10
"""
UNIT = ".ethogram/units/firing.md"
WRITTEN = """\
# Firing

Heats the kiln.

Stage: Making

## Permission

- A heat over 900 is refused. (see `kiln.py::fire`; facts `raises ValueError when heat > 900`) <!-- {} -->

## Success path

- It warms up. (see `kiln.py::warm`) <!-- {} -->

- It cools down. (see `kiln.py::cool`) <!-- {} -->

## Covers

- `kiln.py`

<!-- Ethogram, format 3, by agent -->
"""


def claim(text, *evidence, **more):
    return {"text": text, "evidence": list(evidence), **more}


@pytest.fixture
def kiln(make):
    project = make({"kiln.py": KILN})
    answer = project.handbook.submit_unit(
        "firing",
        "Firing",
        "Heats the kiln.",
        stage="Making",
        covers=["kiln.py"],
        permission=[claim("A heat over 900 is refused.", "kiln.py:2-3", facts=["raises ValueError when heat > 900"])],
        success_path=[claim("It warms up.", "warm"), claim("It cools down.", "cool")],
    )
    project.ids = [one["id"] for one in answer["claims"]]
    return project


def texts(project, unit="firing"):
    page = project.handbook.get_unit_l3(unit)
    return [one["text"] for field in FIELDS for one in page.get(field, ()) if one["author"] != "derived"]


def problems(project):
    report = project.handbook.verify()
    assert report["broken"] == []
    return {one["text"]: one["status"] for one in report["stale"] + report["withdrawn"]}


def test_a_claim_is_one_line_and_its_hashes_are_apart(kiln):
    assert (kiln.root / UNIT).read_text() == WRITTEN.format(*kiln.ids)
    assert kiln.handbook.verify(accept=True)["saved"] == []


def test_any_text_is_read_back_as_it_was_written():
    rng = random.Random(0)
    pieces = [*"`*_[]<>&#\\-|~$();,\n", "``", " ", "a", "1.", "<br>", "(see `x`)", "&amp;", "Stage:", HOSTILE]
    for _ in range(1500):
        text, ref, fact = ("".join(rng.choices(pieces, k=rng.randint(1, 9))).strip() or "a" for _ in range(3))
        ref, fact = (" ".join(one.split()) for one in (ref, fact))
        stored = StoredClaim("abc", text, (ref,), (fact,), "model")
        claims = dict.fromkeys(FIELDS, ()) | {"trigger": (stored,)}
        line = " ".join(text.split())
        file = UnitFile(line, line, line, "agent", (ref,), claims)
        assert markdown.load(markdown.dump(file), "u.md", "u", FIELDS) == file


def test_markup_stays_text(kiln):
    kiln.handbook.submit_unit("firing", trigger=[claim(HOSTILE, "fire")])
    assert r"\</script>\<img" in (kiln.root / UNIT).read_text() and HOSTILE in texts(kiln)


def test_one_claim_is_changed_or_removed_by_its_id(kiln):
    rule, warms, cools = kiln.ids
    answer = kiln.handbook.submit_unit("firing", success_path=[claim("It heats up.", "warm", id=warms)], remove=[rule])
    assert ([one["id"] for one in answer["claims"]], answer["removed"]) == ([warms], [rule])
    assert texts(kiln) == ["It heats up.", "It cools down."] and cools in (kiln.root / UNIT).read_text()
    assert "no claim" in kiln.handbook.submit_unit("firing", remove=["nothere"])["rejected"][0]["reason"]


def test_the_count_of_replaced_claims_is_given(kiln):
    kiln.handbook.submit_unit("firing", trigger=[claim(f"Way {'x' * at}.", "fire") for at in range(50)])
    answer = kiln.handbook.submit_unit("firing", trigger=[claim("One way.", "fire")])
    assert (len(answer["replaced"]), answer["replaced_total"]) == (20, 50)


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_two_branches_that_each_add_edit_and_accept_merge_with_plain_git(kiln, autocrlf):
    kiln.git("config", "core.autocrlf", autocrlf)
    kiln.commit()
    for branch, own, function, sign in (("left", kiln.ids[1], "warm", "+"), ("right", kiln.ids[2], "cool", "-")):
        kiln.git("switch", "-qc", branch, "main")
        added = [claim(f"Added on the {branch}.", "fire")]
        kiln.handbook.submit_unit("firing", add=True, success_path=added, edge_cases=added)
        kiln.handbook.submit_unit("firing", success_path=[claim(f"Reworded on the {branch}.", function, id=own)])
        kiln.replace("kiln.py", f"heat {sign} 10", f"heat {sign} 20")
        assert [one["id"] for one in kiln.handbook.verify(accept=[own])["accepted"]] == [own]
        kiln.commit()
    kiln.git("merge", "-q", "--no-edit", "left")
    both = [f"{what} on the {side}." for what in ("Added", "Added", "Reworded") for side in ("left", "right")]
    assert sorted(texts(kiln)) == ["A heat over 900 is refused.", *sorted(both)] and problems(kiln) == {}


def test_a_claim_that_two_branches_reworded_is_kept_in_both_wordings(kiln):
    kiln.commit()
    for branch in ("left", "right"):
        kiln.git("switch", "-qc", branch, "main")
        kiln.handbook.submit_unit("firing", success_path=[claim(f"It warms {branch}.", "warm", id=kiln.ids[1])])
        kiln.commit()
    kiln.git("merge", "-q", "--no-edit", "left")
    assert {"It warms left.", "It warms right."} <= set(texts(kiln)) and problems(kiln) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_typed_by_hand(make, encoding):
    typed = (
        "# Cuisson vérifiée\n\n## FAILURE_PATHS\n* A heat over 900\n  is refused. (see kiln.py:2-3).\n1. No. (see x.py)"
    )
    project = make({"kiln.py": KILN, ".ethogram/units/Mine.MD": typed.replace("\n", "\r\n").encode(encoding)})
    assert project.handbook.get_unit_l3("mine")["title"] == "Cuisson vérifiée"
    assert (texts(project, "mine"), problems(project)) == (["A heat over 900 is refused."], {"No.": "withdrawn"})
    assert project.handbook.verify(accept=True)["unpinned"] == 1
    project.replace("kiln.py", "900", "950")
    assert problems(project) == {"A heat over 900 is refused.": "withdrawn", "No.": "withdrawn"}
    assert [path.name for path in (project.root / ".ethogram/units").iterdir()] == ["Mine.MD"]


def test_a_claim_edited_by_hand_keeps_its_lines_and_passes_the_gate(kiln):
    kiln.replace(UNIT, "It warms up.", "It adds 10 degrees.")
    kiln.replace(UNIT, "It cools down.", "It takes off 20 degrees.")
    assert problems(kiln) == {"It takes off 20 degrees.": "withdrawn"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("# Firing", "Firing", "line 1: A unit begins with its title"),
        ("## Permission", "## Permissions", "line 7: A heading is one of ## Trigger"),
        ("- It warms up.", "It warms up.", "line 13: Under a heading each line is an item"),
        (" (see `kiln.py::cool`)", "", "line 15: A claim ends with the code that it cites"),
        ("## Covers", "<<<<<<< HEAD\n## Covers", "line 17: It is a merge conflict's marker"),
        ("Heats the kiln.", "- Heats. (see fire)", "line 3: A claim goes under a heading"),
        ("format 3", "format 4", "Upgrade Ethogram"),
    ],
)
def test_what_cannot_be_read_is_named_by_its_line_and_never_overwritten(kiln, old, new, message):
    kiln.replace(UNIT, old, new)
    edited = (kiln.root / UNIT).read_bytes()
    assert message in kiln.handbook.verify()["broken"][0]["reason"]
    with pytest.raises(EthogramError, match="would overwrite"):
        kiln.handbook.submit_unit("firing", trigger=[claim("It fires.", "fire")])
    assert (kiln.root / UNIT).read_bytes() == edited


def test_a_readme_among_the_units_is_left_alone(kiln):
    kiln.write({".ethogram/units/README.md": "These are ours.\n"})
    assert problems(kiln) == {}
    with pytest.raises(EthogramError, match="is no unit"):
        kiln.handbook.submit_unit("readme", "Readme", trigger=[claim("It fires.", "fire")])


def test_nothing_that_is_committed_gives_a_secret_away(make):
    def stored(password):
        project = make({"db.py": f'def connect():\n    return dial(password="{password}", port=1)\n'}, password)
        project.handbook.submit_unit("db", "Database", trigger=[claim("It dials.", "db.py:2")])
        return project, "".join(path.read_text() for path in sorted(project.root.glob(".ethogram/*/*")))

    project, first = stored("hunter2-0")
    assert "hunter2" not in first
    project.replace("db.py", "hunter2-0", "hunter2-1")
    assert problems(project) == {"It dials.": "stale"}


@pytest.fixture
def released(make):
    """As release 0.1 wrote them, in format 2. It admitted that `LIMIT` is 5."""
    folder = Path(__file__).with_name("format_2")
    names = {".ethogram/units/commands.json": "commands.json", ".ethogram/overview.json": "overview.json"}
    stored = {path: (folder / name).read_bytes() for path, name in names.items()}
    return make(tomllib.loads((folder / "sources.toml").read_text("utf-8")) | stored)


def test_format_2_opens_whole_and_migrates_with_its_contradicted_claim(released):
    def pages():
        return released.handbook.get_unit_l3("commands"), released.handbook.get_overview()["trace"]

    released.replace("agent.py", "        return self.last", "        return self.last  # the reply")
    before = pages()
    assert len(texts(released, "commands")) == 7 and problems(released) == {"`LIMIT` is 5.": "withdrawn"}
    assert released.handbook.verify(accept=True)["saved"] == [".ethogram/units/commands.md", ".ethogram/overview.md"]
    assert pages() == before and list(released.root.glob(".ethogram/**/*.json")) == []
    assert "`LIMIT` is 3 (agent.py:1)" in released.handbook.verify()["withdrawn"][0]["reason"]


def test_a_stale_claim_of_format_2_stays_stale_when_its_unit_is_saved(released):
    released.replace("agent.py", "self.last = send(command)", "self.last = send(command.strip())")
    before = problems(released)
    released.handbook.submit_unit("commands", add=True, trigger=[claim("It approves.", "approved")])
    assert problems(released) == before and before["The reply is kept in `last`."] == "stale"
    assert "Unapproved commands are refused." not in before


def test_a_rule_of_format_2_is_not_accepted_onto_a_log_call(released):
    guard = 'if not self.approved(command):\n            raise PermissionError("The command is not approved")'
    released.replace("agent.py", guard, "log(command)")
    released.handbook.verify(accept=True)
    assert problems(released)["Unapproved commands are refused."] == "withdrawn"
