"""The tests that a review names for an edit."""

import pytest


def review_of(make, files, path, old, new):
    project = make(files).commit()
    project.replace(path, old, new)
    return project.handbook.check_change()


def test_a_long_way_gives_the_same_tests_whether_or_not_the_links_are_stored(make):
    files = {
        f"m{n}.py": f"from m{n - 1} import run{n - 1} as step\ndef run{n}():\n    return step()\n" for n in range(1, 30)
    }
    files |= {
        "m0.py": "def run0():\n    return 1 > 2\n",
        "tests/test_it.py": "import m29\ndef test_it():\n    m29.run29()\n",
    }
    project = make(files).commit()
    project.replace("m0.py", "2", "3")
    cold = project.handbook.check_change()["tests"]
    project.handbook.graph()
    assert (
        cold
        == project.handbook.check_change()["tests"]
        == [{"path": "tests/test_it.py", "why": "reaches `run0` through `run29`"}]
    )


def test_an_override_is_reached_through_its_base(make):
    files = {
        "base.py": "class Base:\n    def rate(self): ...\n    def bill(self):\n        return self.rate()\n",
        "gold.py": "from base import Base\nclass Gold(Base):\n    def rate(self):\n        return 5\n",
        "tests/test_it.py": "from base import Base\ndef test_it(plan: Base):\n    plan.bill()\n",
    }
    tests = review_of(make, files, "gold.py", "5", "6")["tests"]
    assert tests == [{"path": "tests/test_it.py", "why": "reaches `Gold.rate` through `Base.bill`"}]


def test_code_that_is_loaded_by_name_is_not_called_untested(make):
    files = {
        "pkg/sizes.py": "def measure(n):\n    return n > 1, 'overlong_parcel'\n",
        "pkg/table.py": "PLUGINS = ['sizes/measure']\n",
        "tests/test_it.py": "def test_it(plugins):\n    assert 'overlong_parcel' in plugins()\n",
        "tests/test_other.py": "def test_it():\n    assert 0\n",
    }
    answer = review_of(make, files, "pkg/sizes.py", "n > 1", "n > 2")
    assert answer["tests"] == [{"path": "tests/test_it.py", "why": "shares rare words with pkg/sizes.py"}]
    assert answer["untested"] == []
    assert "1 edit" in answer["more_untested"]


def test_of_the_tests_behind_one_entry_point_the_one_on_the_subject_comes_first(make):
    files = {f"tests/test_{name}.py": "import app\ndef test_it():\n    app.main()\n" for name in ("a", "refunds", "z")}
    files |= {
        "refunds/limits.py": "def most():\n    return 5\n",
        "app.py": "from refunds.limits import most\ndef main():\n    most()\n",
    }
    assert review_of(make, files, "refunds/limits.py", "5", "6")["tests"][0]["path"] == "tests/test_refunds.py"


def test_a_command_is_reached_by_the_name_that_its_decorator_gives(make):
    files = {
        "cli.py": "import click\n@click.command(name='tidy-up')\ndef clean():\n    return 5\n",
        "tests/test_it.py": "def test_it(run):\n    run('tidy-up')\n",
    }
    assert review_of(make, files, "cli.py", "5", "6")["tests"] == [
        {"path": "tests/test_it.py", "why": "reaches `clean`"}
    ]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.go", "package a\nfunc init() { println(5) }\n"),
        ("a.go", "package a\ntype S []int\nfunc (s S) Less(i, j int) bool { return i < 5 }\n"),
        ("a.ts", "export class K { toString() { return 5 } }\n"),
        ("a.py", "def tick():\n    return 5\nexec('tick()')\n"),
    ],
)
def test_what_may_run_without_a_link_is_not_called_untested(make, path, code):
    answer = review_of(make, {path: code, "tests/test_it.py": "def test_it():\n    pass\n"}, path, "5", "6")
    assert (answer["untested"], "more_untested" in answer) == ([], True)
