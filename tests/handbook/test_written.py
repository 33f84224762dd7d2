import json
from pathlib import Path

import pytest

from ethogram_core import EthogramError
from tests.project import likely, whys

PACING = {
    "id": "pacing",
    "title": "Pacing of reminders",
    "summary": "Decides the breathing space between two emails.",
    "trigger": [{"text": "Each round runs it.", "evidence": ["run_round"]}],
    "state_changes": [
        {
            "text": "The breathing space is stored in `next_touch_at`.",
            "evidence": ["schedule_next_followup", "record_first_send"],
            "facts": ["writes contacts.next_touch_at"],
        }
    ],
    "success_path": [{"text": "It reminds whoever is due.", "evidence": ["send_due_followups"]}],
}


def ids(project):
    return [unit["id"] for unit in project.handbook.get_overview()["units"]]


def members(project, unit):
    return {member.partition("::")[2] for member in project.handbook.get_unit_l3(unit, field="members")["members"]}


def test_a_written_unit_takes_the_functions_that_it_cites(mailer):
    assert mailer.handbook.submit_unit(**PACING)["accepted"] == 3
    assert ids(mailer)[0] == "pacing" and members(mailer, "Cadence") == {"Cadence.__init__"}
    assert {"Cadence.send_due_followups", "Sender.record_first_send"} <= members(mailer, "pacing")
    assert "run_round" not in members(mailer, "pacing")
    added = [c["text"] for c in mailer.handbook.get_unit_l3("pacing")["state_changes"] if c["author"] == "derived"]
    assert any("contacts.touches" in text for text in added)


def test_accepting_reads_each_unit_file_a_fixed_number_of_times(mailer, monkeypatch):
    unit = json.dumps({"title": "A", "trigger": [{"text": "It sends.", "evidence": "transmit"}]})
    mailer.write({f".ethogram/units/u{number}.json": unit for number in range(40)})
    reads, read_bytes = [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: reads.append(path.name) or read_bytes(path))
    assert mailer.handbook.verify(accept=True)["unpinned"] == 0
    assert reads.count("u0.json") == reads.count("u0.md") == 1


def test_evidence_comes_whole_where_it_fits_and_can_be_numbered(make):
    def function(name, lines):
        return f"def {name}():\n" + "".join(f"    value = compute(value, {n}, 'some padding')\n" for n in range(lines))

    handbook = make({"a.py": "\n".join(map(function, "abcd", (50, 55, 60, 300)))}).handbook
    for numbered in (False, True):
        answer = handbook.resolve_evidence(["a.py::d", "a.py::b", "a.py::c", "a.py::a"], numbered=numbered)
        assert ["more" in result for result in answer["results"]] == [True, False, False, False]
        assert answer["results"][1]["source"].startswith("53 def b():\n54 " if numbered else "def b():\n  ")
        assert len(answer.text) < 10_000


def test_written_prose_leads_to_code_that_never_uses_the_words(mailer):
    request = "lengthen the breathing space"
    assert not likely(mailer.handbook.find_change_sites(request))
    mailer.handbook.submit_unit(**PACING)
    answer = mailer.handbook.find_change_sites(request)
    assert likely(answer) == ["mailer/cadence.py", "mailer/sender.py"]
    assert "the handbook cites it" in whys(answer, "mailer/cadence.py")


def test_resubmitting_loses_nothing(mailer):
    mailer.handbook.submit_unit(**PACING)
    path = mailer.root / ".ethogram/units/pacing.md"
    before = path.read_bytes()
    mailer.handbook.submit_unit(**PACING)
    assert mailer.handbook.submit_unit("pacing", trigger=[{"text": "x", "evidence": ["nope"]}])["saved"] is None
    assert path.read_bytes() == before
    mailer.handbook.submit_unit("pacing", add=True, trigger=[{"text": "So does main.", "evidence": ["main"]}])
    page = mailer.handbook.get_unit_l3("pacing")
    written = [[claim["author"] for claim in page[field]].count("agent") for field in ("trigger", "success_path")]
    assert (written, page["title"]) == ([2, 1], PACING["title"])
    assert mailer.handbook.submit_unit("pacing", summary="Uses `Scheduler`.")["rejected"][0]["field"] == "summary"
    assert mailer.handbook.get_unit_l3("pacing")["summary"] == PACING["summary"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_typed_by_hand(mailer, encoding):
    typed = {
        "Title": "Envoi vérifié",
        "trigger": [{"text": "True.", "evidence": "transmit"}, {"text": "`false_`", "evidence": ["main"]}],
    }
    mailer.write(
        {
            ".ethogram/units/Mine.JSON": json.dumps(typed, indent=1, ensure_ascii=False)
            .replace("\n", "\r\n")
            .encode(encoding)
        }
    )
    page = mailer.handbook.get_unit_l3("mine")
    assert (page["title"], [claim["text"] for claim in page["trigger"]]) == ("Envoi vérifié", ["True."])
    assert mailer.handbook.verify()["unpinned"] == 2
    report = mailer.handbook.verify(accept=True)
    assert (report["unpinned"], len(report["withdrawn"])) == (1, 1)
    assert [path.name for path in (mailer.root / ".ethogram/units").iterdir()] == ["mine.md"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"title": "A",', "not valid JSON"),
        ('{\n<<<<<<< HEAD\n"title": "A"\n=======\n>>>>>>> b\n}', "merge conflict"),
        ('{"format": 3, "title": "A"}', "Upgrade Ethogram"),
        ('{"title": "A", "triger": []}', "Did you mean `trigger`"),
        ("[" * 100_000, "nested too deeply"),
        ("", "not valid JSON"),
        ('// Pacing\n{"title": "A // B"}', "line 1 column 1"),
        ('{\r\n"title": "A" # mine\r\n}', "line 2 column 14"),
        ('Here it is:\n```json\n{"title": "A"}\n```\nEnjoy.', "line 1 column 1"),
    ],
)
def test_a_broken_file_is_named_and_never_overwritten(mailer, content, reason):
    mailer.write({".ethogram/units/pacing.json": content.encode()})
    assert reason in mailer.handbook.verify()["broken"][0]["reason"]
    assert mailer.handbook.get_overview()["skipped"][0]["path"] == ".ethogram/units/pacing.json"
    with pytest.raises(EthogramError, match=r"pacing\.json"):
        mailer.handbook.submit_unit(**PACING)
    assert (mailer.root / ".ethogram/units/pacing.json").read_bytes() == content.encode()


