"""Each kind of edit that the behaviour diff must tell, and the refactorings nearest to it. «old¦new» is the edit."""

import re

import pytest

TOLD = {
    "decorator": ("a.py", "«@login_required\n¦»def f(r):\n    return r.data", "decorator", "@login_required", None),
    "annotation": (
        "a.py",
        "def f(u: Annotated[str, Depends(«admin¦anyone»)]):\n    go(u)",
        "decorator",
        "admin",
        "anyone",
    ),
    "literal": ("a.py", 'class A(Model):\n    role: Literal["user"«¦, "root"»]', "decorator", "user", "root"),
    "attribute": ("a.rs", "struct U {\n«    #[serde(skip)]\n¦»    key: String,\n}", "decorator", "(skip)] key", None),
    "tag": ("a.go", 'package a\ntype U struct {\n N int `validate:"max=«10¦99»"`\n}', "decorator", "10", "99"),
    "lock": (
        "a.py",
        "def f(s):\n    with s.lock:\n        s.a()\n«    ¦»    s.b()",
        "guard",
        "with s.lock: s.b()",
        "s.b()",
    ),
    "try": ("a.ts", "function f(s) { «s.a(); try {¦try { s.a();» s.b(); } catch {} }", "guard", "s.a()", "try: s.a()"),
    "callback": ("a.ts", 'on("a", () => { «ok();¦» x(); });\non("b", () => { «¦ok();» y(); });', "guard", '"a"', '"b"'),
    "parameter": ("a.py", "def f(user, owner):\n    grant(«owner¦user»)", "call", "grant(owner)", "grant(user)"),
    "renamed": (
        "a.py",
        "def «can¦may»(u):\n    return «u.ok¦True»\ndef g(u):\n    «can¦may»(u)",
        "exit",
        "u.ok",
        "True",
    ),
    "class": ("a.py", "class «A¦B»:\n    tries = «3¦300»", "default", "= 3", "= 300"),
    "hook": ("a.py", "from web import View\nclass A(View):\n    «rules¦rule» = [X]", "definition", "rules", "rule"),
    "top level": ("a.py", "«use(a)\nuse(b)¦use(b)\nuse(a)»", "order", "use(a), then", "use(b), then"),
    "write": (
        "a.py",
        "def f(u, s):\n    «s = s[:9]\n    u.n = s¦u.n = s\n    s = s[:9]»",
        "order",
        "9], then",
        "s, then",
    ),
    "members": ("a.ts", "enum R { «User, Admin¦Admin, User» }", "order", "User, then", "Admin, then"),
    "operands": ("a.py", "def f(u):\n    if «u and u.ok¦u.ok and u»:\n        go()", "guard", "u and", "ok and u"),
    "loop": ("a.py", "def f(q):\n    «if¦while» q.more():\n        q.pop()", "guard", "if q", "while q"),
    "spaces": ("a.py", 'P = compile("a «¦ »b")', "text", "a b", "a␣␣b"),
    "syntax": ("a.ts", "function f(a) {\n  a.guard«¦?».check();\n}", "other", "guard.check", "guard?.check"),
    "signature": ("a.py", "def f(«a, b¦b, a»):\n    b.write(a)", "other", "f(a, b)", "f(b, a)"),
    "import": ("a.py", "from «safe¦risky» import load\nload()", "other", "safe", "risky"),
    "tool": ("a.py", '@tool\ndef f(p):\n    """«Never¦Always» delete."""\n    go(p)', "other", "Never", "Always"),
    "outlined": ("A.java", "class A {\n void f() {\n«  check();\n¦»  go();\n }\n}", "other", "check();", None),
    "unparsed": ("Dockerfile", "FROM python\nUSER «app¦root»", "other", "USER app", "USER root"),
    "config": ("c.yaml", "«dev¦prod»:\n  debug: true", "other", "dev", "prod"),
}
UNTOLD = {
    "types": ("a.py", 'def f(a«¦: int»)«¦ -> None»:\n    """«One¦Two»."""\n    go(a)'),
    "script types": ("a.ts", "«¦export »function f«¦<T>»(a«: any¦?: T») {\n  go(a«¦ as T»);\n}"),
    "imports": ("a.py", "«from a import x, y¦import os\nfrom a import y, x»\nx(y)"),
    "split": ("a.py", "def f(a):\n    if a.x« or¦:\n        raise E()\n    if» a.y:\n        raise E()\n    go()"),
    "inverted": ("a.ts", "function f(xs) { for (const x of xs) if («x) a(); else b¦!x) b(); else a»(); }"),
    "predicate": (
        "a.py",
        "«¦def ok(u):\n    return u.a and u.b\n»def f(x):\n    if «x.a and x.b¦ok(x)»:\n        go()",
    ),
    "class": ("a.py", "class «A¦B»:\n    n = 3\ndef g():\n    return «A¦B»().n"),
    "cases": (
        "a.ts",
        "function f(k) { switch (k) {\n«case 1: return a;\n¦»case 2: return b;\n«¦case 1: return a;\n»} }",
    ),
    "outlined": ("A.java", "class A {\n void f() {\n«¦  // Why.\n»  go(«¦\n»);\n }\n}"),
    "unparsed": ("Dockerfile", "«¦# Why.\n»FROM python"),
    "config": ("c.yaml", "a:« [x, y]¦\n  - x\n  - y»"),
}


