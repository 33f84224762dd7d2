"""Each kind of half-fix is named with its lines, and the finished change is quiet."""

import pytest

from tests.project import likely


def finding(project, path):
    answer = project.handbook.check_change()
    assert likely(answer) == [path]
    return answer["files"][0]["sites"][0]


def is_quiet(project):
    return likely(project.handbook.check_change()) == []


def test_a_member_is_missing_from_each_full_list_and_not_from_a_subset(make):
    project = make(
        {
            "modes.py": "import enum\n\nclass Mode(enum.Enum):\n"
            '    ASK = "ask"\n    PLAN = "plan"\n    EDIT = "edit"\n',
            "icons.py": 'ICONS = {"ask": "?", "plan": "=", "edit": "+"}\n',
            "guard.py": 'def is_safe(mode):\n    return mode in ("ask", "plan")\n',
            "prompts/system.md": "Your mode is one of `ask`, `plan` or `edit`.\n",
            "CHANGELOG.md": "- Added the modes `ask`, `plan` and `edit`.\n",
        }
    ).commit()
    project.replace("modes.py", '"edit"\n', '"edit"\n    REVIEW = "review"\n')
    assert likely(project.handbook.check_change()) == ["icons.py", "prompts/system.md"]
    project.replace("prompts/system.md", "`plan` or", "`plan`, `review` or")
    site = finding(project, "icons.py")
    assert (site["rule"], site["line"]) == ("missing-member", 1)
    assert site["changed"] == {"at": "modes.py:7", "code": 'REVIEW = "review"'}
    project.replace("icons.py", '"+"', '"+", "review": "!"')
    assert is_quiet(project)


def test_a_union_and_its_switch(make):
    cases = "".join(f'    case "{name}": return {at};\n' for at, name in enumerate(["low", "high"]))
    project = make(
        {
            "effort.ts": 'export type Effort = "low" | "high";\n',
            "budget.ts": f"export function budget(effort: string) {{\n  switch (effort) {{\n{cases}  }}\n}}\n",
        }
    ).commit()
    project.replace("effort.ts", '"high"', '"high" | "max"')
    assert "`max`" in finding(project, "budget.ts")["why"]


TURN = {
    "turn.py": "from dataclasses import dataclass\n\n@dataclass\nclass Turn:\n    speaker: str\n    words: str\n",
    "saving.py": "from turn import Turn\n\ndef dump(turn: Turn):\n"
    '    return {"speaker": turn.speaker, "words": turn.words}\n',
    "loading.py": 'from turn import Turn\n\ndef load(row):\n    return Turn(row["speaker"], row["words"])\n',
    "screen.py": "from turn import Turn\n\ndef show(turn: Turn):\n    print(turn.speaker, turn.words)\n",
}


def test_a_field_that_is_saved_and_never_loaded(make):
    project = make(TURN).commit()
    project.replace("turn.py", "words: str\n", "words: str\n    cost: float = 0\n")
    project.replace("saving.py", "turn.words}", 'turn.words, "cost": turn.cost}')
    assert finding(project, "loading.py")["rule"] == "missing-field"
    project.replace("loading.py", 'row["words"]', 'row["words"], row["cost"]')
    assert is_quiet(project)


def test_an_option_that_is_stored_and_never_used(make):
    client = """
        class Client:
            def __init__(self, options):
                self._host = options.host

            def get(self):
                return fetch(self._host)
    """
    project = make({"client.py": client}).commit()
    project.replace("client.py", "options.host\n", "options.host\n        self._proxy = options.proxy\n")
    site = finding(project, "client.py")
    assert (site["rule"], site["symbol"]) == ("unused-setting", "Client.get")
    project.replace("client.py", "fetch(self._host)", "fetch(self._host, self._proxy)")
    assert is_quiet(project)


def test_a_constant_that_a_setting_replaced_in_one_place(make):
    project = make(
        {
            "limits.py": "MOST_STEPS = 40\n\nclass Budget:\n    dollars: int = 2\n",
            "loop.py": "from limits import MOST_STEPS\n\ndef run(budget):\n    return range(MOST_STEPS)\n",
            "bar.py": "from limits import MOST_STEPS\n\ndef share(budget, step):\n    return step / MOST_STEPS\n",
        }
    ).commit()
    project.replace("limits.py", "= 2\n", "= 2\n    steps_allowed: int = MOST_STEPS\n")
    project.replace("loop.py", "range(MOST_STEPS)", "range(budget.steps_allowed)")
    site = finding(project, "bar.py")
    assert (site["rule"], site["code"]) == ("replaced-constant", "return step / MOST_STEPS")
    project.replace("bar.py", "/ MOST_STEPS", "/ budget.steps_allowed")
    assert is_quiet(project)


@pytest.mark.parametrize(("other", "is_equal"), [("minutes=120", True), ("seconds=2", False)])
def test_values_are_compared_by_meaning(make, other, is_equal):
    setter = """
        from datetime import timedelta
        from lease import Lease

        def {}(lease: Lease, now):
            lease.ends = now + timedelta({})
    """
    files = {"grant.py": setter.format("grant", "hours=2"), "extend.py": setter.format("extend", other)}
    project = make(files | {"lease.py": "class Lease:\n    ends = None\n"}).commit()
    project.replace("grant.py", "hours=2", "hours=6")
    assert likely(project.handbook.check_change()) == ["extend.py"] * is_equal


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("agents/fast.yaml", "limits:\n  reply_size: 9\n"),
        ("prompts/rules.j2", "Stay under {{ reply_size }} words.\n"),
        ("show.py", 'RULE = "Stay under {{ reply_size }} words."\n'),
        ("query.py", "def large(rows):\n    return rows.filter(reply_size__gt=9)\n"),
        ("README.md", "Set `reply_size` to shorten replies.\n"),
    ],
)
def test_a_renamed_field_that_text_still_names(make, path, text):
    records = {"CHANGELOG.md": "Added `reply_size`.\n", "notes.py": "# It was reply_size once.\n"}
    project = make({"limits.py": "class Limits:\n    reply_size: int = 4\n", path: text} | records).commit()
    project.replace("limits.py", "reply_size", "reply_words")
    site = finding(project, path)
    assert site["changed"] == {"at": "limits.py:2", "code": "reply_size: int = 4", "removed": True, "now": 2}
    project.replace(path, "reply_size", "reply_words")
    assert is_quiet(project)


def test_a_rename_in_a_language_that_has_no_parser(make):
    files = {"Fee.swift": "func charge(n: Int) -> Int {\n    return n\n}\n", "Pay.swift": "let due = charge(n: 2)\n"}
    project = make(files | {"README.md": "There is no charge.\n"}).commit()
    project.replace("Fee.swift", "charge", "bill")
    assert finding(project, "Pay.swift")["rule"] == "renamed"
