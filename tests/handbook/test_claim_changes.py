"""A claim rests on all that was used to check it. An edit withdraws it, makes it stale, or leaves it standing."""

import pytest

from ethogram_core import EthogramError

FILES = {
    "limits.py": 'TRIES = 3\nPAUSE = 15 * 60\nSAFE = ["ls", "cat"]\nTAG = "job"\n',
    "run.py": """
        from limits import PAUSE, SAFE, TAG, TRIES


        def run(cmd, verbose=False):
            if not approved(cmd):
                raise PermissionError("The command is outside the yard")
            lock(cmd)
            start(cmd, tag=TAG)
            for _ in range(TRIES):
                note(cmd, verbose)
                sleep(PAUSE)
            return cmd.name in SAFE
    """,
    "watch.py": 'def is_violation(error):\n    return "outside the yard" in str(error)\n',
    "menu.md": "# Commands\n\nls lists.\ncat shows.\n",
}
CLAIMS = {
    "rule": ("permission", "Unapproved commands are refused.", ["run.py:5-6"]),
    "order": ("success_path", "It calls `lock` before `start`.", ["run.py:7-8"]),
    "starts": ("success_path", "The job is labelled as it starts.", ["run.py:7-8"]),
    "tries": ("edge_cases", "It tries 3 times, 15 minutes apart.", ["run.py:9-11"]),
    "quiet": ("edge_cases", "`verbose` defaults to false.", ["run.py:10"]),
    "safe": ("edge_cases", "`SAFE` includes `ls`.", ["run.py:12"]),
    "menu": ("together", "Each safe command has a line in the menu.", ["limits.py:3", "menu.md:3-4"]),
}
GUARD = 'if not approved(cmd):\n        raise PermissionError("The command is outside the yard")'


@pytest.fixture
def yard(make):
    project, fields = make(FILES), {}
    for field, text, evidence in CLAIMS.values():
        fields.setdefault(field, []).append({"text": text, "evidence": evidence})
    answer = project.handbook.submit_unit("running", "Running", **fields)
    assert [one["status"] for one in answer["claims"]].count("verified") == 4 and answer["rejected"] == []
    return project


def outdated(project, **options):
    report, names = project.handbook.verify(**options), {text: name for name, (_, text, _) in CLAIMS.items()}
    return {names[one["text"]]: f"{one['status']}: {one['reason']}" for one in report["stale"] + report["withdrawn"]}


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("limits.py", "TRIES = 3", "TRIES = 5", {"tries": "withdrawn: it says 3, but `TRIES` is 5 (limits.py:1)"}),
        ("limits.py", "15 * 60", "20 * 60", {"tries": "withdrawn: it says 15 minutes, but `PAUSE` is 1200"}),
        ("limits.py", "15 * 60", "900", {}),
        ("limits.py", '"job"', '"task"', {"starts": 'stale: limits.py::TAG was "job", and is now "task"'}),
        ("limits.py", '"ls", ', "", {"safe": "withdrawn: it says that `SAFE` has `ls`", "menu": "stale: in limits"}),
        ("limits.py", '"cat"', '"cat", "rm"', {"menu": "stale: in limits.py::SAFE, `SAFE = "}),
        ("menu.md", "cat shows.", "Nothing else is there.", {"menu": "stale: in menu.md"}),
        ("run.py", "verbose=False", "verbose=True", {"quiet": "withdrawn: it says that `verbose` is false, but"}),
        (
            "run.py",
            "lock(cmd)\n    start(cmd, tag=TAG)",
            "start(cmd, tag=TAG)\n    lock(cmd)",
            {"order": "withdrawn: it says", "starts": "stale"},
        ),
        ("run.py", "    start(cmd,", "    count()\n    start(cmd,", {}),
        ("run.py", "tag=TAG)", "tag=TAG, nice=9)", {}),
        ("run.py", "    start(cmd,", "    cmd = other()\n    start(cmd,", {"starts": "stale: in run.py::run, `cmd = "}),
        ("run.py", "note(cmd, verbose)", "note(cmd.name, verbose)", {}),
        ("run.py", "range(TRIES)", "range(TRIES * 2)", {"tries": "stale", "quiet": "stale"}),
        (
            "run.py",
            "not approved",
            "approved",
            {"rule": "stale: in run.py::run, `if not approved(cmd):` is now `if ap"},
        ),
        ("run.py", GUARD, "log(cmd)", {"rule": "withdrawn"}),
        ("run.py", "The command is", "This is", {}),
        (
            "run.py",
            "outside the yard",
            "not allowed",
            {"rule": 'no longer says "outside the yard", which watch.py::is_v'},
        ),
    ],
)
def test_what_an_edit_does_to_each_claim(yard, path, old, new, expected):
    yard.replace(path, old, new)
    found = outdated(yard)
    assert found.keys() == expected.keys() and all(expected[name] in found[name] for name in found), found


