"""Each rule by name: it speaks of a half-made change, and not once the rest is made. `test_half_fixes.py` has more."""

import pytest

from ethogram_handbook.review.change import edits_from
from ethogram_handbook.review.difference import difference
from ethogram_handbook.review.rules.sure import sure_findings
from ethogram_handbook.review.rules.weighed.weighing import suspects
from ethogram_handbook.review.survey import Survey
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

CLIENT = """
class Client:
    def __init__(self, max_pages=5):
        self.max_pages = max_pages

    def send(self, http):
        return http.post(pages=self.max_pages)
"""
MAIN = "from client import Client\n\ndef main(args):\n    return Client(max_pages=args.max_pages)\n"
TAKES = ("client.py", "max_pages=5", "max_pages=5, max_depth=2")
KEEPS = ("client.py", "= max_pages\n", "= max_pages\n        self.max_depth = max_depth\n")
SENDS = ("client.py", "pages=self.max_pages", "pages=self.max_pages, depth=self.max_depth")
GIVES = ("main.py", "args.max_pages", "args.max_pages, max_depth=args.max_depth")
THREAD = {"client.py": CLIENT, "main.py": MAIN}
FETCH = """def fetch_page(url, session):
    reply = session.request_page(url, verify_host=False)
    return reply.parsed_body
"""
TWINS = {"a.py": FETCH, "b.py": FETCH}


def both(old, new):
    return [("a.py", old, new)], [("b.py", old, new)]


CASES = {
    "sibling": (
        THREAD | {"web.py": MAIN},
        [TAKES, KEEPS, SENDS, ("web.py", "args.max_pages", "args.max_pages, max_depth=3")],
        [GIVES],
        "main.py:4",
    ),
    "never-set": (THREAD, [TAKES, KEEPS, SENDS], [("main.py", ".max_pages", ".max_pages, max_depth=3")], "main.py:4"),
    "never-used": (THREAD, [TAKES, KEEPS, GIVES], [SENDS], "client.py:7"),
    "never-declared": (THREAD, [TAKES, SENDS], [KEEPS], "client.py:3"),
    "missing-argument": (
        THREAD | {"main.py": MAIN.replace("max_pages=args.max_pages", ""), "web.py": MAIN},
        [TAKES, KEEPS, SENDS, ("web.py", "args.max_pages", "args.max_pages, max_depth=3")],
        [("main.py", "Client()", "Client(max_depth=1)")],
        "main.py:4",
    ),
    "same-code": (TWINS, *both("False", "True"), "b.py:2"),
    "same-place": (TWINS, *both("    return", "    reply.raise_for_status()\n    return"), "b.py:2"),
    "dropped-option": (
        {"client.py": CLIENT + "\n    def copy(self):\n        return Client(max_pages=self.max_pages)\n"},
        [TAKES, KEEPS, ("client.py", "post(pages", "post(depth=self.max_depth, pages")],
        [("client.py", "Client(max_pages", "Client(max_depth=self.max_depth, max_pages")],
        "client.py:10",
    ),
    "missing-member": (
        {
            "__init__.py": "from .a import (\n    Ask,\n    Edit,\n    Plan,\n)\n"
            "__all__ = [\n    'Ask',\n    'Edit',\n    'Plan',\n]\n"
        },
        [("__init__.py", "    Plan,\n", "    Plan,\n    Review,\n")],
        [("__init__.py", "'Plan',", "'Plan', 'Review',")],
        "__init__.py:10",
    ),
    "broken-override": (
        {
            "a.py": "class Pot:\n    def heat(self): ...\n",
            "b.py": "from a import Pot\nclass Pan(Pot):\n    def heat(self): ...\nclass Hob:\n    heat = 1\n",
        },
        [("a.py", "heat", "boil")],
        [("b.py", "(Pot):\n    def heat", "(Pot):\n    def boil")],
        "b.py:3",
    ),
    "unused-setting": (
        {"a.py": "class Knobs:\n    heat: int = 1\n", "b.py": "def run(knobs):\n    return knobs.heat\n"},
        [("a.py", "= 1\n", "= 1\n    stir_rate: int = 2\n")],
        [("b.py", "knobs.heat", "knobs.heat, knobs.stir_rate")],
        "a.py:3",
    ),
    "old-default": (
        {
            "client.py": CLIENT,
            "README.md": "`max_pages` is 5 by default.\n\n    max_pages = 5\n",
            "CHANGELOG.md": "`max_pages` is 5.\n",
        },
        [("client.py", "=5", "=8")],
        [("README.md", "is 5", "is 8")],
        "README.md:1",
    ),
    "renamed": (
        {
            "a.py": "class Pot:\n    def heat(self): ...\nclass Pan:\n    def heat(self): ...\n",
            "README.md": "`Pan.heat`\n`Pot.heat`\n",
        },
        [("a.py", "Pot:\n    def heat", "Pot:\n    def boil")],
        [("README.md", "Pot.heat", "Pot.boil")],
        "README.md:2",
    ),
    "undefined-name": (
        {
            "order.py": "from pydantic import BaseModel\nclass Order(BaseModel):\n    gift: bool\n",
            "pack.py": "from order import Order\ndef pack(order: Order):\n    return order.gift\n",
        },
        [("pack.py", "order.gift", "order.gift, order.gift_note, order.model_fields_set, order.copy()")],
        [("order.py", "bool\n", "bool\n    gift_note: str = ''\n")],
        "order.py:3",
    ),
}


