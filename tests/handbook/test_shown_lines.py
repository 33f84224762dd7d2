"""A line that an answer shows comes with what decides its meaning, and no kind of line is out of an answer's reach."""

import pytest

ROUTE = 'function helper() {}\napp.post("/pay", (req) => {\n  if (!req.user) throw wombat;\n});\n'
GUARDED = "if not PROD:\n    WOMBAT = 1\nelse:\n    WOMBAT = 2\n"
ELSES = {
    "A.java": ("class A {\n void f() {\n  if (admin) {\n   allow();\n  } else {\n   wombat();\n  }\n }\n}\n", 5),
    "a.ts": ("function f(k) {\n switch (k) {\n case 1:\n  allow();\n  break;\n default:\n  wombat();\n }\n}\n", 6),
    "a.py": ("def f(us):\n for u in us:\n  if u:\n   break\n else:\n  wombat()\n", 5),
    "a.go": ("package a\nfunc G() {\n if e := x(); e != nil {\n  allow()\n } else {\n  wombat()\n }\n}\n", 5),
}


def explained(make, files, name="wombat"):
    answer = make(files, git=False).handbook.explain_behaviour("What of it?", names=[name])
    return [(one["path"], at) for one in answer["passages"] for at in range(one["start"], one["end"] + 1)]


@pytest.mark.parametrize(
    ("path", "code", "lines"),
    [
        ("a.js", ROUTE, {2, 3}),
        ("a.sh", 'helper() { :; }\nif [ -z "$FORCE" ]; then\n  rm wombat\nfi\n', {2, 3}),
        ("a.py", GUARDED, {1, 2, 3, 4}),
        ("a.py", "WOMBAT = 1\ndef f(): ...\nif SLOW:\n    WOMBAT *= 60\n", {1, 3, 4}),
        ("a.py", "if WINDOWS:\n    def wombat():\n        return 1\n", {1, 3}),
        ("a.rs", "#[cfg(unix)]\nfn wombat() {\n    a();\n    #[cfg(test)]\n    b();\n}\n", {1, 3, 4, 5}),
        ("config.yaml", "other: 1\nwombat: 7\n", {2}),
        ("a.ts", 'const SEP = "\0";\nconst wombat = 4;\n', {2}),
    ],
)
def test_a_question_shows(make, path, code, lines):
    assert lines <= {line for _, line in explained(make, {path: code})}


def test_the_top_level_is_shown_once_and_in_order(make):
    shown = explained(make, {"a.py": "WOMBAT = 0\nif dev():\n    WOMBAT = 1\n    note(WOMBAT)\n"})
    assert [line for _, line in shown] == [1, 2, 3, 4]


@pytest.mark.parametrize("path", ELSES)
def test_a_change_site_comes_with_its_else(make, path):
    code, line = ELSES[path]
    (file,) = make({path: code}, git=False).handbook.find_change_sites("change it", names=["wombat"])["files"]
    assert {line, line + 1} <= {one["line"] for site in file["sites"] for one in site["lines"]}


@pytest.mark.parametrize(("code", "name"), [('"重试次数超过上限"', "超过上限"), ("HTTPSProxy", "proxy")])
def test_a_name_is_found_where_a_word_may_start(make, code, name):
    answer = make({"a.py": f"def f():\n    return {code}\n"}, git=False).handbook.find_change_sites("it", names=[name])
    assert [one["name"] for one in answer["footprints"]] == [name]


def test_a_symbol_with_a_line_that_is_cut_is_not_whole(make):
    code = f"def wombat(u):\n    return {' and '.join(['u.something'] * 30)}\n"
    (symbol,) = make({"a.py": code}, git=False).handbook.explain_behaviour("wombat")["symbols"]
    assert not symbol["is_whole"]


def test_a_unit_file_that_cannot_be_read_is_named(make):
    handbook = make({"a.py": "def wombat(): ...\n", ".ethogram/units/u.md": "no title\n"}).handbook
    for answer in (handbook.explain_behaviour("wombat"), handbook.find_change_sites("wombat")):
        assert ".ethogram/units/u.md could not be read" in answer["note"]


def test_the_other_arm_of_a_choice_is_no_secret(make):
    code = 'const type = hidden ? "password" : "text";\n'
    leak = 'const dsn = prod ? "password=Zq8vK2mXp9Lw4Rt7" : "";\n'
    text = make({"a.ts": code + leak}, git=False).handbook.resolve_evidence(["a.ts"]).text
    assert code in text
    assert "password=(masked)" in text