def test_accepting_never_points_a_rule_at_other_code(yard):
    yard.replace("run.py", GUARD, "log(cmd)")
    yard.replace("limits.py", "TRIES = 3", "TRIES = 5")
    assert yard.handbook.verify(accept=True)["accepted"] == [] and outdated(yard).keys() == {"rule", "tries"}


def test_accepting_takes_a_claim_or_a_unit_and_says_what_it_took(yard):
    yard.replace("limits.py", '"job"', '"task"')
    yard.replace("run.py", "not approved", "not allowed")
    first = yard.handbook.verify()["stale"][0]
    report = yard.handbook.verify(accept=[first["id"]])
    assert (report["accepted"], len(report["stale"])) == ([first], 1) and report.text.startswith("accepted  running")
    assert outdated(yard, accept=["running"]) == {}
    with pytest.raises(EthogramError, match="No unit or claim has the id 'walking'"):
        yard.handbook.verify(accept=["walking"])


def test_a_change_to_a_constant_in_another_file_reaches_the_review(yard):
    yard.commit().replace("limits.py", "TRIES = 3", "TRIES = 5")
    assert [one["status"] for one in yard.handbook.check_change()["stale_claims"]] == ["withdrawn"]


def test_lines_that_move_into_a_helper_are_followed(yard):
    yard.replace("run.py", GUARD, "admit(cmd)")
    yard.replace("run.py", "def run(", f"def admit(cmd):\n    {GUARD}\n\n\ndef run(")
    assert outdated(yard) == {"rule": "stale: in run.py::admit, the cited lines have come from run.py::run"}


def test_together_needs_two_places(yard):
    answer = yard.handbook.submit_unit("running", together=[{"text": "Alone.", "evidence": ["SAFE"]}])
    assert "two or more places" in answer["rejected"][0]["reason"]


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.ts", 'type Mode = "a" | "b";\n', 'type Mode =\n  | "a"\n  | "b";\n'),
        ("a.ts", "function Mode(a) { if (a) go(); }\n", "function Mode(a) {\n  if (a) {\n    go();\n  }\n}\n"),
        (
            "a.rs",
            "fn Mode(a: u8) { match a { 1 => go(), _ => () } }",
            "fn Mode(a: u8) { match a { 1 => { go() } _ => () } }",
        ),
    ],
)
def test_what_a_formatter_adds_changes_nothing(make, path, before, after):
    project = make({path: before})
    project.handbook.submit_unit("modes", "Modes", trigger=[{"text": "It has modes.", "evidence": ["Mode"]}])
    project.write({path: after})
    assert project.handbook.verify()["cited"] == 1


def test_a_base_methods_claim_names_the_overrides_that_it_does_not_cover(make):
    project = make(
        {"a.py": "class Tool:\n    def ask(self):\n        return True\nclass Shell(Tool):\n    def ask(self): ...\n"}
    )
    answer = project.handbook.submit_unit("tools", "Tools", permission=[{"text": "It asks.", "evidence": ["Tool.ask"]}])
    assert answer["claims"][0]["overrides"] == ["a.py::Shell.ask"]


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("The loop ends when the job is not ready.", "break", "continue"),
        ("It calls `wake` before `serve`.", "if job.urgent", "if not job.urgent"),
    ],
)
def test_a_proof_rests_on_the_kind_of_exit_and_on_the_guards_of_its_steps(make, text, old, new):
    source = """
        def work(jobs):
            for job in jobs:
                if not job.ready:
                    break
                if job.urgent:
                    wake(job)
                    serve(job)
    """
    project = make({"work.py": source})
    answer = project.handbook.submit_unit("work", "Work", success_path=[{"text": text, "evidence": ["work.py:3-7"]}])
    assert answer["claims"][0]["status"] == "verified"
    project.replace("work.py", old, new)
    assert [one["text"] for one in project.handbook.verify()["stale"]] == [text]


ERRORS = {
    "made.py": 'def f(n):\n    if n > 3:\n        raise errors.refused("the pot is too hot")\n',
    "exit.py": 'import sys\ndef f(n):\n    if n > 3: sys.exit("the pot is too hot")\n',
    "fatal.go": 'package a\nfunc f(n int) {\n  if n > 3 { log.Fatalf("the pot is too hot %d", n) }\n}\n',
    "err.rs": 'fn f(n: u8) -> Result<()> {\n  if n > 3 {\n  return Err(E(format!("the pot is too hot {n}"))); }\n}\n',
}