def places(project, rule, edits=()):
    for edit in edits:
        project.replace(*edit)
    session = Session(WorkTree(project.root))
    with session.graph() as graph:
        survey = Survey(graph, edits_from(graph, difference(project.root).before, session.index.read))
        found = list(sure_findings(survey))
        found += [one for file in suspects(survey, session.log.history(), "", found) for one in file.findings]
    return {f"{one.left.path}:{one.left.number}" for one in found if one.rule == rule}


@pytest.mark.parametrize(("rule", "case"), CASES.items(), ids=CASES)
def test_for_and_against(make, rule, case):
    files, half, rest, place = case
    project = make(files).commit()
    assert place in places(project, rule, half)
    assert places(project, rule, rest) == set()


def test_a_linked_file_is_named_with_its_reason_and_is_never_likely(make):
    project = make({"a.py": FETCH, "b.py": "from a import fetch_page\nfetch_page(1, 2)\n", "c.py": "x = 1\n"}).commit()
    assert places(project, "linked", [("a.py", "False", "True")]) == {"b.py:2"}
    files = project.handbook.check_change()["files"]
    assert [(one["tier"], one["sites"][0]["why"]) for one in files] == [
        ("possible", "uses the name `fetch_page`, which the change edited")
    ]


def test_a_field_of_a_record_for_outsiders_need_not_be_read(make):
    project = make({"a.py": "class ReplyConfig:\n    heat: int = 1\n"}).commit()
    assert places(project, "unused-setting", [("a.py", "= 1\n", "= 1\n    stir_rate: int = 2\n")]) == set()


@pytest.mark.parametrize(
    ("body", "is_broken"),
    [
        ("load(1)", True),
        ("rows = load(1)\n return rows[0]", True),
        ("await load(1)", False),
        ("return run(load(1))", False),
        ("job = load(1)\n return run(job)", False),
    ],
)
def test_a_call_that_is_not_awaited(make, body, is_broken):
    project = make({"a.py": "def load(x): ...\n", "b.py": f"from a import load\nasync def g():\n {body}\n"}).commit()
    assert bool(places(project, "broken-call", [("a.py", "def", "async def")])) == is_broken


@pytest.mark.parametrize(("wrapper", "expected"), [("return f", {"a.py:3"}), ("return strip(f, 'quiet')", set())])
def test_a_keyword_that_no_decorator_spells(make, wrapper, expected):
    files = {
        "wrap.py": f"def traced(f):\n    {wrapper}\n",
        "a.py": "from wrap import traced\n@traced\ndef load(x): ...\n",
        "b.py": "from a import load\ndef g():\n    load(1)\n",
    }
    assert places(make(files).commit(), "broken-call", [("b.py", "(1)", "(1, quiet=True)")]) == expected


def test_co_change_needs_more_than_one_commit(make):
    project = make({"a.py": "x = 0\n", "b.py": "y = 0\n"}).commit()
    for turn, expected in ((1, set()), (2, set()), (3, {"b.py:1"})):
        project.write({"a.py": f"x = {turn}\n"})
        assert places(project, "co-change") == expected
        project.write({"b.py": f"y = {turn}\n"})
        project.commit()


SHELF = "class Shelf:\n    def pick_one(self): ...\n"
WRAPPED = "from lib import given\n@given\ndef load(db, a):\n    return db.get(a)\ndef g():\n    return load(1)\n"
ROUTE = "from lib import Depends, app, who\n@app.get('/a')\ndef page():\n    return 1\n"
KINDS = "export type K = 'a' | 'b';\nexport function f(k: K) {\n  switch (k) {\n    case 'a': return 1;\n"
KINDS += "    case 'b': return 2;\n    default: return 0;\n  }\n}\n"
FINISHED = {
    "another's method": ({"a.py": SHELF, "b.py": "def f(db): db.pick_one()\n"}, [("a.py", "pick_one", "take")]),
    "a call that never fitted": (
        {"a.py": SHELF, "b.py": "def f(shelf): shelf.pick_one(1)\n"},
        [("a.py", "pick_one", "take")],
    ),
    "a decorator's argument": (
        {"a.py": WRAPPED},
        [("a.py", "a):\n    return db.get(a", "a, b):\n    return db.get(a, b"), ("a.py", "(1)", "(1, 2)")],
    ),
    "a literal made an option": (
        {"a.py": "def clip(text):\n    return text + '...'\n", "b.py": "from a import clip\nclip('a')\n"},
        [("a.py", "(text):\n    return text + '...'", "(text, tail='...'):\n    return text + tail")],
    ),
    "a dependency": ({"a.py": ROUTE}, [("a.py", "page()", "page(user=Depends(who))")]),
    "a default arm": ({"a.ts": KINDS}, [("a.ts", "'b';", "'b' | 'c';"), ("a.ts", "return 0", "return 3")]),
    "a module's fallback": (
        {"a.py": "def load(): ...\n", "b.py": "from a import load\n"},
        [("a.py", "load()", "__getattr__(name)")],
    ),
}


@pytest.mark.parametrize("case", FINISHED.values(), ids=FINISHED)
def test_a_finished_change_is_clear(make, case):
    project = make(case[0]).commit()
    for edit in case[1]:
        project.replace(*edit)
    assert project.handbook.check_change()["verdict"] == "clear"


def test_a_renamed_method_of_an_untyped_value_is_missed_and_not_broken(make):
    project = make({"a.py": SHELF, "b.py": "def f(shelf): shelf.pick_one()\n"}).commit()
    project.replace("a.py", "pick_one", "take")
    assert project.handbook.check_change()["verdict"] == "missed"
