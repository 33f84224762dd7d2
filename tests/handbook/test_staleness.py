"""A written claim goes stale when its cited lines or their conditions change, and outlasts everything else."""

import json
import tomllib
from pathlib import Path

import pytest

AGENT = '''
import logging

log = logging.getLogger(__name__)


class Agent:
    def run(self, task: str):
        """Work on one task."""
        log.info("Starting on %s", task)
        if self.paused:
            return None
        history = [task]
        while True:
            try:
                reply = self.query(history, timeout=30)
            except TimeoutError:
                log.warning("The model timed out, trying again")
                continue
            if reply.is_final:
                return reply.text
            elif reply.cost > self.limit:
                raise RuntimeError("The cost limit is reached")
            else:
                history.append(self.execute(reply))

    def query(self, history, timeout):
        return self.model.complete(history, timeout)

    def execute(self, reply):
        self.last = reply
        return reply.command.run()
'''
CLAIMS = {
    "asks": ("Each turn goes through `query`.", "self.query(history", ["calls Agent.query"]),
    "final": ("A final reply ends the work.", "return reply.text", []),
    "limit": ("Spending too much is an error.", "raise RuntimeError", ["raises RuntimeError"]),
    "acts": ("Any other reply is carried out, unless paused.", "history.append", []),
    "warns": ("It warns that the model timed out.", "log.warning", []),
    "whole": ("`Agent.run` loops until it has an answer.", "", []),
}


def line_of(project, path, text):
    return next(at for at, line in enumerate((project.root / path).read_text().split("\n"), 1) if text in line)


@pytest.fixture
def agent(make):
    project = make({"agent.py": AGENT})
    claims = [
        {
            "text": text,
            "evidence": [f"agent.py:{line_of(project, 'agent.py', code)}" if code else "Agent.run"],
            "facts": facts,
        }
        for text, code, facts in CLAIMS.values()
    ]
    answer = project.handbook.submit_unit("loop", "Loop", "`Agent.run` works.", success_path=claims, covers=["Agent"])
    assert answer["accepted"] == len(CLAIMS)
    return project


def outdated(project):
    report = project.handbook.verify()
    names = {text: name for name, (text, _, _) in CLAIMS.items()}
    return {names.get(problem["text"], problem["text"]) for problem in report["stale"] + report["withdrawn"]}


def written(project, unit="loop", field="success_path"):
    return [claim for claim in project.handbook.get_unit_l3(unit, field=field)[field] if claim["author"] != "derived"]


@pytest.mark.parametrize(
    ("before", "after", "stale"),
    [
        ("Starting on", "Beginning", ""),
        ("        history = [task]", "        log.debug('Ready')\n        history = [task]", ""),
        ("Work on one task.", "Do it.", ""),
        ("task: str)", "task: str | None) -> str", ""),
        ("The cost limit is reached", "Out of money now", ""),
        ("The model timed out, trying again", "The model refused, trying again", "warns"),
        ("history = [task]", "history = [self.system, task]", "whole"),
        (
            "                return reply.text",
            "                self.save()\n                return reply.text",
            "whole",
        ),
        ("timeout=30", "timeout=3", "asks whole"),
        ("reply.text", "reply.text.strip()", "final whole"),
        ("reply.cost >", "reply.cost <", "limit acts whole"),
        ("if reply.is_final", "if not reply.is_final", "final limit acts whole"),
        ("except TimeoutError", "except OSError", "warns whole"),
        ("except TimeoutError", "except Exception", "warns whole"),
        ("            except T", "            except EOFError:\n                raise\n            except T", "whole"),
        ("while True", "for _ in range(2)", "asks final limit acts warns whole"),
        ("if self.paused", "if not self.paused", "acts whole"),
        ("            else:\n    ", "", "acts whole"),
    ],
)
def test_only_the_claims_that_rest_on_an_edit_go_stale(agent, before, after, stale):
    agent.replace("agent.py", before, after)
    assert outdated(agent) == set(stale.split())


def test_a_claim_keeps_to_its_lines_through_edits_and_acceptance(agent):
    agent.replace("agent.py", "        history = [task]\n", "        self.turns = 0\n        history = [task]\n")
    agent.replace("agent.py", "return reply.text", "return reply.text.strip()")
    for status in ("stale", "cited"):
        asks, final = written(agent)[:2]
        assert (asks["evidence"][0]["start"], asks["status"]) == (line_of(agent, "agent.py", "self.query"), "cited")
        line = line_of(agent, "agent.py", "return reply.text")
        assert (final["evidence"][0]["start"], final["evidence"][0]["end"], final["status"]) == (line, line, status)
        agent.handbook.verify(accept=True)


@pytest.mark.parametrize(
    ("path", "source", "condition"),
    [
        ("a.ts", "function f(a) {\n  other();\n  if (a > 1) {\n    g();\n  } else {\n    cited();\n  }\n}", "a > 1"),
        ("a.ts", "function f(a) {\n  other();\n  switch (a) {\n    case 1:\n      cited();\n  }\n}", "case 1"),
        ("a.ts", "function f(a) {\n  other();\n  g(1,\n    { x:\n      cited() });\n}", "g(1"),
        (
            "a.go",
            "package a\nfunc f(a int) {\n\tother()\n\tif a > 1 {\n\t\tg()\n\t} else {\n\t\tcited()\n\t}\n}",
            "a > 1",
        ),
        ("a.go", "package a\nfunc f(a int) {\n\tother()\n\tswitch a {\n\tcase 1:\n\t\tcited()\n\t}\n}", "case 1"),
        ("a.rs", "fn f(a: u8) {\n    other();\n    match a {\n        1 => {\n            cited();\n}\n}\n}", "1 =>"),
        ("a.rs", "fn f(a: u8) {\n    other();\n    while a > 1 {\n        cited();\n    }\n}", "a > 1"),
        ("a.py", "def f(a):\n    other()\n    match a:\n        case 1:\n            cited()\n", "case 1"),
    ],
)
def test_conditions_count_in_every_language(make, path, source, condition):
    project = make({path: source})
    claim = {"text": "C", "evidence": [f"{path}:{line_of(project, path, 'cited')}"]}
    assert project.handbook.submit_unit("u1", "U", trigger=[claim])["accepted"] == 1
    project.replace(path, "other()", "another(2)")
    assert outdated(project) == set()
    project.replace(path, condition, condition.replace("g(", "h(").replace("1", "2"))
    assert outdated(project) == {"C"}


