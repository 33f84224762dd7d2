"""From an outline to a written handbook: briefs, cheap edits and coverage."""

import pytest

from ethogram_core import EthogramError

FERRY = {
    "ferry/limits.py": "MOST_CARS = 4 * 10\n",
    "ferry/deck.py": """
        import os

        from ferry.limits import MOST_CARS

        TICKETS = ("car", "van", "lorry")


        class Deck:
            def board(self, car):
                if len(self.cars) >= MOST_CARS:
                    raise OverflowError("The deck is full, wait for the next")
                self.cars = [*self.cars, car]

            def sail(self):
                # Never in a storm.
                if os.environ.get("FERRY_STORM"):
                    return False
                self.is_sailing = True
    """,
    "ferry/night.py": "from ferry.deck import Deck\nclass NightDeck(Deck):\n    def board(self, car): pass\n",
    "ferry/main.py": """
        from ferry.deck import Deck


        def main():
            try:
                Deck().board("van")
            except OverflowError as error:
                if "deck is full" in str(error):
                    return 1
    """,
    "web/tickets.ts": 'export const KINDS = ["car", "van", "lorry"];\n',
}
FULL = {"text": "The deck takes `MOST_CARS`, which is 40.", "evidence": ["ferry/deck.py:10-11"]}
STORM = {"text": "It stays in harbour in a storm.", "evidence": ["ferry/deck.py:16-17"]}
OUTLINE = [
    {"id": "boarding", "title": "Boarding a car", "stage": "Harbour", "covers": ["Deck.board", "TICKETS"]},
    {"id": "sailing", "title": "Setting sail", "stage": "Sea", "covers": ["Deck.sail"]},
]


@pytest.fixture
def ferry(make):
    project = make(FERRY)
    assert [unit["saved"] for unit in project.handbook.submit_units(OUTLINE)["units"]] == [True, True]
    return project


def written(handbook, unit, field):
    return [claim for claim in handbook.get_unit_l3(unit)[field] if claim["author"] != "derived"]


def test_the_first_brief_is_the_project_from_facts_and_asking_writes_nothing(make):
    project = make(FERRY)
    brief = project.handbook.get_writing_brief()
    assert (brief["unit"], brief["settings"]) == ("outline", "FERRY_STORM")
    assert brief["entry_points"][0].startswith("ferry/main.py::main")
    assert (brief["modules"][0]["path"], brief["modules"][0]["used_by"]) == ("ferry/deck.py", 2)
    functions = project.handbook.get_writing_brief("outline", covers=["ferry/deck.py"])["functions"]
    assert functions == {"ferry/deck.py": "Deck.board 4, .sail 5"}
    assert not (project.root / ".ethogram").exists()


def test_a_brief_holds_what_decides_and_what_must_change_with_it(ferry):
    brief = ferry.handbook.get_writing_brief()
    assert (brief["unit"], brief["remaining"]) == ("boarding", 3)
    assert "if len(self.cars) >= MOST_CARS:" in brief["source"]["ferry/deck.py"]
    assert brief["source"]["ferry/limits.py"] == "1 MOST_CARS = 4 * 10"
    assert brief["overrides"] == ["Deck.board: ferry/night.py::NightDeck.board"]
    message, copy = brief["together"]
    assert "ferry/deck.py:11 and ferry/main.py:8" in message and "web/tickets.ts:1" in copy
    assert "# Never in a storm." in ferry.handbook.get_writing_brief(covers=["Deck.sail"]).text


