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


def test_every_file_with_a_name_is_named_or_counted(make):
    code = "def load(crate_limit=9):\n    return range(crate_limit)\n"
    source = [
        f"{folder}/m{n}.py" for folder, count in (("depot", 3), ("examples", 16), ("scripts", 15)) for n in range(count)
    ]
    files = dict.fromkeys(source, code) | {f"tests/test_{n}.py": code for n in range(20)}
    files |= {f"docs/page{n}.md": "Set `crate_limit`.\n" for n in range(15)}
    files |= {f"locales/{name}.json": '{"crate_limit": "x"}\n' for name in ("de", "fr", "it", "nl", "pl", "sv")}
    files |= {"depot/big.json": '{"crateLimit": [\n' + "1,\n" * 200_000 + "1]}\n", "web/app.min.js": "crate_limit=1"}
    answer = make(files).handbook.find_change_sites("rename crate_limit", names=["crate_limit"])
    (footprint,) = answer["footprints"]
    assert footprint["sites"] == 2 * (34 + 20) + 15 + 6 + 2 and footprint["files"] == len(files)
    assert [path for path in files if path not in answer.text and not path.startswith(("tests/", "docs/"))] == []
    assert (answer["totals"]["tests"], answer["totals"]["docs"]) == (20, 15)
    assert f"{20 - len(answer['tests'])} more tests, {15 - len(answer['docs'])} more docs" in answer.text
    assert len(answer.text) < 10_000


def test_a_site_has_each_line_of_a_name_with_its_guard(make):
    code = """
        def ship(order, express):
            note(order)
            if express:
                hurry(order)
            else:
                book(
                    order,
                    weight_cap=30,
                )
            archive(order)
            return order.weight_cap
    """
    (file,) = make({"post.py": code}).handbook.find_change_sites("raise the cap", names=["weight_cap"])["files"]
    lines = {one["line"]: one["code"].strip() for one in file["sites"][0]["lines"]}
    assert lines.items() >= {3: "if express:", 5: "else:", 6: "book(", 8: "weight_cap=30,"}.items() and 11 in lines


def test_an_equal_number_or_a_broad_guess_makes_nothing_likely(make):
    files = {f"lib/part{n}.py": f"def part{n}(size):\n    return size\n" for n in range(8)}
    files |= {"lib/queue.py": "QUEUE = dict(backlog_size=4096)\n", "lib/font.py": "GLYPHS = 4096\n"}
    answer = make(files).handbook.find_change_sites(
        "double the queue's backlog", names=["backlog_size", "4096", "size"]
    )
    assert likely(answer) == ["lib/queue.py"] and "lib/font.py" in answer.text


def test_the_other_side_of_a_together_claim_is_likely_and_no_other_claim_is(make):
    project = make(
        {
            "app/wire.py": "def encode_frame(body):\n    return b'v2' + body\n\ndef checksum(body):\n    return 7\n",
            "web/reader.js": "export const MAGIC = 'v2';\n",
            "web/sums.js": "export const SEED = 7;\n",
        }
    )
    claims = [
        {"text": "The browser expects the same prefix.", "evidence": ["encode_frame", "web/reader.js:1"]},
        {"text": "Both ends start from the same seed.", "evidence": ["checksum", "web/sums.js:1"]},
    ]
    project.handbook.submit_unit("wire", "Wire", "Frames.", together=claims)
    answer = project.handbook.find_change_sites("bump the version in each frame", names=["encode_frame"])
    assert likely(answer) == ["app/wire.py", "web/reader.js"]
    assert [claim["text"] for claim in answer["claims"]] == [claims[0]["text"]]
    assert "export const MAGIC = 'v2';" in answer.text


def test_a_name_that_the_request_spells_out_makes_the_config_files_that_have_it_likely(make):
    files = {
        "app.py": 'import os\nZONE = os.environ["HOME_ZONE"]\n',
        "deploy.yaml": "env:\n  - HOME_ZONE=north\n",
        "Dockerfile": "ENV HOME_ZONE=south\n",
        "NOTES.md": "Set HOME_ZONE first.\n",
    }
    found = make(files).handbook.find_change_sites("rename HOME_ZONE", names=["HOME_ZONE"])["files"]
    assert {one["path"] for one in found if one["tier"] == "likely"} == {"app.py", "deploy.yaml", "Dockerfile"}
    assert "prompt" not in {site["role"] for one in found for site in one["sites"]}
