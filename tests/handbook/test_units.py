import json

import pytest

from ethogram_core import EthogramError
from ethogram_handbook.claims.units.view import FIELDS


def texts(page, field):
    return "\n".join(claim["text"] for claim in page[field])


def test_the_overview_traces_a_request_through_units_that_cross_files(mailer):
    overview = mailer.handbook.get_overview()
    assert overview["trace"][0]["text"].startswith("A request enters at `main`")
    assert "Sender.deliver" in texts(overview, "trace")
    assert {step["unit"] for step in overview["trace"]} <= {unit["id"] for unit in overview["units"]}
    assert sum(len(unit["files"]) > 1 for unit in overview["units"]) >= len(overview["units"]) / 2
    assert overview["gate"]["links"] == overview["gate"]["links_resolved"] >= len(overview["trace"])
    assert overview["gate"]["rejected"] == 0


def test_the_trace_passes_wrappers_to_reach_the_loop(make):
    wrappers = "".join(f"def wrap_{at}(agent: Agent):\n    wrap_{at + 1}(agent)\n" for at in range(8))
    source = (
        "class Agent:\n    def run(self): ...\n"
        "class Looping(Agent):\n    def run(self):\n        while self.think():\n            pass\n"
        "    def think(self):\n" + "        print(self)\n" * 60
    )
    source += f"{wrappers}def wrap_8(agent: Agent):\n    agent.run()\ndef main():\n    wrap_0(Looping())\n"
    overview = make({"agent.py": source}).handbook.get_overview()
    assert "`main` reaches" in texts(overview, "trace")
    assert "`Looping.run` calls `Looping.think`" in texts(overview, "trace")
    assert overview["gate"]["rejected"] == 0


def test_every_function_is_in_exactly_one_unit(mailer):
    units = mailer.handbook.get_overview()["units"]
    members = [m for unit in units for m in mailer.handbook.get_unit_l3(unit["id"], field="members")["members"]]
    functions = {id_ for id_, kind in mailer.handbook.graph().nodes(data="kind") if kind == "function"}
    assert len(members) == len(set(members)) and functions <= set(members)


def test_claims_say_something_specific(mailer):
    send = mailer.handbook.get_unit_l3("Sender.send_batch")
    write = next(claim for claim in send["state_changes"] if "next_touch_at" in claim["text"])
    assert "timedelta(days=3)" in write["text"] and "Cadence.schedule_next_followup" in write["text"]
    assert (write["author"], write["status"]) == ("derived", "verified")
    assert write["evidence"][0]["symbol"] == "Sender.record_first_send"
    assert "`run_round` calls `Sender.send_batch`" in texts(send, "trigger")
    assert "when `self.dry_run`" in texts(send, "permission")
    assert "catches `smtplib.SMTPRecipientsRefused` from `transmit`" in texts(send, "failure_paths")
    assert "uses the network" in texts(send, "success_path")
    assert "Auto-Submitted" in texts(mailer.handbook.get_unit_l3("handle_reply"), "edge_cases")


def test_ids_survive_small_edits(mailer):
    def ids():
        return {unit["id"] for unit in mailer.handbook.get_overview()["units"]}

    before = ids()
    mailer.replace("mailer/sender.py", "        sent = 0\n", "        sent = 0\n        log.info('starting')\n")
    mailer.replace(
        "mailer/inbox.py", "def fetch_replies", "def is_spam(reply):\n    return False\n\n\ndef fetch_replies"
    )
    mailer.replace("mailer/inbox.py", '!= "no":', '!= "no" or is_spam(reply):')
    assert ids() == before


def test_a_large_project_has_stages_and_every_answer_fits(make):
    def module(n):
        body = "    if not thing_{0}:\n        raise ValueError('thing {0} is not there')\n    shared.core()\n"
        return "from app import shared\n" + "".join(
            f"def work_{n}_{i}(thing_{i}):\n{body.format(i)}" for i in range(60)
        )

    files = {f"app/part{p}/mod{m}.py": module(f"{p}x{m}") for p in range(6) for m in range(5)}
    guards = "".join(f"    if x == {n}:\n        raise ValueError('not {n}')\n" for n in range(80))
    handbook = make(files | {"app/shared.py": f"def core(x=0):\n{guards}"}).handbook
    overview = handbook.get_overview()
    assert sum(stage["functions"] for stage in overview["stages"]) == 1801
    stage = handbook.get_overview(overview["stages"][1]["id"])
    page = handbook.get_unit_l3("core")
    callers = handbook.trace_symbol("core")
    source = handbook.resolve_evidence(["app/part0/mod0.py", "app/part0/mod1.py"])
    assert all(len(json.dumps(answer)) < 10_000 for answer in (overview, stage, page, callers, source))
    assert set(FIELDS) <= page.keys()
    assert callers["total"] == 1800 and f"offset {len(callers['links'])}" in callers["more"]
    assert handbook.trace_symbol("core", offset=1799)["links"][0]["path"] == "app/part5/mod4.py"
    assert "app/part0/mod1.py:" in source["results"][1]["more"]


def test_wrong_names_get_the_nearest(mailer):
    with pytest.raises(EthogramError, match="nearest are inbox"):
        mailer.handbook.get_unit_l3("inbx")
    with pytest.raises(EthogramError, match="no stages"):
        mailer.handbook.get_overview("core")


def test_an_empty_project(make):
    handbook = make({}).handbook
    assert handbook.get_overview()["units"] == []
    assert handbook.find_change_sites("anything")["files"] == []
