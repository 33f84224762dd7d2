import json

import pytest
from click.testing import CliRunner

from ethogram.cli import main


@pytest.fixture
def run(mailer, monkeypatch):
    monkeypatch.chdir(mailer.root / "mailer")
    return lambda *arguments, **options: CliRunner().invoke(main, list(map(str, arguments)), **options)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["overview"], "Sender in mailer/sender.py"),
        (["unit", "Sender.deliver"], "next_touch_at"),
        (["locate", "change", "the follow-up gap"], "likely mailer/sender.py"),
        (["resolve", "FOLLOWUP_GAP"], "FOLLOWUP_GAP = timedelta(days=3)"),
        (["trace", "flag:--dry-run", "readers"], "run_round"),
        (["index"], "8 files"),
        (["check"], "no change"),
    ],
)
def test_commands_print_text_or_json(run, arguments, expected):
    result = run(*arguments)
    assert (result.exit_code, expected in result.stdout) == (0, True), result.output
    assert json.loads(run(*arguments, "--json").stdout)["index_complete"] is True


def test_exit_codes(run, mailer):
    mailer.replace("mailer/cadence.py", "days=3", "days=4")
    missed = run("check")
    assert missed.exit_code == 1 and "mailer/sender.py" in missed.stdout
    assert run("check", "--base", "nowhere").exit_code == 2
    assert run("resolve", "nothing_like_it").exit_code == 1
    refused = run("unit", "nothing")
    assert refused.exit_code == 2 and "overview lists the ids" in refused.stderr


def test_a_request_on_standard_input(run):
    assert "mailer/verifier.py" in run("locate", "-", input="[bold]verify_body[/] is wrong").stdout


def test_mining_and_scoring_ones_own_history(run, mailer, tmp_path):
    for name in ("cadence", "sender"):
        mailer.replace(f"mailer/{name}.py", "days=3", "days=4")
    mailer.commit("fix: widen the follow-up gap in cadence.py to four days (#12)")
    tasks = tmp_path / "tasks.jsonl"
    assert run("eval", "mine", "--out", tasks).exit_code == 0
    task = json.loads(tasks.read_text())
    assert task["files"] == ["mailer/cadence.py", "mailer/sender.py"]
    assert task["request"].split() == ["widen", "the", "follow-up", "gap", "in", "to", "four", "days"]
    tasks.write_bytes(tasks.read_text().replace("\n", "\r\n\r\n").encode("utf-16"))
    scores = json.loads(run("eval", "locate", tasks, "--json").stdout)
    assert scores["ethogram"]["all@10"] == 1 and scores["ethogram"]["f1"] > scores["bm25"]["f1"]
    assert "bm25" in run("eval", "locate", tasks).stdout
    assert mailer.git("status", "--porcelain") == ""
    tasks.write_text('{"id": "x", "request": "y"}')
    assert "line 1: files" in run("eval", "locate", tasks).stderr
