"""The refs that a trace takes, its mentions, and its pages."""

import subprocess

import pytest

from ethogram_core import EthogramError
from tests.handbook.small_robot import ROBOT


def test_what_cannot_be_called_gives_its_uses(make):
    answer = make(ROBOT).handbook.trace_symbol("Motor._cap")
    assert answer["relation"] == "uses"
    assert [link["code"] for link in answer["links"]] == ["self._cap = tidy(ceiling)", "return self._cap"]


def test_a_string_tag_and_a_config_key_are_refs(make):
    files = {
        "emit.py": "def note(log):\n    log.append(['door_opened'])\n",
        "replay.py": "def replay(entry, conf):\n    return entry == 'door_opened' and conf['retry_wait']\n",
        "a.yaml": "net:\n  retry_wait: 3\n",
        "b.yaml": "net:\n  retry_wait: 4\n",
    }
    project = make(files)
    assert project.links("door_opened", "uses") == ["note", "replay"]
    assert "replay" in project.links("net.retry_wait", "uses")


def test_it_never_finds_less_than_a_search_for_the_word(make):
    files = ROBOT | {
        "README.md": "Call tidy first, never untidy.\n",
        "Justfile": "check:\n\tpython -c 'tidy'\n",
        "deps.lock": "name = tidy\n",
        "huge.csv": "x\n" * 300_000 + "tidy\n",
        "tests/test_it.py": "# pre-tidy-post\n",
    }
    project = make(files).commit()
    answer = project.handbook.trace_symbol("tidy")
    grep = subprocess.run(["git", "grep", "-nw", "tidy"], cwd=project.root, capture_output=True, text=True, check=True)
    expected = {tuple(line.split(":")[:2]) for line in grep.stdout.splitlines()}
    assert {(one["path"], str(one["line"])) for one in answer["links"] + answer["mentions"]} == expected
    assert answer["mentions_total"] == len(answer["mentions"])


def test_a_cut_answer_says_how_much_and_pages_through_all(make):
    files = {f"m{n}.py": f"from lib import work\ndef use():\n    work()\n# work {n}\n" for n in range(150)}
    handbook = make(files | {"lib.py": "def work(): pass\n"}).handbook
    first = handbook.trace_symbol("work")
    assert (first["total"], first["mentions_total"]) == (150, 301)
    assert first["mentions"] and len(first.text) < 10_000
    seen, offset = [], 150
    while page := handbook.trace_symbol("work", offset=offset)["mentions"]:
        seen, offset = seen + page, offset + len(page)
    assert len({(one["path"], one["line"]) for one in seen}) == 301
    assert "m0.py\n  3 use| work()" in first.text


def test_a_wrong_ref_gets_candidates_that_can_be_passed_back(make):
    handbook = make(ROBOT | {"other.py": "def tidy(): pass\n"}).handbook
    for ref, candidate in (("tidy", "robot/build.py::tidy"), ("Motor.drvie", "robot/motor.py::Motor.drive")):
        with pytest.raises(EthogramError, match=candidate):
            handbook.trace_symbol(ref, "uses")
        assert handbook.trace_symbol(candidate)["ref"] == candidate
