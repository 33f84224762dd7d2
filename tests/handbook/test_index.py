"""The stored index: what an edit relinks, what workers store, damage, and which files are read."""

import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from ethogram_handbook.index import live, pool
from ethogram_handbook.index.packing import TERMS, encode, unpack
from ethogram_handbook.link import linker
from ethogram_handbook.model.facts import Symbol
from ethogram_handbook.model.terms import TermCounts
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

SHOP = {
    "prices.py": "def price(item):\n    return 1\n\ndef discount(item):\n    return 0\n",
    "till.py": "from prices import price\n\ndef total(items):\n    return sum(price(item) for item in items)\n",
    "offers.py": "from prices import discount\n\ndef offer(item):\n    return discount(item)\n",
    "door.py": "def unlock():\n    return True\n",
}


@pytest.fixture
def linked(monkeypatch):
    """The paths that are linked from now on."""
    paths, link = [], linker.link
    monkeypatch.setattr(linker, "link", lambda graph, path: paths.append(path) or link(graph, path))
    return paths


def stored(kind):
    (path,) = Path(os.environ["ETHOGRAM_HOME"]).glob(f"cache/index/*-{kind}-*.db")
    return path


@pytest.mark.parametrize(
    ("old", "new", "relinked"),
    [
        ("def price", "# A comment.\ndef price", ["prices.py"]),
        ("def discount", "def rebate", ["offers.py", "prices.py"]),
    ],
)
def test_an_edit_relinks_only_what_it_affects_also_after_a_restart(make, linked, old, new, relinked):
    project = make(SHOP)
    project.handbook.index()
    project.replace("prices.py", old, new)
    project.restart()
    linked.clear()
    assert project.links("price") == ["total"]
    assert sorted(linked) == relinked


def test_a_new_process_links_nothing_again(make, linked):
    project = make(SHOP)
    before = project.handbook.index()
    project.restart()
    linked.clear()
    assert project.handbook.index() == before
    assert not linked


def test_workers_store_what_one_process_would(mailer, linked, monkeypatch):
    mailer.write({"tests/test_it.py": "def test_it():\n    print(1)\n"})
    alone = mailer.from_scratch()
    expected = [sorted(map(repr, alone.graph().edges(data=True))), alone.get_overview()]
    monkeypatch.setattr(live, "_LINKS_WORTH_A_WORKER", 1)
    monkeypatch.setattr(pool, "cores", lambda: 2)
    linked.clear()
    mailer.handbook.index()
    assert not linked
    assert [sorted(map(repr, mailer.handbook.graph().edges(data=True))), mailer.handbook.get_overview()] == expected


def test_the_workers_that_extract_also_link_and_then_end(mailer, monkeypatch):
    started, start = [], pool.start
    monkeypatch.setattr(pool, "start", lambda module: started.append(start(module)) or started[-1])
    monkeypatch.setattr(pool, "_WORTH_A_WORKER", 1)
    monkeypatch.setattr(live, "_LINKS_WORTH_A_WORKER", 1)
    monkeypatch.setattr(pool, "cores", lambda: 2)
    assert mailer.handbook.index()["edges"]["resolved"]
    assert [process.returncode for process in started] == [0, 0]


@pytest.mark.parametrize("words", [3, 60_000])
def test_terms_are_counted_for_the_innermost_symbol_however_many_differ(words):
    lines = ["zebra " + " ".join(map(str, range(words))), "zebra zebra yak", "zebra"]
    counted = TermCounts.of([Symbol("", "module", 1, 3), Symbol("f", "function", 2, 2)], lines)
    stored = unpack(TERMS, encode(counted))
    assert stored.by_symbol("zebra") == {0: 2, 1: 2}
    assert stored.by_symbol("absent") == {}
    assert stored.terms_of(1) == ["yak", "zebra"]
    assert stored.in_file()["zebra"] == 4


def test_the_work_is_done_when_no_worker_starts(mailer, monkeypatch):
    expected = mailer.from_scratch().index()["edges"]
    monkeypatch.setattr(live, "_LINKS_WORTH_A_WORKER", 1)
    monkeypatch.setattr(pool, "cores", lambda: 2)
    monkeypatch.setattr(sys, "executable", str(mailer.root / "absent"))
    assert mailer.handbook.index()["edges"] == expected


def answers(handbook):
    return [handbook.index(), handbook.trace_symbol("FOLLOWUP_GAP", "flow"), handbook.find_change_sites("the gap")]


