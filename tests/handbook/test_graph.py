import sqlite3

import pytest

from ethogram_core import EthogramError


def test_calls_resolve_through_imports_types_and_classes(make):
    files = {
        "pkg/__init__.py": "from .engine import Engine as Motor\nfrom .stars import *\n",
        "pkg/stars.py": "def shine(): pass\n",
        "pkg/engine.py": """
            class Engine:
                def ignite(self): pass
                def __enter__(self): return self
                @classmethod
                def build(cls): return cls()
        """,
        "app.py": """
            import pkg.engine
            from typing import Optional
            from pkg import Motor, shine
            class Car:
                spare: "list[Motor]"
                def __init__(self): self.engine = Motor()
                @property
                def current(self): return self.engine
                def by_attribute(self): self.engine.ignite()
                def by_property(self): self.current.ignite()
                def by_loop(self):
                    for one in self.spare: one.ignite()
            class Turbo(Motor):
                def ignite(self): super().ignite()
            def by_module(): pkg.engine.Engine().ignite()
            def by_annotation(m: Optional[Motor], d: dict[str, Motor]):
                m.ignite()
                d["a"].ignite()
            def by_factory(): Motor.build().ignite()
            def by_subclass_factory(): Turbo.build().ignite()
            def by_with():
                with Motor() as m: m.ignite()
            def by_star(): shine()
        """,
    }
    project = make(files)
    assert project.links("Engine.ignite") == [
        *("Car.by_attribute", "Car.by_loop", "Car.by_property", "Turbo.ignite"),
        *("by_annotation", "by_annotation", "by_factory", "by_module", "by_with"),
    ]
    assert "by_subclass_factory" in project.links("Turbo.ignite")
    assert "by_module?" in project.links("Turbo.ignite")
    assert project.links("shine") == ["by_star"]
    assert project.links("Engine.ignite", "overrides") == ["Turbo.ignite"]
    assert project.resolve("pkg.Motor.build")["symbol"] == "Engine.build"
    assert project.links("by_factory", "callees") == ["Engine.build", "Engine.ignite"]


def test_method_resolution_order_and_shadowing(make):
    source = """
        class A:
            def act(self): pass
        class B(A): pass
        class C(A):
            def act(self): pass
        class D(B, C):
            def go(self): self.act()
        def helper(): pass
        def shadowed(helper): helper()
    """
    project = make({"a.py": source})
    assert project.links("C.act") == ["D.go"]
    assert project.links("A.act") == []
    assert project.links("helper") == []
    assert project.handbook.trace_symbol("shadowed", "callees")["unresolved"] == 1


def test_inferred_edges_never_lead_into_tests_or_follow_everyday_names(make):
    files = {
        "app.py": "class Log:\n    def append(self, x): pass\ndef f(io, xs):\n    io.ask_user()\n    xs.append(1)\n",
        "tests/fakes.py": "class Fake:\n    def ask_user(self): pass\n",
    }
    project = make(files)
    assert project.links("Fake.ask_user") == []
    answer = project.handbook.trace_symbol("Log.append")
    assert (answer["links"], answer["unresolved"]) == ([], 1)


def test_functions_as_values_decorated_and_looked_up(make):
    source = """
        def register(f): return f
        @register
        def plugin(): pass
        def worker(): pass
        def start(pool): pool.submit(worker)
        class Shell:
            def cmd_quit(self): pass
            def dispatch(self, name): getattr(self, f"cmd_{name}")()
    """
    project = make({"a.py": source})
    assert project.links("worker") == ["start"]
    assert project.links("plugin") == ["register?"]
    assert "Shell.dispatch?" in project.links("cmd_quit")


