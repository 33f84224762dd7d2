"""What the review says a change does to behaviour, and that it says nothing of a refactoring."""

import pytest

from ethogram_core import EthogramError
from tests.project import likely

PYTHON = """
LIMIT = 10
PROMPT = "You are careful. Ask before you delete anything, and explain each step that you take in plain words, always."

def run(command, approved, retries=3):
    if not approved:
        raise PermissionError(command)
    audit(command)
    output = execute(command, timeout=30)
    if output and len(output) > LIMIT:
        output = shorten(output)
        state.cut = True
    return output

def execute(command, timeout):
    return spawn(command.split(), timeout)
"""
SCRIPT = """
export function run(command: string, approved: boolean, retries = 3) {
  if (!approved) throw new Error("refused");
  const output = execute(command, 30);
  return output;
}
"""
GO = """
package main

func run(command string, approved bool) error {
	if !approved {
		return errors.New("refused")
	}
	output := execute(command, 30)
	return show(output)
}
"""
RUST = """
fn run(command: &str, approved: bool) -> Result<()> {
    if !approved {
        bail!("refused");
    }
    let output = execute(command, 30)?;
    show(output)
}
"""
FILES = {"a.py": PYTHON, "a.ts": SCRIPT, "a.go": GO, "a.rs": RUST, "config.yaml": "steps: 5\nmode: ask\n"}


def changes(make, path, *replacements):
    project = make({path: FILES[path]}).commit()
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        project.replace(path, old, new)
    answer = project.handbook.check_change()
    return [(one["kind"], one["before"], one["after"], *filter(None, [one.get("note")])) for one in answer["behaviour"]]


@pytest.mark.parametrize(
    ("path", "old", "new", "kind", "before", "after"),
    [
        ("a.py", "LIMIT = 10", "LIMIT = 500", "limit", "LIMIT = 10", "LIMIT = 500"),
        ("a.py", "retries=3", "retries=9", "default", "retries = 3", "retries = 9"),
        ("a.py", "timeout=30", "timeout=5", "limit", "timeout=30", "timeout=5"),
        ("a.py", "if not approved", "if approved", "guard", "if not approved: raise", "if approved: raise"),
        ("a.py", "> LIMIT", ">= LIMIT", "guard", "> LIMIT", ">= LIMIT"),
        ("a.py", "raise PermissionError(command)", "return None", "exit", "raise PermissionError", "return None"),
        ("a.py", "        state.cut", "    state.cut", "guard", "if output and", "whether or not output and"),
        ("a.py", "Ask before you delete", "Feel free to delete", "text", "Ask before you", "Feel free to"),
        ("a.py", "    audit(command)\n", "", "call", "audit(command)", None),
        ("a.py", "    if not approved:\n        raise PermissionError(command)\n", "", "guard", "raise Perm", None),
        ("a.py", "cut = True", "cut = False", "write", "state.cut = True", "state.cut = False"),
        ("a.ts", "!approved", "!approved && strict", "guard", "if !approved: ", "!approved && strict"),
        ("a.ts", "retries = 3", "retries = 0", "default", "3", "0"),
        ("a.go", "command, 30", "command, 300", "limit", "30", "300"),
        ("a.go", "!approved", "approved", "guard", "if !approved", "if approved"),
        ("a.rs", "!approved", "!approved || busy()", "guard", "if !approved", "|| busy()"),
        ("config.yaml", "steps: 5", "steps: 50", "limit", "steps = 5", "steps = 50"),
    ],
)
def test_one_edit_is_one_change_with_both_forms(make, path, old, new, kind, before, after):
    ((found_kind, was, now, *_),) = changes(make, path, old, new)
    assert found_kind == kind
    assert before in was
    assert after in now if after else now is None


def test_a_guard_says_whether_it_holds_more_or_less_often(make):
    assert changes(make, "a.py", "not approved", "not approved and command != 'ls'")[0][3] == "raises less often"


def test_what_now_runs_before_its_guard_or_in_another_order(make):
    audit, guard = "    audit(command)\n", "    if not approved:"
    assert changes(make, "a.py", audit, "", guard, audit + guard) == [
        ("guard", "if approved: audit(command)", "whether or not approved: audit(command)")
    ]


