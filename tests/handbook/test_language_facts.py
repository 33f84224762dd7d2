"""The enumerations that are found in TypeScript, Go and Rust."""

import textwrap

import pytest

from ethogram_handbook.languages.registry import language_of


def facts_of(extension, text):
    facts = language_of(f"a.{extension}").extract(textwrap.dedent(text).lstrip("\n"))
    assert not facts.problem
    return facts


SETS = {
    "ts": """
        enum Mode { Plan = 'plan', Act = 'act' }
        type Kind = 'plan' | 'act';
        const KINDS = ['plan', 'act'] as const;
        const ICONS = { plan: 1, act: 2 };
        function show(kind) {
          switch (kind) { case 'plan': return 1; case 'act': return 2; default: return 0; }
          if (kind === Mode.Plan) a(); else if (kind === Mode.Act) b();
        }
    """,
    "go": """
        package a
        const (
            Plan Mode = "plan"
            Act  Mode = "act"
        )
        var KINDS = []string{"plan", "act"}
        var ICONS = map[Mode]int{Plan: 1, Act: 2}
        func show(kind string) {
            switch kind { case "plan", "act": a(); default: b() }
            if kind == Plan { a() } else if kind == Act { b() }
        }
    """,
    "rs": """
        #[derive(Serialize)]
        #[serde(rename_all = "lowercase")]
        enum Mode { Plan, Act }
        const KINDS: [&str; 2] = ["plan", "act"];
        fn show(kind: &str) {
            match kind { "plan" | "act" => a(), _ => b() }
            if kind == Mode::Plan { a() } else if kind == Mode::Act { b() }
        }
    """,
}


@pytest.mark.parametrize(
    ("extension", "more"), [("ts", {"union Kind", "keys ICONS"}), ("go", {"keys ICONS"}), ("rs", set())]
)
def test_enumerations(extension, more):
    found = facts_of(extension, SETS[extension]).enumerations
    assert {f"{one.kind} {one.name}" for one in found} == {"enum Mode", "list KINDS", "cases kind", *more}
    assert all([member.name.lower() for member in one.members] == ["plan", "act"] for one in found)
    assert [member.value for one in found if one.kind == "enum" for member in one.members] == ["plan", "act"]