STATE = {
    "settings.yaml": "agent:\n  retry_limit: 3\n",
    "prompts/system.j2": "You are {{ name }}.\n",
    "state.py": """
        from dataclasses import dataclass
        LIMIT = 3
        TOKEN_VARIABLE = "APP_TOKEN"
        seen = []
        @dataclass
        class Config:
            depth: int = 1
        class Base:
            def __init__(self): self.turn_count = 0
        class Child(Base):
            def step(self): self.turn_count += 1
        def raise_limit():
            global LIMIT
            LIMIT = 4
    """,
    "app.py": """
        import argparse, os, click
        from state import LIMIT, TOKEN_VARIABLE, Config, seen
        def parse():
            parser = argparse.ArgumentParser()
            parser.add_argument("-t", "--max-turns")
            return parser.parse_args()
        def typed(): return parse().max_turns
        def untyped(args): return args.max_turns
        @click.option("--loud/--quiet")
        def command(loud): return loud
        def limit(): return LIMIT
        def remember(x): seen.append(x)
        def configure(): return Config(depth=2)
        def depth(config: Config): return config.depth
        def token(): return os.environ[TOKEN_VARIABLE]
        def login(): os.environ["APP_TOKEN"] = "x"
        def retries(settings): return settings.get("retry_limit")
        def prompt(folder): return (folder / "system.j2").read_text()
        def create(db): db.execute("CREATE TABLE jobs (id INTEGER, due_at TEXT)")
        def delay(db): db.execute("UPDATE jobs SET due_at = ? WHERE id = ?")
        def due(db): return db.execute("select j.id from jobs j join other o on o.x = j.id where due_at < :now")
        def prose(): return "Select a job from jobs where due_at is near"
    """,
}


@pytest.mark.parametrize(
    ("ref", "readers", "writers"),
    [
        ("LIMIT", ["limit"], ["LIMIT", "raise_limit"]),
        ("seen", ["remember"], ["remember", "seen"]),
        ("Config.depth", ["depth"], ["Config.depth", "configure"]),
        ("Child.turn_count", ["Child.step"], ["Base.__init__", "Child.step"]),
        ("--max-turns", ["typed", "untyped?"], ["parse"]),
        ("args.max_turns", ["typed", "untyped?"], ["parse"]),
        ("--loud", ["command"], ["command"]),
        ("APP_TOKEN", ["token"], ["login"]),
        ("retry_limit", ["retries"], ["agent.retry_limit"]),
        ("prompts/system.j2", ["prompt"], []),
        ("jobs.due_at", ["due"], ["create", "delay"]),
        ("table:jobs", ["due"], ["create", "delay"]),
    ],
)
def test_every_kind_of_state_has_readers_and_writers(make, ref, readers, writers):
    project = make(STATE)
    assert project.links(ref, "readers") == readers
    assert project.links(ref, "writers") == writers


def test_refs(mailer):
    for ref in (
        "mailer/sender.py::Sender.deliver",
        "mailer.sender.Sender.deliver",
        "deliver",
        ".\\Mailer\\sender.py::deliver",
    ):
        assert mailer.resolve(ref)["symbol"] == "Sender.deliver"
    lines = mailer.resolve("mailer/cadence.py:8-8")
    assert (lines["symbol"], lines["source"]) == ("FOLLOWUP_GAP", "FOLLOWUP_GAP = timedelta(days=3)")
    assert mailer.resolve("Sender.delivr")["candidates"][0] == "mailer/sender.py::Sender.deliver"
    assert "not inside" in mailer.resolve("mailer/cadence.py:8-800")["reason"]
    with pytest.raises(EthogramError, match=r"Nearest: mailer/sender\.py::Sender\.deliver"):
        mailer.handbook.trace_symbol("delivr")


def test_the_graph_in_networkx_and_sqlite(mailer, tmp_path):
    graph = mailer.handbook.graph()
    assert graph.has_edge("mailer/sender.py::Sender.record_first_send", "column:contacts.next_touch_at")
    assert graph.has_edge("mailer/sender.py::transmit", "network:smtplib.SMTP")
    mailer.handbook.index(export_to=tmp_path / "graph.db")
    db = sqlite3.connect(tmp_path / "graph.db")
    assert db.execute("SELECT count(*) FROM edges").fetchone() == (graph.number_of_edges(),)
    db.close()
    with pytest.raises(EthogramError, match="nothing was written"):
        mailer.handbook.index(export_to=tmp_path / "graph.db")
