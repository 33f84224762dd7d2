"""A name that a change uses and does not define, or defines and does not use. Each row is one edit to a project."""

import pytest

from tests.handbook.test_rules import places

PYTHON = {
    "util.py": "def clip_text(text): ...\ndef wrap_text(text): ...\n",
    "order.py": "from dataclasses import dataclass\n@dataclass\nclass Order:\n    gift: bool\n    size: int = 0\n",
    "__init__.py": "from .util import clip_text\nfrom .order import Order\n"
    "__all__ = [\n    'Order',\n    'clip_text',\n]\n",
    "main.py": """
        from util import clip_text
        from order import Order
        def inner(text):
            return clip_text(text)
        def outer(
            text,
        ):
            Order(gift=True)
            return inner(text)
        """,
}
SCRIPT = {
    "util.ts": "export function clipText(a: string) { return a; }\nexport function wrapText(a: string) { return a; }\n",
    "main.ts": """
        import { clipText } from './util';
        interface Options { width: number }
        export function show(options: Options) {
          return clipText('a');
        }
        export const usual: Options = { width: 1 };
        """,
}
GO = {
    "go.mod": "module x.org/app\n",
    "text/clip.go": "package text\nfunc ClipLine() {}\n",
    "text/wrap.go": "package text\nfunc WrapWords() {}\n",
    "main.go": 'package main\nimport "x.org/app/text"\ntype Box struct {\n\tWidth int\n}\n'
    "func main() {\n\ttext.ClipLine()\n\tuse(Box{Width: 1})\n}\nfunc use(b Box) {}\n",
}
RUST = {
    "Cargo.toml": '[package]\nname = "app"\n',
    "src/main.rs": """
        struct Config {
            save: bool,
        }
        impl Config {
            fn new() -> Self {
                Self { save: true }
            }
        }
        """,
}
ADD_A_PARAMETER = ("main.py", "inner(text):\n    return clip_text(text)", "inner(text, width=0):\n    return width")
PASS_IT = ("main.py", "return inner(text)", "return inner(text, width)")
IMPORT_WRAP = ("main.py", "import clip_text", "import clip_text, wrap_text")
DEPTH = ("main.ts", "width: 1", "width: 1, depth: 2")
CASES = {
    "python: no import": (PYTHON, [("main.py", "clip_text(text)", "wrap_text(text)")], "undefined-name", "main.py:1"),
    "python: no parameter": (PYTHON, [ADD_A_PARAMETER, PASS_IT], "undefined-name", "main.py:6"),
    "python: no definition": (PYTHON, [("main.py", "return inner(", "return other(")], "undefined-name", "main.py:9"),
    "python: built in": (PYTHON, [("main.py", "return inner(", "return sorted(")], "undefined-name", None),
    "python: a star": (
        PYTHON,
        [("main.py", "from order", "from lib import *\nfrom order"), ("main.py", "return inner(", "return other(")],
        "undefined-name",
        None,
    ),
    "python: no field": (PYTHON, [("main.py", "=True", "=True, note=1")], "undefined-name", "order.py:4"),
    "python: a field": (PYTHON, [("main.py", "=True", "=True, size=1")], "undefined-name", None),
    "python: only listed": (
        PYTHON,
        [("__init__.py", "'clip_text',", "'clip_text', 'wrap_text',")],
        "undefined-name",
        "__init__.py:1",
    ),
    "python: a module listed": (PYTHON, [("__init__.py", "'Order',", "'Order', 'util',")], "undefined-name", None),
    "python: idle import": (PYTHON, [IMPORT_WRAP], "unused-name", "main.py:1"),
    "python: used import": (PYTHON, [IMPORT_WRAP, ("main.py", "clip_text(", "wrap_text(")], "unused-name", None),
    "python: kept import": (PYTHON, [(*IMPORT_WRAP[:2], IMPORT_WRAP[2] + "  # noqa")], "unused-name", None),
    "python: a library": (PYTHON, [("main.py", "from order", "import readline\nfrom order")], "unused-name", None),
    "python: idle local": (PYTHON, [("main.py", "    Order(", "    made = Order(")], "unused-name", "main.py:8"),
    "python: unpacked": (PYTHON, [("main.py", "    Order(", "    made, rest = Order(")], "unused-name", None),
    "script: no import": (SCRIPT, [("main.ts", "clipText('a')", "wrapText('a')")], "undefined-name", "main.ts:1"),
    "script: a global": (SCRIPT, [("main.ts", "clipText('a')", "structuredClone('a')")], "undefined-name", None),
    "script: no field": (SCRIPT, [DEPTH], "undefined-name", "main.ts:2"),
    "script: any field": (SCRIPT, [("main.ts", "number", "number; [key: string]: any"), DEPTH], "undefined-name", None),
    "script: an outer variable": (
        SCRIPT | {"main.ts": "let shown = false;\nexport function show() {\n  return 1;\n}\n"},
        [("main.ts", "  return", "  shown = true;\n  return")],
        "unused-name",
        None,
    ),
    "script: passed on": (
        SCRIPT,
        [("main.ts", "interface", "export { wrapText } from './util';\ninterface")],
        "unused-name",
        None,
    ),
    "go: not in the package": (GO, [("main.go", "ClipLine", "WrapLongWords")], "undefined-name", "text/wrap.go:2"),
    "go: in the package": (GO, [("main.go", "ClipLine", "WrapWords")], "undefined-name", None),
    "go: no field": (GO, [("main.go", "Width: 1", "Width: 1, Depth: 2")], "undefined-name", "main.go:4"),
    "go: built in": (GO, [("main.go", "Width: 1", "Width: max(1, 2)")], "undefined-name", None),
    "rust: no field": (RUST, [("src/main.rs", "true", "true, save_all: true")], "undefined-name", "src/main.rs:2"),
    "rust: not filled": (RUST, [("src/main.rs", "bool,", "bool,\n    load: bool,")], "broken-call", "src/main.rs:7"),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_edit(make, case):
    files, edits, rule, place = case
    assert places(make(files).commit(), rule, edits) == ({place} if place else set())