def test_two_calls_that_swap(make):
    audit = "    audit(command)\n"
    ((kind, before, _),) = changes(make, "a.py", audit, "", "    if output and", audit + "    if output and")
    assert (kind, before.startswith("audit(command), then output = execute")) == ("order", True)


@pytest.mark.parametrize(
    ("path", "replacements"),
    [
        ("a.py", ("approved", "is_allowed", "output", "text", "execute", "launch", "LIMIT", "LONGEST")),
        ("a.py", ("timeout", "seconds")),
        ("a.py", ("execute(command, timeout=30)", "execute(\n  command,  # why\n  timeout=30,\n)")),
        ("a.py", ("timeout=30", "timeout=TIMEOUT", "LIMIT = 10", "LIMIT = 10\nTIMEOUT = 30")),
        ("a.py", ("    return spawn(command.split(),", "    words = command.split()\n    return spawn(words,")),
        ("a.py", ("len(output) > LIMIT", "LIMIT < len(output)")),
        ("a.py", (" and len(output) > LIMIT:", ":\n      if len(output) > LIMIT:")),
        (
            "a.py",
            (
                "    audit(command)\n",
                "    record(command)\n",
                "def execute",
                "def record(c):\n    audit(c)\ndef execute",
            ),
        ),
        (
            "a.ts",
            (
                "approved",
                "ok",
                '"refused"',
                "'refused'",
                "  const output = execute(command, 30);\n  return output",
                "return execute(command, 30)",
            ),
        ),
        ("a.go", ("output", "result", "run(", "start(")),
        ("a.rs", ("output", "result", "approved", "ok")),
        ("config.yaml", ("mode: ask", '# How to ask.\nmode: "ask"')),
    ],
)
def test_a_refactoring_changes_nothing(make, path, replacements):
    assert changes(make, path, *replacements) == []


def test_a_moved_function_changes_nothing(make):
    project = make({"a.py": PYTHON}).commit()
    head, _, rest = PYTHON.partition("def execute")
    project.write(
        {"a.py": "import shell\n" + head.replace("execute(", "shell.execute("), "shell.py": "def execute" + rest}
    )
    assert project.handbook.check_change()["behaviour"] == []


def test_a_changed_secret_is_shown_on_neither_side(make):
    project = make({"a.py": 'API_KEY = "hunter2-aaaa1111"\nDB_PASSWORD = "swordfish"\n'}).commit()
    project.write({"a.py": 'API_KEY = "hunter2-bbbb2222"\nDB_PASSWORD = "tunafish"\n'})
    answer = project.handbook.check_change()
    assert len(answer["behaviour"]) == 2
    assert not any(secret in str(answer) for secret in ("hunter2", "fish"))


def test_changes_are_grouped_by_what_is_written_with_permissions_first(make):
    project = make({"a.py": PYTHON}).commit()
    rule = {"text": "A command that is not approved is refused.", "evidence": ["a.py:5-6"]}
    project.handbook.submit_unit("approve", "Approval", "Asks.", covers=["run"], permission=[rule])
    project.handbook.submit_unit(
        "a-limit", "Limit", "Cuts.", edge_cases=[{"text": "`LIMIT` is 10.", "evidence": ["LIMIT"]}]
    )
    project.replace("a.py", "LIMIT = 10", "LIMIT = 99")
    project.replace("a.py", "not approved", "not approved and LIMIT")
    answer = project.handbook.check_change()
    assert [(one["unit"], "permission" in one) for one in answer["behaviour"]] == [
        ("approve", True),
        ("a-limit", False),
    ]
    assert [(one["field"], one["status"]) for one in answer["stale_claims"]] == [
        ("permission", "stale"),
        ("edge_cases", "withdrawn"),
    ]
    assert answer["verdict"] == "clear"


