"""What an unwritten unit says of values and conditions is what the language would do."""

import pytest

GO, RUST = (
    "package m\nconst A = 10\nconst N = {}\nfunc K(n int) bool {{ return n > N }}\n",
    "{}\nfn k(n: u8) -> bool {{ n > N }}\n",
)
SCRIPT, PYTHON = "const N = {};\nexport function k(n) {{ return n > N }}\n", "{}\ndef k(n):\n    return n > N\n"


def page(make, path, code):
    return make({path: code}, git=False).handbook.get_unit_l3(path).text


@pytest.mark.parametrize(
    ("path", "code", "value"),
    [
        ("m.go", GO.format("A / 4"), "2"),
        ("m.go", GO.format("A / 4.0"), "2.5"),
        ("m.go", GO.format("-7 % 3"), "-1"),
        ("m.rs", RUST.format("const N: u8 = 10 / 4;"), "2"),
        ("m.rs", RUST.format("const N: u8 = 300 as u8;"), "(300 as u8)"),
        ("m.rs", RUST.format("#[cfg(unix)] const N: u8 = 1;\n#[cfg(windows)] const N: u8 = 2;"), "1 or 2"),
        ("m.ts", SCRIPT.format("10 / 4"), "2.5"),
        ("m.ts", SCRIPT.format("{ hard: 20 }"), "{hard: 20}"),
        ("m.ts", SCRIPT.format("1 << 31"), "1 << 31"),
        ("m.py", PYTHON.format("N = -7 % 3"), "2"),
        ("m.py", PYTHON.format("N = 2**63 - 1"), "2 ** 63 - 1"),
        ("m.py", PYTHON.format("if x:\n    N = 1\nelse:\n    N = 2"), "1 or 2"),
        ("m.py", PYTHON.format("N = 1\nif x:\n    N = 2"), "1 by default"),
        ("m.py", PYTHON.format("A = 1\nA = 2\nN = A * 10"), "A * 10"),
    ],
)
def test_a_constant(make, path, code, value):
    assert f"- N = {value} [set at" in page(make, path, code)


@pytest.mark.parametrize(
    ("path", "code", "said"),
    [
        ("m.py", "def f(xs):\n for x in xs:\n  if x: break\n else:\n  raise E\n", "raises `E` when `xs is used up`"),
        ("m.py", "def f(o, xs):\n o.a, *o.b, o.c = xs\n", "sets `o.b` to `xs[1:-1]`"),
        ("m.py", "def g(): ...\ndef f():\n g()\n g()\n", "calls `g`. [:3,4]"),
        ("m.py", "class Only:\n def f(self): ...\n", "Its classes are units of their own: m-only."),
        ("m.ts", "function f(o) { o.id = o.next++ }", "sets `o.id` to `(o.next += 1) - 1`"),
        ("m.ts", "function g() {}\nfunction f(o) { o.x ||= g() }", "calls `g` when `!o.x`"),
        ("m.rs", "fn g() {}\nfn f(n: u8) { assert_eq!(n, 3); g(); }", "calls `g` when `n == 3`"),
        ("m.go", "package m\nfunc F(x int) {\n for {\n switch x {\n case 1:\n break\n}\n}\n}", "leaves the switch"),
        (
            "m.go",
            "package m\nfunc F() error {\n err := a()\n if err != nil { return err }\n _, err = b()\n"
            " if err != nil { return err }\n return nil\n}",
            "when `err == nil` (from `a`) and `err != nil` (from `b`)",
        ),
    ],
)
def test_a_statement(make, path, code, said):
    assert said in page(make, path, code)


def test_a_ref_names_its_other_definitions(make):
    handbook = make({"m.py": "if x:\n    def g(): ...\nelse:\n    def g(): ...\n"}, git=False).handbook
    assert handbook.resolve_evidence(["g"])["results"][0]["more"] == "It is also defined at m.py:4-4."
    assert "more" not in handbook.resolve_evidence(["m.py:4-4"])["results"][0]
