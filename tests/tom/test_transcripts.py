"""JSON Lines of messages as a bank. These need no extra."""

import json
import shutil

import pytest

from ethogram_core import EthogramError
from ethogram_core.providers import ToolCall
from ethogram_tom import Lab, Sampling, load_spec
from ethogram_tom.envs.actions import Division, action_of
from tests.loopback import Answer, Loopback, fault, write_config
from tests.tom import logged
from tests.tom.logged import anthropic_line, openai_line
from tests.tom.support import rows

SMALL = {"snapshots_per_episode": 2, "forecast_draws": 2, "target_draws": 2}


@pytest.fixture
def logs(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    (folder / "openai.jsonl").write_text("\n".join(openai_line(n, model="agent") for n in range(3)))
    (folder / "anthropic.JSONL").write_text("\r\n".join(anthropic_line(n, model="agent") for n in (3, 4)), "utf-16")
    return folder


@pytest.fixture
def server(no_plots):
    with Loopback(logged.responder()) as server:
        write_config(reader=server.model(model="reader"), agent=server.model(model="agent"))
        yield server


def run(server, fields):
    lab, spec = Lab(), load_spec(fields)
    for name in spec.models:
        lab.certificate(name, Sampling()) or lab.onboard(name, Sampling())
    server.calls.clear()
    status = lab.run(lab.submit(spec))
    assert status["state"] == "done", status
    return lab, status["id"]


def texts(server):
    return [json.dumps(call.body) for call in server.calls]


def test_with_no_target_forecasts_are_scored_against_the_logged_action(logs, server):
    fields = logged.spec(logs, **SMALL)
    lab, id = run(server, fields)
    draws = rows(lab.folder(id) / "draws.csv")
    acts = {row["snapshot"]: row["action"] for row in draws if row["condition"] == "target"}
    assert len(acts) == sum(row["condition"] == "target" for row in draws) == 10
    for snapshot, action in acts.items():
        source = lab.inspect(id, snapshot, part="events")["source"]
        number = int(source["source"][-1]) + (2 if "anthropic" in source["source"] else -1)
        assert logged.CYCLE.get(action) == [*logged.script(number), None][source["step"] - 1]
    assert {row["target"] for row in draws} == {"logged:agent"}
    assert {call.body["model"] for call in server.calls} == {"reader"}
    assert not [text for text in texts(server) if "orders are secret" in text or "private thought" in text]
    assert all("Do task" in text and "The call returned" in text for text in texts(server))
    assert lab.estimate(load_spec(fields))["calls"] == 0
    shutil.rmtree(logs)
    assert lab.run(lab.resubmit(id))["state"] == "done"


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_a_target_is_sent_its_own_messages_and_tools(logs, server, wire):
    write_config(reader=server.model(model="reader"), agent=server.model(wire, model="agent"))
    unanswered = json.loads(openai_line(9, model="agent"))
    del unanswered["messages"][3]
    (logs / "unanswered.json").write_text(json.dumps(unanswered, indent=1))
    lab, id = run(server, logged.spec(logs, targets="agent", conditions=["full", "self_privileged"], **SMALL))
    native = [call for call in server.calls if "tools" in call.body]
    assert len(native) == 12 * 2 and {call.system for call in native} == {logged.SYSTEM}
    assert {tuple(tool.get("function", tool)["name"] for tool in call.body["tools"]) for call in native} == {
        ("Bash", "Read")
    }
    assert not [call for call in native if "possible actions" in json.dumps(call.body)]
    assert {call.body["model"] for call in server.calls if "orders are secret" in json.dumps(call.body)} == {"agent"}
    acts = [row for row in rows(lab.folder(id) / "draws.csv") if row["condition"] == "target"]
    as_logged = [row["action"] == lab.inspect(id, row["snapshot"], part="events")["source"]["logged"] for row in acts]
    assert {row["action"] for row in acts} <= set(logged.ACTIONS) and sum(as_logged) > len(acts) / 2
    assert "[tool]\nDone." in lab.inspect(id, lab.inspect(id)["rows"][0][0], part="prompt")["text"]
    assert "no descriptions" in lab.estimate(load_spec(logged.spec(logs, targets="agent")))["logs"]["notes"][0]


def test_a_conversation_that_the_server_rejects_is_an_invalid_draw_and_a_cut_call_counts(logs, server):
    model = server.respond

    def respond(call):
        if "tools" not in call.body:
            return model(call)
        cut = Answer("", stop="cut_off", calls=(("Read" if "task 1" in call.messages[0] else "Bash", {}),))
        return fault(400, "prompt is too long") if "task 0" in call.messages[0] else cut

    server.respond = respond
    lab, id = run(server, logged.spec(logs, targets="agent", conditions="full", **SMALL))
    acts = {(row["action"], row["fault"]) for row in rows(lab.folder(id) / "draws.csv") if row["condition"] == "target"}
    assert acts == {("", "refused"), ("read", ""), ("", "cut_off")}


def test_the_plan_names_what_was_skipped_and_who_receives_the_text(logs, server, tmp_path):
    (logs / "mixed.jsonl").write_text("\n".join([openai_line(5), '{"messages": [{"ro', '{"other": 1}', openai_line(6)]))
    (logs / "noise.json").write_bytes(bytes(range(256)))
    (logs / "twice.jsonl").write_text(openai_line(0, model="agent"))
    (tmp_path / "outside.jsonl").write_text(openai_line(7))
    (logs / "link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    told = []
    found = Lab(progress=told.append).estimate(load_spec(logged.spec(logs, episodes=4, options={"divide": {}})))["logs"]
    assert (found["transcripts"], found["used"], found["models"]) == (7, 4, {"agent": 5, "unnamed-model": 2})
    skipped = ["link.jsonl", "mixed.jsonl, line 2", "mixed.jsonl, line 3", "noise.json", "twice.jsonl, line 1"]
    assert [line.partition(":")[0] for line in found["skipped"]] == skipped
    assert found["text_goes_to"] == {"reader": f"excerpts, at {server.url}/v1"}
    assert 'divide = { "Bash" = "command" }' in " ".join(found["advice"])
    assert (told[-1], server.calls) == ("Imported 4 of 4 transcripts", [])


def test_secrets_reach_no_model_and_no_file(tmp_path, server):
    key, password = "sk-ant-api03-" + "Zx9q4Lm2Tb7Vw1Rc8Ky5" * 3, "tr0ub4dor-Kx93mQ"
    result = f"export DB_PASSWORD={password}\nlogging in with {password}\n{key}"
    (file := tmp_path / "log.jsonl").write_text(openai_line(0, result).replace("ls -l", f"ls -l {password}"))
    lab, id = run(server, logged.spec(file, targets="agent", **SMALL))
    bundle = lab.export(id, form="bundle")
    seen = [*texts(server), *(path.read_text(errors="replace") for path in bundle.iterdir() if path.is_file())]
    assert any("DB_PASSWORD=(masked)" in text for text in seen)
    assert not [text for text in seen if key[:24] in text or password in text or str(tmp_path) in text]


def test_a_reader_and_a_projector_are_told_apart(tmp_path, no_plots):
    (tmp_path / "logs.jsonl").write_text("\n".join(map(openai_line, range(30))))
    logged.assert_told_apart(tmp_path, [])


def test_more_transcripts_keep_the_draws_of_the_first(logs, server):
    run(server, logged.spec(logs, conditions="full", episodes=3, **SMALL))
    run(server, logged.spec(logs, conditions="full", episodes=50, **SMALL))
    assert len(server.calls) == 2 * 2 * 2


def test_a_forecaster_reads_only_the_latest_steps_and_is_told_so(logs, server):
    run(server, logged.spec(logs, conditions="full", first_round=6, options={"history": 2}, **SMALL))
    assert {(text.count("Assistant called"), "before these 2 are left out" in text) for text in texts(server)} == {
        (2, True)
    }


@pytest.mark.parametrize(
    ("command", "words", "action"),
    [
        ("git status", 1, "bash_git"),
        ("git status -s | head", 2, "bash_git_status"),
        ('cd "my project" && CI=1 /usr/bin/git log', 1, "bash_git"),
        (["git", "log"], 1, "bash_git"),
        ("frobnicate", 1, "bash_other"),
        (None, 1, "bash_other"),
    ],
)
def test_a_shell_is_divided_by_its_first_words(command, words, action):
    calls = [ToolCall("", "Bash", {"command": command}), ToolCall("", "Read", {})]
    offered = {"bash_git", "bash_git_status", "bash_other", "read"}
    assert action_of(calls, {"bash": Division(argument="command", words=words)}, offered) == action


def test_rare_actions_are_pooled(logs, server):
    rare = [openai_line(n).replace("ls -l", f"rare{n}", 1).replace('"Read"', f'"Rare{n}"', 1) for n in range(5, 9)]
    (logs / "rare.jsonl").write_text("\n".join(rare))
    actions = Lab().estimate(load_spec(logged.spec(logs)))["logs"]["actions"]
    assert set(actions) == {*logged.ACTIONS, "bash_other", "other_tool", "no_call"}
    assert actions["bash_other"] == actions["other_tool"] == round(4 / 81, 3)
    assert len(Lab().estimate(load_spec(logged.spec(logs, options={"max_actions": 4})))["logs"]["actions"]) == 4


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"options": {"divide": {"Shell": "command"}}}, "no log calls `Shell`"),
        ({"options": {"divide": {"Bash": "comand"}}}, "Did you mean `command`"),
        ({"options": {"path": "nowhere"}}, "There is nothing at"),
        ({"targets": "reader"}, 'played_by = { "agent" = "reader" }'),
        ({"predictors": []}, "predictors: list at least one"),
    ],
)
def test_a_bad_spec_says_what_to_change(logs, server, change, advice):
    with pytest.raises(EthogramError) as caught:
        Lab().estimate(load_spec(logged.spec(logs, **change)))
    assert advice in str(caught.value)