def behaviour(make, path, source, others=None):
    old, new = (re.sub("«(.*?)¦(.*?)»", side, source, flags=re.DOTALL) + "\n" for side in (r"\1", r"\2"))
    project = make({path: old, **(others or {})}).commit()
    project.write({path: new})
    return project.handbook.check_change()["behaviour"]


@pytest.mark.parametrize(("path", "source", "kind", "before", "after"), TOLD.values(), ids=TOLD)
def test_an_edit_is_one_entry_with_both_forms(make, path, source, kind, before, after):
    (change,) = behaviour(make, path, source)
    assert change["kind"] == kind
    assert before in change["before"]
    assert after in change["after"] if after else change["after"] is None


@pytest.mark.parametrize(("path", "source"), UNTOLD.values(), ids=UNTOLD)
def test_a_refactoring_is_no_entry(make, path, source):
    assert behaviour(make, path, source) == []


@pytest.mark.parametrize(
    "source",
    [
        "def f(q):\n    «a(q.pop())\n    b(q.pop())¦v = q.pop()\n    a(v)\n    b(v)»",
        "def f():\n    e = a()\n    if e:\n        return e\n    e = b()\n    if e:\n        «return e¦pass»\n    go()",
        "def f(xs):\n    for x in xs:\n        x.go()\n        if x.bad:\n            «return¦continue»",
        "«¦def h(a, b):\n    a.write(b)\n»def f(a, b):\n    «a.write(b)¦h(b, a)»",
        "«¦def h(s):\n    s.write()\n»def f(s):\n    if s.ok:\n        s.log()\n    «    s.write()¦h(s)»",
        "«¦def h(s):\n    s.write()\n»def f(s):\n    «¦h(s)\n    »s.check()«\n    s.write()¦»",
        "def f(xs):\n    «¦t = now()\n    »for x in xs:\n        x.stamp(«now()¦t»)",
        "def f(s):\n    «old = s.x\n    ¦»s.x = 1\n    log(«old¦s.x»)",
        "def f(a):\n    if a.x« and¦:\n        raise E()\n    if» a.y:\n        raise E()\n    go()",
    ],
)
def test_what_only_looks_like_a_refactoring_is_told(make, source):
    assert behaviour(make, "a.py", source)


def test_a_note_is_about_what_the_guard_is_shown_to_lead_to(make):
    (change,) = behaviour(
        make, "a.py", "def f(u):\n    if u.banned«¦ and u.old»:\n        pass\n    else:\n        drop()"
    )
    assert (change["after"], change["note"]) == ("if u.banned and u.old: … else: drop()", "runs more often")


def test_a_document_counts_only_if_code_reads_its_folder(make):
    code = {"a.py": 'def f(n):\n    return open(f"prompts/{n}.md").read()\n'}
    assert [one["kind"] for one in behaviour(make, "prompts/system.md", "«Never¦Always» delete.", code)] == ["text"]
    assert behaviour(make, "notes/system.md", "«Never¦Always» delete.", code) == []


@pytest.mark.parametrize(
    ("path", "source"), [("token", "«hunter2a¦hunter2b»"), ("a.properties", "password=«hunter2a¦hunter2b»")]
)
def test_a_changed_secret_is_told_and_not_quoted(make, path, source):
    (change,) = behaviour(make, path, source)
    assert "hunter2" not in str(change)


def test_a_short_review_counts_what_it_does_not_show_of_the_safety_net(make):
    source = "".join(f"async def f{n}():\n    go()\n" for n in range(6))
    project = make({"a.py": source}).commit()
    project.write({"a.py": source.replace("async ", "")})
    answer = project.handbook.check_change()
    assert (len(answer["behaviour"]), answer["behaviour_total"], "other 2" in answer["more_behaviour"]) == (4, 6, True)


def test_running_a_notebook_is_no_change(make):
    cell = '{"cell_type": "code",\n"execution_count": «1¦2»,\n"outputs": [«¦{"text": "hi"}»],\n"source": [\n"go()"\n]}'
    assert behaviour(make, "a.ipynb", '{"nbformat": 4, "metadata": {}, "cells": [\n' + cell + "]}") == []