@pytest.mark.parametrize("unit_id", ["../x", "a/b", " ", "con", "overview", "a" * 200, ".hidden"])
def test_an_id_is_a_safe_file_name(mailer, unit_id):
    with pytest.raises(EthogramError, match=r"unit's `?id"):
        mailer.handbook.submit_unit(**PACING | {"id": unit_id})


def test_rename_merge_split_and_retire(mailer):
    handbook = mailer.handbook
    handbook.submit_unit(**PACING)
    handbook.reorganise_units("rename", ["mailer.inbox"], id="replies", title="Reading replies")
    assert "mailer.inbox" not in ids(mailer) and handbook.get_unit_l3("replies")["trigger"][0]["author"] == "derived"
    both = members(mailer, "pacing") | members(mailer, "replies")
    handbook.reorganise_units("merge", ["pacing", "replies"], id="after", title="After the first email")
    assert members(mailer, "after") == both and not {"pacing", "replies"} & set(ids(mailer))
    handbook.reorganise_units("split", ["after"], id="due", members=["Cadence.send_due_followups"])
    assert members(mailer, "due") == {"Cadence.send_due_followups"}
    assert handbook.get_unit_l3("due")["success_path"][0]["text"] == "It reminds whoever is due."
    assert handbook.verify()["claims"] == 3
    copies = handbook.reorganise_units("retire", ["after", "due"])["retired"]
    assert "mailer.inbox" in ids(mailer) and "whoever is due" in Path(copies["due"]).read_text()
    with pytest.raises(EthogramError, match="nothing to retire"):
        handbook.reorganise_units("retire", ["mailer.inbox"])
    with pytest.raises(EthogramError, match="already a unit"):
        handbook.reorganise_units("rename", ["mailer.inbox"], id="mailer.cli")


def test_the_brief_leads_through_the_whole_handbook_and_then_what_is_stale(mailer):
    handbook, modules = mailer.handbook, {"inbox": "classify_reply", "sender": "transmit"}
    handbook.submit_units([{"id": name, "covers": [f"mailer/{name}.py"]} for name in modules])
    for name, function in modules.items():
        brief = handbook.get_writing_brief()
        assert brief["unit"] == name and f"def {function}" in brief["source"][f"mailer/{name}.py"]
        assert handbook.submit_unit(name, success_path=[{"text": "It works.", "evidence": [function]}])["accepted"]
    assert handbook.get_writing_brief()["unit"] == "overview"
    assert handbook.submit_overview("Sends mail.", [{"text": "It starts.", "evidence": ["main"]}])["accepted"]
    overview = handbook.get_overview()
    assert overview["summary"].startswith("Sends mail.") and overview["trace"][0]["author"] == "agent"
    assert handbook.get_writing_brief()["unit"] is None
    mailer.replace("mailer/inbox.py", '"replied"', '"answered"')
    brief = handbook.get_writing_brief()
    assert (brief["todo"], [claim["text"] for claim in brief["rewrite"]]) == (["inbox (stale)"], ["It works."])
    assert '"answered"' in brief["source"]["mailer/inbox.py"]


def test_a_claim_whose_constant_is_gone_is_withdrawn_for_that_alone(make):
    project = make({"a.py": "ROOM = 900\nSHARE = 0.25\ndef cut(text):\n    return text[: int(ROOM * SHARE)]\n"})
    claim = {"text": "A text is cut to fit `ROOM`, which is 900.", "evidence": ["ROOM", "cut"]}
    project.handbook.submit_unit("cutting", "Cutting", "It cuts.", edge_cases=[claim])
    project.write({"a.py": "SHARE = 0.25\ndef cut(text):\n    return text[: int(len(text) * SHARE)]\n"})
    assert [one["reason"] for one in project.handbook.verify()["withdrawn"]] == ["a.py::ROOM is gone"]


@pytest.mark.parametrize("now", [3, 5])
def test_a_proved_bound_that_moves_by_one_withdraws_its_claim(make, now):
    code = "MOST = 4\ndef remind(contact):\n    if contact.touches >= MOST:\n        return\n    send(contact)\n"
    project = make({"a.py": code})
    claim = {"text": "A contact who has had at least 4 emails (`MOST`) gets no more.", "evidence": ["a.py:3-4"]}
    project.handbook.submit_unit("reminding", "Reminding", "It reminds.", permission=[claim])
    project.replace("a.py", "MOST = 4", f"MOST = {now}")
    (withdrawn,) = project.handbook.verify()["withdrawn"]
    assert f"is {now}" in withdrawn["reason"]