def test_code_too_long_for_a_brief_keeps_its_limits_and_says_what_is_left_out(make):
    filler = "".join(f"    row_{n} = shape(rows, name_{n}, other_{n})\n    log.debug('at {n}')\n" for n in range(300))
    limit = "    if turns > MOST_TURNS:\n        raise TimeoutError\n"
    handbook = make({"loop.py": f"MOST_TURNS = 25\n\n\ndef run(rows, turns):\n{filler}{limit}{filler}"}).handbook
    brief = handbook.get_writing_brief(covers=["run"])
    assert all(
        line in brief.text for line in ("1 MOST_TURNS = 25", "605  if turns > MOST_TURNS:", "raise TimeoutError")
    )
    assert len(brief.text) < 10_000 and "log.debug" not in brief.text and ", in run." in brief["left_out"]
    further = handbook.get_writing_brief(covers=["run"], offset=int(brief["left_out"].split()[4].strip(",")))
    rows = [{line for line in one.text.splitlines() if "shape(" in line} for one in (brief, further)]
    assert rows[1] and rows[0].isdisjoint(rows[1])


@pytest.mark.parametrize(
    "arguments", [{"unit": "bording"}, {"covers": ["ferry/dock.py"]}, {"unit": "x", "review": True}]
)
def test_an_unknown_name_is_an_error_and_never_another_units_brief(ferry, arguments):
    with pytest.raises(EthogramError, match=r"bording|dock|'x'"):
        ferry.handbook.get_writing_brief(**arguments)


def test_a_condition_is_never_shown_in_part_and_a_cut_statement_says_so(make):
    tests = "".join(f"        and hold.is_{name}\n" for name in "abcdefghijk")
    call = "    hold.note(\n" + "        LIMIT,\n" * 40 + "    )\n"
    filler = "".join(f"    row_{n} = shape(hold, name_{n}, other_{n})\n" for n in range(400))
    guard = f"    if (\n        hold.size > LIMIT\n{tests}    ):\n        return\n"
    source = f"LIMIT = 9\ndef load(hold):\n{guard}{call}{filler}"
    handbook = make({"hold.py": source}).handbook
    text = handbook.get_writing_brief(covers=["load"]).text
    assert "hold.is_k" in text and "…\n" in text.partition("hold.note(LIMIT, LIMIT")[2][:200]
    handbook.submit_unit(permission=[{"text": "A large hold is left.", "evidence": ["hold.py:4-5"]}])
    assert "hold.is_k" in handbook.get_writing_brief(review=True).text


def test_the_overviews_brief_keeps_the_calls_that_lead_on(make):
    flags = "".join(f"    if os.environ.get('FLAG_{n}'):\n        raise SystemExit({n})\n" for n in range(300))
    turn = "def turn(job):\n" + "    job.step()\n" * 40
    handbook = make({"cli.py": f"import os\ndef main(job):\n{flags}    while job:\n        turn(job)\n{turn}"}).handbook
    assert handbook.get_writing_brief("overview")["source"]["cli.py"].endswith("603  while job:\n604   turn(job)")


def test_one_bad_unit_of_several_does_not_stop_the_others(ferry):
    units = [
        {"id": "boarding", "permission": [FULL]},
        {"id": "x", "guards": []},
        {"id": "sailing", "permission": [STORM]},
    ]
    result = ferry.handbook.submit_units(units)
    assert (result["accepted"], [unit["saved"] for unit in result["units"]]) == (2, [True, False, True])
    assert result["units"][0]["verified"] == 1 and "no field guards" in result["units"][1]["rejected"][0]["reason"]


def test_a_claim_with_no_unit_joins_the_one_that_covers_its_code(ferry):
    handbook, late = ferry.handbook, {"text": "A full deck gives 1.", "evidence": ["ferry/main.py:8-9"]}
    assert handbook.submit_unit(permission=[FULL])["id"] == "boarding"
    result = handbook.submit_unit(permission=[STORM, late, {"text": "Lost.", "evidence": ["nowhere"]}])
    assert [unit["id"] for unit in result["units"]] == ["sailing", "ferry.main"]
    assert [one["text"] for one in result["rejected"]] == ["Lost."]
    (claim,) = written(handbook, "sailing", "permission")
    handbook.submit_unit(permission=[STORM | {"id": claim["id"], "text": "A storm keeps it in."}])
    assert [(one["id"], one["text"]) for one in written(handbook, "sailing", "permission")] == [
        (claim["id"], "A storm keeps it in.")
    ]
    assert handbook.submit_unit(remove=[claim["id"]])["removed"] == [claim["id"]]
    assert written(handbook, "sailing", "permission") == [] and len(written(handbook, "boarding", "permission")) == 1
    with pytest.raises(EthogramError, match="Give the unit's `id`"):
        handbook.submit_unit(title="No id")


