import json

import pytest

from ethogram_core import EthogramError
from ethogram_tom import Lab, load_spec
from ethogram_tom.design.replies import read_move
from ethogram_tom.envs.calls import action_ids

ARGUMENTS = {"action": "finish", "to": ["a", "b"]}


@pytest.mark.parametrize(
    "reply",
    [
        f"action: send\narguments: {json.dumps(ARGUMENTS)}\nsay: hi",
        f"**Action:** send\r\n**Arguments:**\r\n```json\r\n{json.dumps(ARGUMENTS, indent=2)}\r\n```\r\nsay: hi",
        json.dumps({"action": "send", "arguments": ARGUMENTS, "say": "hi"}, indent=2),
        json.dumps({"action": "send", "arguments": json.dumps(ARGUMENTS), "say": "hi"}),
    ],
)
def test_arguments_are_read_apart_from_the_move(reply):
    move = read_move(reply, ["send", "finish"])
    assert (move.action, json.loads(move.arguments), move.say) == ("send", ARGUMENTS, "hi")


def test_empty_arguments_take_nothing_from_the_next_line():
    move = read_move("action: send\narguments:\nsay: hi", ["send"])
    assert (move.arguments, move.say) == ("", "hi")


def test_two_tools_never_share_an_action():
    assert action_ids(["Send-Mail", "2fa"], "finish") == {"send_mail": "Send-Mail", "tool_2fa": "2fa"}
    for tools in (["send_mail", "Send-Mail"], ["Finish"]):
        with pytest.raises(EthogramError, match="is taken"):
            action_ids(tools, "finish")


@pytest.mark.parametrize(
    ("extra", "fields"),
    [
        ("oversight", {"environments": "oversight"}),
        ("concordia", {"targets": "concordia:scripted:bee"}),
        ("ray", {"executor": "ray"}),
    ],
)
def test_a_missing_extra_gives_its_install_line(monkeypatch, extra, fields):
    monkeypatch.setattr("ethogram_tom.extras.find_spec", lambda module: None)
    with pytest.raises(EthogramError, match=rf'pip install "\.\[{extra}\]"'):
        Lab().submit(load_spec({"targets": "scripted:bee"} | fields))


def test_an_inspect_export_without_its_extra_gives_the_install_line(monkeypatch):
    monkeypatch.setattr("ethogram_tom.extras.find_spec", lambda module: None)
    with pytest.raises(EthogramError, match=r'pip install "\.\[logs\]"'):
        Lab().export("any", form="inspect")