def test_losing_one_of_two_equal_lines_is_noticed(make):
    project = make({"a.py": "def f(a):\n    a.save()\n    a.work()\n    a.save()\n"})
    project.handbook.submit_unit("u1", "U", trigger=[{"text": "Saves first.", "evidence": ["a.py:2"]}])
    project.replace("a.py", "    a.save()\n    a.work()", "    a.work()")
    assert outdated(project) == {"Saves first."}


@pytest.mark.parametrize(("old", "new"), [("query", "ask_model"), ("def run", "def work"), ("Agent", "Worker")])
def test_claims_follow_a_rename(agent, old, new):
    agent.replace("agent.py", old, new)
    for _ in range(2):
        assert (outdated(agent), agent.handbook.verify()["review"]) == (set(), [])
        said = " ".join([agent.handbook.get_unit_l3("loop")["summary"], *(claim["text"] for claim in written(agent))])
        assert (new.split()[-1] in said or old == "query") and old.split()[-1] not in said
        agent.handbook.verify(accept=True)
    assert old.split()[-1] not in (agent.root / ".ethogram/units/loop.md").read_text()


def test_calling_something_else_is_no_rename(agent):
    agent.replace("agent.py", "self.query(", "self.guess(")
    agent.replace(
        "agent.py", "    def query(", "    def guess(self, history, timeout):\n        return 1\n\n    def query("
    )
    assert outdated(agent) == {"asks", "whole"}


def test_a_deleted_function_is_not_mistaken_for_its_twin(make):
    body = "(a):\n        return a + 1\n"
    project = make({"a.py": f"class A:\n    def one{body}    def two{body}class B:\n    def one{body}"})
    project.handbook.submit_unit("u1", "U", trigger=[{"text": "Adds.", "evidence": ["A.one"]}])
    project.replace("a.py", f"class A:\n    def one{body}", "class A:\n")
    assert [problem["text"] for problem in project.handbook.verify()["withdrawn"]] == ["Adds."]


def test_a_unit_that_gains_an_exit_or_a_write_asks_for_review(agent):
    handbook, absent = agent.handbook, "There is no step counter."
    handbook.submit_unit("loop", edge_cases=[{"text": absent, "evidence": ["Agent.query"]}])
    agent.replace("agent.py", "reply.command.run()", "reply.command.start()")
    assert handbook.verify()["review"] == []
    counter = "        self.steps += 1\n        if self.steps > 9:\n            raise StopIteration\n"
    agent.replace("agent.py", "        self.last =", f"{counter}        self.last =")
    assert [gain["text"] for gain in handbook.verify()["review"]] == [
        "`Agent.execute` has gained an exit.",
        "`Agent.execute` has gained a write of `steps`.",
    ]
    assert outdated(agent) == {absent} and len(handbook.get_unit_l3("loop")["review"]) == 2
    assert handbook.get_writing_brief()["review"][0].endswith("See agent.py::Agent.execute:32")
    handbook.reorganise_units("rename", ["loop"], title="The loop")
    handbook.submit_unit("loop", add=True, trigger=[{"text": "It runs.", "evidence": ["Agent.run"]}])
    assert outdated(agent) == {absent}
    assert handbook.submit_unit("loop", edge_cases=[])["replaced"] == [absent]
    assert (outdated(agent), handbook.verify()["review"]) == (set(), [])


def test_a_new_function_in_a_covered_class_asks_for_review(agent):
    agent.replace("agent.py", "    def query(", "    def count(self):\n        self.steps = 1\n\n    def query(")
    assert [gain["evidence"] for gain in agent.handbook.verify()["review"]] == [["agent.py::Agent.count:27"]]
    assert agent.handbook.verify(accept=True)["review"] == []


@pytest.fixture
def released(make):
    folder = Path(__file__).with_name("format_1")
    sources = tomllib.loads((folder / "sources.toml").read_text("utf-8"))
    return make(sources | {".ethogram/units/all.json": (folder / "unit.json").read_bytes()})


def test_format_1_opens_whole_and_is_upgraded_only_when_asked(released):
    path = released.root / ".ethogram/units/all.json"
    stored, before = path.read_bytes(), written(released, "all")
    assert len(before) == len(json.loads(stored)["success_path"]) and outdated(released) == set()
    assert path.read_bytes() == stored and json.loads(stored)["format"] == 1
    released.handbook.verify(accept=True)
    assert not path.exists() and path.with_suffix(".md").exists() and written(released, "all") == before
    assert released.handbook.verify(accept=True)["saved"] == []


def test_format_1_follows_a_rename_and_notices_an_edit(released):
    released.replace("agent.py", "send", "transmit")
    assert outdated(released) == set()
    assert written(released, "all")[-1]["text"] == "`ask` tries `transmit` until it answers."
    released.replace("main.go", "n > 0", "n > 1")
    assert outdated(released) == {"main.go::Run", "main.go:5-7"}