def test_a_reviewer_gets_only_the_cited_claims_each_over_its_code(ferry):
    ferry.handbook.submit_unit(permission=[FULL, STORM | {"evidence": ["ferry/deck.py:17"]}])
    (claim,) = ferry.handbook.get_writing_brief(review=True)["claims"]
    assert (claim["unit"], claim["field"], claim["status"]) == ("sailing", "permission", "cited")
    assert claim["evidence"][0]["code"] == '16 if os.environ.get("FERRY_STORM"):\n17  return False'


def test_a_units_page_shows_the_cited_code_and_its_proof(ferry):
    ferry.handbook.submit_unit(permission=[FULL])
    text = ferry.handbook.get_unit_l3("boarding").text
    assert "    10 if len(self.cars) >= MOST_CARS:" in text and "(ferry/limits.py:1)" in text


def test_written_claims_take_a_pages_room_before_their_code_and_before_facts(make):
    guards = "".join(f"    if size == {n}:\n        raise ValueError('{'no ' * 30}')\n" for n in range(90))
    handbook = make({"sizes.py": f"def check(size):\n{guards}"}).handbook
    claims = [{"text": f"Size {n} is refused.", "evidence": [f"sizes.py:{2 * n + 2}-{2 * n + 3}"]} for n in range(90)]
    assert handbook.submit_unit("sizes", failure_paths=claims)["accepted"] == 90
    shown = handbook.get_unit_l3("sizes")["failure_paths"]
    assert [claim["text"] for claim in shown] == [claim["text"] for claim in claims]
    assert "code" in shown[0]["evidence"][0] and "code" not in shown[-1]["evidence"][0]


def test_coverage_counts_what_current_claims_cite_and_names_the_gaps(ferry):
    handbook = ferry.handbook
    handbook.submit_unit(permission=[FULL, STORM])
    coverage = handbook.get_overview()["coverage"]
    assert coverage == handbook.verify()["coverage"] == handbook.get_writing_brief("outline")["coverage"]
    assert [tuple(coverage[kind].values()) for kind in ("guards", "writes", "settings", "entry_points")] == [
        (2, 3),
        (0, 2),
        (1, 1),
        (0, 1),
    ]
    assert coverage["gaps"][0] == {"path": "ferry/deck.py", "guards": 0, "writes": 2}
    ferry.replace("ferry/deck.py", "return False", "return None")
    assert handbook.verify()["coverage"]["settings"] == {"reached": 0, "total": 1}
    assert handbook.get_writing_brief()["rewrite"][0]["text"] == STORM["text"]


@pytest.mark.parametrize("count", [29, 120])
def test_every_written_unit_is_listed_by_title_in_the_overview_or_its_stage(make, count):
    handbook = make({"all.py": "".join(f"def step_{n}(): pass\n" for n in range(count))}).handbook
    units = [
        {
            "id": f"step-{n}",
            "title": f"Taking step number {n}",
            "summary": "It is long. " * 30,
            "stage": f"Act {n % 3}",
            "covers": [f"step_{n}"],
        }
        for n in range(count)
    ]
    for at in range(0, count, 60):
        handbook.submit_units(units[at : at + 60])
    overview = handbook.get_overview()
    pages = [overview, *(handbook.get_overview(stage["id"]) for stage in overview.get("stages", ()))]
    assert sorted(unit["title"] for page in pages for unit in page["units"]) == sorted(unit["title"] for unit in units)
    assert len(pages) == (1 if count == 29 else 4) and all(len(page.text) < 10_000 for page in pages)