@pytest.mark.parametrize("path", ERRORS)
def test_rewording_an_error_touches_only_a_claim_about_its_wording(make, path):
    project = make({path: ERRORS[path]}, git=False)
    texts = ("A large amount is refused.", "It tells the user that the pot is hot.")
    claims = [{"text": text, "evidence": [f"{path}:2-3"]} for text in texts]
    project.handbook.submit_unit("heat", "Heat", "Refuses.", edge_cases=claims)
    project.replace(path, "too hot", "overheated")
    served = {one["text"]: one["status"] for one in project.handbook.get_unit_l3("heat")["edge_cases"]}
    assert [served[text] for text in texts] == ["cited", "stale"]


KILN = """\
import time
DELAY = 5
IDLE_MS = 30 * 1000
GLAZES = ["ash", "tin"]
MOST = 10
def fire(size, glaze):
    if size > MOST:
        raise ValueError(size)
    time.sleep(DELAY)
    schedule(IDLE_MS)
    load(size)
    light(size)
    return glaze in GLAZES
"""
TOO_BIG = ("Big pots are refused.", "raises ValueError when size > MOST")


@pytest.mark.parametrize(
    ("lines", "claim", "old", "new", "expected"),
    [
        ("9", ["`DELAY` is 5."], "def fire", "DELAY = 9\ndef fire", "stale: the code that it was checked against"),
        ("9", ["`DELAY` is 5."], "def fire", "DELAY *= 2\ndef fire", "stale: the code that it was checked against"),
        ("9", ["It pauses."], "def fire", "DELAY *= 2\ndef fire", "stale: a.py::DELAY was 5, and is now changed"),
        ("9", ["It pauses."], "= 5", "= chosen()", "stale: a.py::DELAY was 5, and is now something else"),
        ("9", ["It sleeps 5 seconds (`DELAY`)."], "(DELAY)", "(DELAY * 60)", "from which the code makes 300"),
        ("10", ["It idles 30 seconds (`IDLE_MS`)."], "(IDLE_MS)", "(IDLE_MS * 2)", "stale"),
        ("10", ["It idles 30 seconds (`IDLE_MS`)."], "30 * 1000", "30_000", ""),
        ("13", ['"lead" is not in `GLAZES`.'], "def fire", 'GLAZES.append("lead")\ndef fire', "stale"),
        ("13", ['`GLAZES` excludes "lead".'], '"tin"', '"tin", "lead"', "stale: a.py::GLAZES was"),
        ("13", ['`GLAZES` has only "ash" and "tin".'], '"tin"', '"tin", "lead"', "withdrawn"),
        ("13", ['The glazes are "ash" and "tin".'], '"tin"', '"tin", "lead"', "stale"),
        ("13", ['`GLAZES` includes "ash" and "tin".'], '"tin"', '"tin", "lead"', ""),
        ("11-12", ["It calls `load` before `light`."], "    load(", "    light(0)\n    load(", "also called earlier"),
        ("7-8", TOO_BIG, "MOST", "CAP", "stale"),
        ("7-8", TOO_BIG, "size", "litres", "stale"),
        ("8", TOO_BIG, "size", "litres", "stale"),
        ("7-8", TOO_BIG, "size > MOST", "size < MOST", "withdrawn"),
    ],
)
def test_a_claim_is_held_to_all_that_was_read_for_it(make, lines, claim, old, new, expected):
    project, (text, *facts) = make({"a.py": KILN}), claim
    drafts = [{"text": text, "evidence": [f"a.py:{lines}"], "facts": facts}]
    assert project.handbook.submit_unit("kiln", "Kiln", edge_cases=drafts)["rejected"] == []
    project.commit().write({"a.py": KILN.replace(old, new)})
    found = [f"{one['status']}: {one['reason']}" for one in project.handbook.check_change()["stale_claims"]]
    assert [expected in one for one in found] == [True] * bool(expected), found


def test_accepting_a_renamed_variable_rewrites_the_fact(make):
    project = make({"a.py": KILN}, git=False)
    drafts = [{"text": TOO_BIG[0], "evidence": ["a.py:7-8"], "facts": TOO_BIG[1:]}]
    project.handbook.submit_unit("kiln", "Kiln", edge_cases=drafts)
    project.write({"a.py": KILN.replace("MOST", "CAP")})
    assert len(project.handbook.verify(accept=True)["accepted"]) == 1
    report = project.handbook.verify()
    assert report["stale"] == report["withdrawn"] == []


def test_a_value_proved_in_an_outline_does_not_outlast_an_edit_to_its_line(make):
    source = "class A {\n  static final int MOST = 4;\n  void f(int n) {\n    if (n > MOST) stop();\n  }\n}\n"
    project, drafts = (
        make({"A.java": source}, git=False),
        [{"text": "It stops at 4 (`MOST`).", "evidence": ["A.java:4"]}],
    )
    assert project.handbook.submit_unit("a", "A", edge_cases=drafts)["claims"][0]["status"] == "verified"
    project.replace("A.java", "n > MOST", "n < MOST")
    assert len(project.handbook.verify()["stale"]) == 1
