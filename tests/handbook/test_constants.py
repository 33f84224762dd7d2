"""An expression's value is worked out by meaning, through constants in any file."""

import pytest

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

LIMITS = """
BASE = 15
WINDOW = BASE * 60
NAMES = ("a", "b")
LOOP = LOOP + 1
count = 0


def tick():
    global count
    count += 1


class Config:
    retries: int = Field(default=4)
"""


def returned(project, path, defaults=False):
    with Session(WorkTree(project.root)).graph() as graph:
        facts = graph.files[path].facts
        operation = next(one for one in facts.operations(facts.named["f"]) if one.kind == "return")
        known = Constants(graph, defaults=defaults).value(path, operation.value, operation)
        return known and str(known)


@pytest.mark.parametrize(
    ("expression", "fixed", "by_default"),
    [
        ("limits.WINDOW * 2", "1800", "1800"),
        ("timedelta(minutes=BASE, hours=1)", "75 minutes", "75 minutes"),
        ("frozenset({*NAMES, 'c', Colour.RED})", '["a", "b", "c", Colour.RED]', '["a", "b", "c", Colour.RED]'),
        ("[*other(), 'c']", '["c", …]', '["c", …]'),
        ("f'every {BASE} days'", '"every 15 days"', '"every 15 days"'),
        ("HTTPStatus.TOO_MANY_REQUESTS", "429", "429"),
        ("local + 1", "8", "8"),
        ("wait * 2", None, "6"),
        ("config.retries", None, "4"),
        ("count", None, "0"),
        ("LOOP", None, None),
        ("9 ** 9 ** 9", None, None),
        ("BASE / 0", None, None),
    ],
)
def test_a_value_in_python(make, expression, fixed, by_default):
    imports = "import limits\nfrom limits import BASE, LOOP, NAMES, Config, count\n"
    source = f"{imports}def f(config: Config, wait=3):\n    local = 7\n    return {expression}\n"
    project = make({"limits.py": LIMITS, "a.py": source})
    assert (returned(project, "a.py"), returned(project, "a.py", defaults=True)) == (fixed, by_default)