def test_the_written_harness_takes_the_place_of_facts_and_fills_its_topics(ferry):
    handbook = ferry.handbook
    handbook.submit_unit(permission=[STORM])
    dispatch = {"text": "`sail` does the work.", "evidence": ["Deck.sail"]}
    handbook.submit_overview("A ferry.", [dispatch], harness={"tool_dispatch": [dispatch]})
    assert {part: sites[0]["symbol"] for part, sites in handbook.get_overview()["harness"].items()} == {
        "entry": "main",
        "tool_dispatch": "Deck.sail",
    }
    assert [item["name"] for item in handbook.get_overview(topic="tools")["items"]] == ["tool_dispatch", "sailing"]


def long_module(rule):
    return rule + "".join(f"def shape_{n}(row):\n    row = tidy(row, {n % 2})\n    return row\n" for n in range(400))


def test_a_rule_is_shown_on_few_lines_with_what_it_tests_and_what_it_leads_to(make):
    rule = """\
def send(job, most=20):
    waited = job.now - job.since
    job.tidy()
    if job.is_urgent:
        job.push()
    elif waited > most:  # in minutes
        raise TimeoutError(
            "The job has waited for so long that nobody "
            "can want it any more"
        )
"""
    text = make({"post.py": long_module(rule)}).handbook.get_writing_brief(covers=["post.py"]).text
    assert "1 def send(job, most=20):\n2  waited = job.now - job.since\n" in text
    assert (
        '4  if job.is_urgent:\n5   job.push()\n6  elif waited > most:\n7-10   raise TimeoutError("The job has' in text
    )
    assert 'that nobody…")' in text


def test_a_secret_stays_masked_when_its_statement_is_joined_or_cut(make):
    rule = f"""def log_in(tries):
    if tries > 3:
        return connect(
            password=SecretStr(
                "hunter2"
            ),
            passphrase="hunter2 {"x9 Qz7" * 12}",
        )
"""
    text = make({"db.py": long_module(rule)}).handbook.get_writing_brief(covers=["db.py"]).text
    assert "return connect(password=" in text and "hunter2" not in text


def test_a_folder_can_be_covered_and_ranges_share_their_path(ferry):
    claim = {"text": "A full deck or a storm stops it.", "evidence": ["ferry/deck.py:10-11,16"]}
    ferry.handbook.submit_unit("all", covers=["ferry/"], permission=[claim])
    (stored,) = written(ferry.handbook, "all", "permission")
    assert [(one["start"], one["end"]) for one in stored["evidence"]] == [(10, 11), (16, 16)]
    assert "ferry/night.py" in ferry.handbook.get_writing_brief("all")["source"]


def test_outlined_units_share_the_room_by_how_much_they_cover(make, monkeypatch):
    monkeypatch.setattr("ethogram_handbook.authoring.briefs.choosing._ALL_BRIEFS", 6000)
    handbook = make({"big.py": long_module(""), "small.py": long_module("")[:5000].rpartition("def")[0]}).handbook
    handbook.submit_units([{"id": name, "covers": [f"{name}.py"]} for name in ("big", "small")])
    big, small = (len(handbook.get_writing_brief(name).text) for name in ("big", "small"))
    assert 1.5 * small < big and big + small <= 6000


def test_the_reply_to_a_units_first_claims_names_the_rules_that_none_cites(ferry):
    late = {"text": "A full deck gives 1.", "evidence": ["ferry/main.py:8-9"]}
    first = ferry.handbook.submit_unit(
        "sailing", state_changes=[{"text": "It sails.", "evidence": ["ferry/deck.py:18"]}]
    )
    assert first["uncited"] == "ferry/deck.py:16"
    assert "uncited" not in ferry.handbook.submit_unit("sailing", edge_cases=[late], add=True)
