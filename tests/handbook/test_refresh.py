"""After any sequence of edits, renames, deletes, reverts and restarts, the refreshed index equals a fresh one."""

import random

import pytest

MODULES = ["alpha", "beta", "gamma", "delta"]
FOLDERS = ["pkg", "pkg/sub", "src/pkg", "tests"]
CLASSES = ["Store", "Agent", "Tool"]
NAMES = ["load_all", "save_one", "run_step", "turn_count"]


def statement(rng):
    m, c, d, n, o = (rng.choice(options) for options in (MODULES, CLASSES, CLASSES, NAMES, NAMES))
    return rng.choice(
        [
            f"from pkg.{m} import {c}",
            f"from pkg.{m} import {c} as {d}",
            f"from .{m} import *",
            f"from . import {m}",
            f"from pkg import {n}",
            f"import pkg.sub.{m} as {m}",
            f"{n} = {c}()",
            f"{n} = '{o}'",
            f"def {n}(store, x=1):\n    store.{o}(x=2)\n    return {c}()",
            f"def {n}(agent: {c}):\n    agent.{o}().{n}()\n    {m}.{o}()",
            f"def {n}(args, row):\n    return args.{o}, row['{o}'], open('{m}.yaml')",
            f"def {n}(p):\n    p.add_argument('--{o.replace('_', '-')}')",
            f"def {n}(db):\n    db.run('CREATE TABLE {m} ({o} TEXT)')",
            f"class {c}:\n    def {n}(self, x):\n        self.{o} = {d}()\n        return self",
            f"class {c}:\n    def {n}(self{rng.choice(['', ', x', ', x=1', ', y, x=1'])}): pass",
            f"def {n}(it):\n    it.{o}({rng.choice(['', '1', '1, 2', 'x=1'])})",
            f"class {c}({d}):\n    def {n}(self):\n        return super().{n}().{o}",
            f"class {c}({m}.{d}):\n    {n} = 1\n    def go(self, k):\n        getattr(self, f'{o[:4]}{{k}}')()",
            f"class {c}(Protocol):\n    def {n}(self, x): ...",
            f"class {c}(models.Model):\n    {n} = 1\n    type = '{m}'",
            f"def {n}(rows):\n    {c}.objects.update({o}=1)\n    rows.filter({n}__gt=1)",
            f"class {c}(BaseSettings, env_prefix='{m}_'):\n    {n}: int = 1",
            f"@fixture\ndef {n}({o}):\n    return {c}()\ndef test_it({o}):\n    {o}.{n}()",
            f"@receiver({o})\ndef {n}(sender):\n    {n}.send(1)\n    bus.emit('{m}')\nbus.on('{m}', {o})",
            f"def {n}(callback):\n    callback()\n    {o}(callback)\n{o}({n})",
            f"_AT = {{'{n}': '{m}'}}\ndef __getattr__(name): pass",
            f"{n} = ['pkg.{m}:{c}', '{{{{ {o} }}}}']",
            f"def {n}():\n    with {c}() as one:\n        for _ in one:\n            raise {d}",
            "def broken(:",
        ]
    )


def setting(rng):
    m, c, n, o = (rng.choice(options) for options in (MODULES, CLASSES, NAMES, NAMES))
    return rng.choice(
        [f"{n}: pkg.{m}:{c}", f"{c.lower()}:\n  {n}: 1\n  type: {m}", f"{n}:\n  {o}: '{{{{ {c.lower()}.{n} }}}}'", "]"]
    )


def as_config(code):
    """Settings that change whenever this code does."""
    rng = random.Random(code)
    return "".join(setting(rng) + "\n" for _ in range(4))


def everything(handbook):
    answers = [handbook.find_change_sites("change how the agent can save_one turn count"), handbook.get_overview()]
    graph = handbook.graph()
    return sorted(map(repr, graph.nodes(data=True))), sorted(map(repr, graph.edges(data=True))), graph.graph, answers


@pytest.mark.parametrize("seed", range(8))
def test_refreshed_equals_fresh(make, seed):
    rng = random.Random(seed)

    def any_path():
        name = rng.choice(
            [f"{rng.choice(MODULES)}.py"] * 6 + ["__init__.py", "conftest.py", f"{rng.choice(MODULES)}.yaml"]
        )
        return f"{rng.choice(FOLDERS + ['pkg'] * 3)}/{name}"

    files = {any_path(): [statement(rng) for _ in range(6)] for _ in range(10)}
    project, past, edges_seen = make({}, git=False), [], 0
    for _ in range(30):
        past.append(dict(files))
        path, action = rng.choice(sorted(files)), rng.random()
        if action < 0.55:
            lines = list(files[path])
            lines[rng.randrange(len(lines))] = statement(rng)
            files[path] = lines
        elif action < 0.7:
            files[any_path()] = files.pop(path)
        elif action < 0.8 and len(files) > 3:
            del files[path]
        elif action < 0.9:
            files[any_path()] = [statement(rng) for _ in range(6)]
        else:
            files = dict(rng.choice(past))
        for gone in past[-1].keys() - files.keys():
            (project.root / gone).unlink(missing_ok=True)
        texts = {path: "\n".join(lines) + "\n" for path, lines in files.items()}
        project.write({path: as_config(text) if path.endswith(".yaml") else text for path, text in texts.items()})
        if rng.random() < 0.3:
            project.restart()
        if rng.random() < 0.25:  # only some files get linked before the next edit
            project.handbook.find_change_sites("store the turn count")
            continue
        refreshed = everything(project.handbook)
        assert refreshed == everything(project.from_scratch())
        edges_seen += len(refreshed[1])
    assert edges_seen > 300


def test_a_new_parameter_spoils_only_the_calls_that_it_lets_through(make):
    calls = {"same.py": "it.shut_down()", "more.py": "it.shut_down(1)", "named.py": "it.shut_down(now=1)"}
    files = {path: f"def use(it):\n    {call}\n" for path, call in calls.items()}
    project = make(files | {"pump.py": "class Pump:\n    def shut_down(self): pass\n"})
    assert {link["path"] for link in project.handbook.trace_symbol("Pump.shut_down")["links"]} == {"same.py"}
    project.handbook.graph()
    project.replace("pump.py", "self", "self, now=False")
    with project.handbook._session.graph(complete=False) as graph:
        assert sorted(graph.unlinked()) == ["more.py", "named.py", "pump.py"]
    assert {link["path"] for link in project.handbook.trace_symbol("Pump.shut_down")["links"]} == calls.keys()
