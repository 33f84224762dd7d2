import pytest

from tests.project import likely, whys


def test_the_gap_is_found_in_both_files(mailer):
    answer = mailer.handbook.find_change_sites("make the follow-up gap configurable")
    assert {"mailer/cadence.py", "mailer/sender.py"} <= set(likely(answer))
    assert "mailer/mandate.py" not in likely(answer)
    assert "timedelta(days=3)" in whys(answer, "mailer/sender.py")
    ranks = sorted(site["rank"] for file in answer["files"] for site in file["sites"])
    assert ranks == list(range(1, len(ranks) + 1))


OTHERS = {
    "shop/catalog.py": "def list_titles(books):\n    return sorted(book.title for book in books)[:14]\n",
    "shop/fines.py": "def fine_for(loan, today):\n    return max(0, (today - loan.due_on).days) * 25\n",
    "shop/loan.py": "class Loan:\n    due_on = None\n\n    def push_back(self, day):\n        self.due_on = day\n",
}


@pytest.mark.parametrize(
    ("renewal", "desk"),
    [
        (
            "RENEWAL_PERIOD = 14\ndef renew(loan, today):\n    loan.due_on = today + timedelta(days=RENEWAL_PERIOD)\n",
            "def check_out(loan, today):\n    loan.due_on = today + timedelta(days=14)\n",
        ),
        (
            "def apply_renewal_period(loan, today):\n    loan.push_back(today + timedelta(14))\n",
            "def check_out(loan, today):\n    day = today + timedelta(14)\n    loan.push_back(day)\n",
        ),
        (
            "def renewal_period():\n    return 14 * DAY\n"
            "def renew(loan, t):\n    loan['due_on'] = t + renewal_period()\n",
            "FIRST = 14\ndef check_out(loan, t):\n    loan['due_on'] = t + FIRST * DAY\n",
        ),
    ],
)
def test_a_value_set_twice_in_other_words(make, renewal, desk):
    project = make(OTHERS | {"shop/renewal.py": renewal, "shop/desk.py": desk})
    answer = project.handbook.find_change_sites("make the renewal period configurable")
    assert {"shop/desk.py", "shop/renewal.py"} <= set(likely(answer))
    assert "shop/catalog.py" not in likely(answer)


AGENT = {
    "bot/cli.py": """
        import argparse
        from bot.loop import Loop
        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--max-turns")
            args = parser.parse_args()
            Loop(args.max_turns).go()
    """,
    "bot/loop.py": """
        class Loop:
            def __init__(self, max_turns):
                self.max_turns = max_turns
            def go(self):
                prompt = open("prompts/system.md").read()
                raise RuntimeError(f"the budget of {self.max_turns} ran out before an answer came")
    """,
    "bot/colours.py": "def paint(text):\n    return text\n",
    "prompts/system.md": "# Rules\nStop after max turns.\n",
    "tests/test_loop.py": "from bot.loop import Loop\ndef test_max_turns():\n    Loop(1)\n",
}


def test_a_flag_is_followed_through_its_roles(make):
    answer = make(AGENT).handbook.find_change_sites("rename --max-turns")
    roles = {file["path"]: {site["role"] for site in file["sites"]} for file in answer["files"]}
    assert "flag" in roles["bot/cli.py"] and roles["prompts/system.md"] == {"prompt"}
    assert {"reader", "writer"} <= roles["bot/loop.py"]
    assert [test["path"] for test in answer["tests"]] == ["tests/test_loop.py"]


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        ('It dies with "the budget of 7 ran out before an answer came"', "has the text"),
        ('Crash\nTraceback:\n  File "C:\\venv\\bot\\loop.py", line 99, in go\nBoom', "in the traceback"),
    ],
)
def test_messages_and_tracebacks(make, request_, why):
    first = make(AGENT).handbook.find_change_sites(request_)["files"][0]
    assert (first["path"], first["tier"], first["sites"][0]["symbol"]) == ("bot/loop.py", "likely", "Loop.go")
    assert why in first["sites"][0]["why"]


def test_history_links_words_to_files_that_never_use_them(make):
    project = make(
        {f"m{n}.py": f"def f{n}(): pass\n" for n in range(8)} | {"notes.py": "def billing(): pass\n"}
    ).commit()
    for turn in range(32):
        name = "m5.py" if turn % 8 == 5 else f"m{turn % 4}.py"
        project.write({name: f"def f{name[1]}(): return {turn}\n"})
        project.commit("Correct the billing invoice rounding" if name == "m5.py" else f"Tidy part {turn}")
    answer = project.handbook.find_change_sites("billing invoice rounding")
    assert "m5.py" in [file["path"] for file in answer["files"][:2]]
    assert "Correct the billing invoice rounding" in whys(answer, "m5.py")