def test_together_binds_one_side_to_the_other(make):
    files = {
        "shell.py": 'def guard(path):\n    return "outside the yard"\n',
        "runner.py": 'def failed(text):\n    return "the yard" in text\n',
    }
    project = make(files).commit()
    claim = {"text": "The runner knows the guard's wording.", "evidence": ["shell.py:2-2", "runner.py:2-2"]}
    project.handbook.submit_unit("yard", "Yard", "Guards.", together=[claim])
    project.replace("shell.py", "path", "place")
    assert likely(project.handbook.check_change()) == []
    project.replace("shell.py", "outside the yard", "not allowed")
    (file,) = project.handbook.check_change()["files"]
    assert (file["path"], file["sites"][0]["line"], claim["text"] in file["sites"][0]["why"]) == ("runner.py", 2, True)
    project.replace("runner.py", "the yard", "not allowed")
    assert likely(project.handbook.check_change()) == []


def test_any_commit_or_range_is_reviewed_without_a_checkout(make):
    project = make({"a.py": PYTHON}).commit()
    for old, new in (("LIMIT = 10", "LIMIT = 20"), ("retries=3", "retries=4"), ("timeout=30", "timeout=31")):
        project.replace("a.py", old, new)
        project.commit()
    project.write({"a.py": "def gone(:\n"})

    def kinds(base):
        return [one["kind"] for one in project.handbook.check_change(base=base)["behaviour"]]

    assert (kinds("HEAD~1^!"), kinds("HEAD~3..HEAD~1")) == (["default"], ["limit", "default"])
    assert "definition" in kinds("HEAD~3^!")
    with pytest.raises(EthogramError, match="'nowhere' is not a commit"):
        kinds("HEAD..nowhere")


def test_tests_come_nearest_first_with_the_edits_that_none_reaches(make):
    files = {
        "price.py": "def cents(x):\n    return round(x, 2)\n\ndef tax(x):\n    return x * 0.2\n",
        "till.py": "from price import cents\n\ndef total(xs):\n    return cents(sum(xs))\n",
        "tests/test_a till.py": "from till import total\n\ndef test_total():\n    assert total([1])\n",
        "tests/test_money.py": "from price import cents\n\ndef test_cents():\n    assert cents(1)\n",
        "tests/test_door.py": "def test_nothing():\n    pass\n",
    }
    project = make(files).commit()
    project.replace("price.py", "2)", "1)")
    project.replace("price.py", "0.2", "0.3")
    answer = project.handbook.check_change()
    assert answer["tests"] == [
        {"path": "tests/test_money.py", "why": "reaches `cents`"},
        {"path": "tests/test_a till.py", "why": "reaches `cents` through `total`"},
    ]
    assert answer["test_commands"] == ["pytest tests/test_money.py 'tests/test_a till.py'"]
    assert answer["untested"] == [{"path": "price.py", "symbol": "tax"}]


def test_a_test_is_reached_past_an_everyday_word_and_through_a_commands_name(make):
    talk = {f"talk{n}.py": "".join(f'def f{at}():\n    "To run."\n' for at in range(60)) for n in range(10)}
    files = {
        "a.py": "def step(n):\n    return n > 1\ndef run():\n    return step(1)\n",
        "z.py": "import click\nfrom a import run\n@click.command()\ndef start():\n    run()\n",
        "tests/test_cli.py": 'def test_it(cli):\n    cli("start")\n',
    }
    project = make(files | talk).commit()
    project.replace("a.py", "n > 1", "n > 2")
    assert [test["path"] for test in project.handbook.check_change()["tests"]] == ["tests/test_cli.py"]


def test_a_dropped_await_is_a_change(make):
    project = make({"a.py": "async def run(ok):\n    if ok:\n        await audit()\n"}).commit()
    project.replace("a.py", "await ", "")
    changes = project.handbook.check_change()["behaviour"]
    assert [(one["before"], one["after"]) for one in changes] == [("await audit()", "audit()")]


def test_a_parameter_that_is_a_pattern_is_shown_as_it_is_written(make):
    project = make({"a.ts": "export function show([key]) {\n  return key;\n}\n"}).commit()
    project.replace("a.ts", "[key]) {\n  return key", "[key, rest]) {\n  return key + rest")
    assert not any("options" in (one["after"] or "") for one in project.handbook.check_change()["behaviour"])


def test_a_path_that_only_holds_the_word_change_is_compared(make):
    project = make({"conf/exchange.xml": "<most>5</most>\n"}).commit()
    project.replace("conf/exchange.xml", "5", "500")
    assert [change["path"] for change in project.handbook.check_change()["behaviour"]] == ["conf/exchange.xml"]