@pytest.mark.parametrize("kind", ["facts", "graph"])
@pytest.mark.parametrize("damage", ["header", "middle", "truncate", "delete"])
def test_a_damaged_file_heals(mailer, kind, damage):
    before = answers(mailer.handbook)
    with stored(kind).open("r+b") as file:
        if damage == "truncate":
            file.truncate(5000)
        else:
            file.seek(0 if damage == "header" else 4096)
            file.write(b"\xff" * 30_000)
    if damage == "delete":
        stored(kind).unlink()
    mailer.restart()
    assert answers(mailer.handbook) == before
    with closing(sqlite3.connect(stored(kind))) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.parametrize(
    ("kind", "statement"),
    [
        ("facts", "UPDATE entries SET data = x'00ff'"),
        ("facts", "DELETE FROM entries"),
        ("graph", "UPDATE files SET summary = x'00ff'"),
        ("graph", "UPDATE edges SET line = line + 1"),
        ("graph", "UPDATE postings SET holders = x'01'"),
        ("graph", "DELETE FROM state"),
        ("graph", "DROP TABLE symbols"),
    ],
)
def test_damaged_rows_heal(mailer, kind, statement):
    before = answers(mailer.handbook)
    with closing(sqlite3.connect(stored(kind), isolation_level=None)) as db:
        db.execute(statement)
    mailer.restart()
    assert answers(mailer.handbook) == before


@pytest.mark.parametrize(("encoding", "word"), [("koi8-r", "привет"), ("shift_jis", "挨拶"), ("gbk", "问候")])
def test_a_coding_line_is_obeyed(make, encoding, word):
    project = make(
        {"a.py": f"# coding: {encoding}\ndef {word}():\n    pass\ndef b():\n    {word}()\n".encode(encoding)}
    )
    assert project.links(word) == ["b"]


def test_a_shebang_names_the_language_and_every_other_text_is_searched(make):
    project = make(
        {
            "lib.py": "def retry_limit():\n    return 3\n",
            "tools/submit": "#!/usr/bin/env python3\nfrom lib import retry_limit\ndef main():\n    retry_limit()\n",
            "Form.vb": "Dim retry_limit As Integer\n",
            "NOTES": "The retry_limit is three.\n",
            "vendor.min.js": "var retry_limit=3;\n",
        }
    )
    answer = project.handbook.trace_symbol("retry_limit", "callers")
    assert [(link["path"], link["symbol"]) for link in answer["links"]] == [("tools/submit", "main")]
    assert {"Form.vb", "NOTES", "vendor.min.js"} <= {mention["path"] for mention in answer["mentions"]}


def test_a_kept_listing_follows_the_ignore_rules_of_the_user(make, tmp_path):
    project, rules = make({"a.py": "def first(): pass\n", "b.py": "def second(): pass\n"}), tmp_path / "rules"
    rules.write_text("")
    project.git("config", "core.excludesFile", rules.as_posix())
    time.sleep(0.06)  # until the stamps are trusted, so that the listing is kept
    assert project.has("second")
    rules.write_text("b.py\n")
    project.restart()
    assert project.has("first") and not project.has("second")


def test_a_file_saved_by_renaming_is_seen_without_a_new_listing(make, monkeypatch):
    project = make({"pkg/a.py": "def first(): pass\n"})
    time.sleep(0.06)
    assert project.has("first")
    project.write({"pkg/a.tmp": "def second(): pass\n"})
    (project.root / "pkg/a.tmp").replace(project.root / "pkg/a.py")
    with monkeypatch.context() as patch:
        patch.setattr("ethogram_handbook.source.worktree.list_files", None)
        project.restart()
        assert project.has("second")
    project.write({"pkg/b.py": "def third(): pass\n"})
    assert project.has("third")


def test_functions_linked_one_by_one_have_the_edges_of_the_whole_file(make):
    code = """
        class A:
            def go(self): pass
        class B(A):
            def go(self): pass
        left = right
        right = left
        right = B()
        def one():
            left.go()
        def two():
            right.go()
    """
    project = make({"a.py": code})
    with Session(WorkTree(project.root)).graph(complete=False) as graph:
        lazy, symbols = graph.links("a.py"), range(len(graph.files["a.py"].facts.symbols))
        by_symbol = [list(lazy.of(owner)) for owner in reversed(symbols)][::-1]
        assert any(edge.target == "a.py::B.go" for edges in by_symbol for edge in edges)
        assert by_symbol == [[edge for edge in lazy.edges if edge.owner == owner] for owner in symbols]
