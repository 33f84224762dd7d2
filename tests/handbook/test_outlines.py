"""The languages that are read as outlines. Each has the same small program, in two files."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from ethogram_handbook.analysis.constants import Constants
from ethogram_handbook.languages import outlines
from ethogram_handbook.languages.outlines.literals import constant_in
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

PROGRAMS = {
    "java": (
        "Gate.java",
        """
        class Gate {
            static final int LIMIT = 3 * 60;
            /** Lets a few in. */
            boolean admits(int count) {
                return count < LIMIT;
            }
        }
        """,
        'class Yard {\n  boolean open(Gate gate) {\n    return gate.admits(System.getenv("YARD_SIZE"));\n  }\n}\n',
    ),
    "kotlin": (
        "Gate.kt",
        """
        class Gate {
            val LIMIT = 3 * 60
            // Lets a few in.
            fun admits(count: Int): Boolean {
                return count < LIMIT
            }
        }
        """,
        'fun open(gate: Gate): Boolean {\n  return gate.admits(System.getenv("YARD_SIZE"))\n}\n',
    ),
    "c#": (
        "Gate.cs",
        """
        class Gate {
            const int LIMIT = 3 * 60;
            // Lets a few in.
            bool admits(int count) {
                return count < LIMIT;
            }
        }
        """,
        'class Yard {\n  bool open(Gate g) => g.admits(Environment.GetEnvironmentVariable("YARD_SIZE"));\n}\n',
    ),
    "c": (
        "gate.c",
        """
        #include "gate.h"
        #define LIMIT (3 * 60UL)
        /* Lets a few in. */
        int admits(int count) {
            return count < LIMIT;
        }
        """,
        'int admits(int count);\nint open(void) {\n  return admits(getenv("YARD_SIZE"));\n}\n',
    ),
    "c++": (
        "gate.cpp",
        """
        #include "gate.h"
        constexpr int LIMIT = 3 * 60;
        // Lets a few in.
        bool Gate::admits(int count) {
            return count < LIMIT;
        }
        """,
        'bool open(Gate *gate) {\n  return gate->admits(std::getenv("YARD_SIZE"));\n}\n',
    ),
    "swift": (
        "Gate.swift",
        """
        struct Gate {
            let LIMIT = 3 * 60
            /// Lets a few in.
            func admits(_ count: Int) -> Bool {
                return count < LIMIT
            }
        }
        """,
        'func open(g: Gate) -> Bool {\n  return g.admits(ProcessInfo.processInfo.environment["YARD_SIZE"])\n}\n',
    ),
    "ruby": (
        "gate.rb",
        """
        class Gate
          LIMIT = 3 * 60
          # Lets a few in.
          def admits(count)
            count < LIMIT
          end
        end
        """,
        'def open(gate)\n  gate.admits(ENV["YARD_SIZE"])\nend\n',
    ),
    "php": (
        "Gate.php",
        """
        <?php class Gate {
            const LIMIT = 3 * 60;
            // Lets a few in.
            function admits($count) {
                return $count < self::LIMIT;
            }
        }
        """,
        "<?php\nfunction open($gate) {\n  return $gate->admits(getenv('YARD_SIZE'));\n}\n",
    ),
    "shell": (
        "gate.sh",
        """
        #!/bin/sh
        LIMIT=$((3 * 60))
        # Lets a few in.
        admits() {
            test $1 -lt $LIMIT
        }
        """,
        'open() {\n  admits "$YARD_SIZE"\n}\n',
    ),
}
RELEASED = Path(__file__).parent / "format_2_sections"


@pytest.fixture(params=PROGRAMS)
def yard(request, make):
    name, gate, caller = PROGRAMS[request.param]
    project = make({name: gate, f"yard.{name.partition('.')[2]}": caller})
    project.gate = name
    return project


def shorts(links):
    return [link.rpartition(".")[2] for link in links]


def statuses(project, unit):
    return [claim["status"] for claim in project.handbook.get_unit_l3(unit, field="edge_cases")["edge_cases"]]


def test_definitions_have_their_spans_and_uses_are_matched_by_name(yard):
    found = yard.resolve("admits")
    assert (found["path"], found["start"], found["end"]) == (yard.gate, 3, 6)
    assert not yard.skipped()
    assert shorts(yard.links("admits")) == ["open?"]
    assert shorts(yard.links("LIMIT", "readers")) == ["admits?"]
    assert shorts(yard.links("YARD_SIZE", "readers")) == ["open"]


def test_a_claim_survives_formatting_but_not_a_change(yard):
    claim = {"text": "A count is compared with `LIMIT`.", "evidence": [f"{yard.gate}:5"]}
    assert yard.handbook.submit_unit("gate", "Gate", "Admission.", edge_cases=[claim])["accepted"] == 1
    before = statuses(yard, "gate")
    yard.replace(yard.gate, "Lets a few in.", "Admits.")
    yard.replace(yard.gate, *((" < ", "  <  ") if yard.gate != "gate.sh" else (" -lt", "  -lt")))
    assert statuses(yard, "gate") == before
    yard.replace(yard.gate, *(("  <  ", " > ") if yard.gate != "gate.sh" else ("-lt", "-gt")))
    assert statuses(yard, "gate") != before


def test_a_constants_value_is_known(yard):
    with Session(WorkTree(yard.root)).graph() as graph:
        constants = Constants(graph)
        ref = f"{yard.gate}::{yard.resolve('LIMIT')['symbol']}"
        assert constants.value_of(constants.definition_of(ref)).value == 180
    assert "matched by name" in yard.handbook.trace_symbol("admits").text


def test_a_claim_is_held_to_a_constant_that_its_line_only_uses(yard):
    claim = {"text": "`LIMIT` is 180.", "evidence": [f"{yard.gate}:5"]}
    yard.handbook.submit_unit("gate", "Gate", "Admission.", edge_cases=[claim])
    assert statuses(yard, "gate") == ["verified"]
    yard.replace(yard.gate, "3 * 60", "4 * 60")
    assert statuses(yard, "gate") == []


def test_every_outline_has_a_program():
    assert {language.name for language in outlines.LANGUAGES} == set(PROGRAMS)


def test_a_local_hides_a_field_and_an_override_is_found(make):
    project = make(
        {
            "Gate.java": "class Gate {\n int size;\n void open() { int size = 1; use(size); }\n"
            " void shut() { size = 0; }\n}\n",
            "Door.java": "class Door extends Gate {\n void open() { use(size); }\n}\n",
        }
    )
    assert project.links("Gate.size", "readers") == ["Door.open?"]
    assert project.links("Gate.size", "writers") == ["Gate.shut?", "Gate.size"]
    assert [link.rstrip("?") for link in project.links("Gate.open", "overrides")] == ["Door.open"]


@pytest.mark.parametrize(
    ("code", "value"),
    [("30_000L", 30000), ("0x1F", 31), ("-1.5f", -1.5), ("1 << 4", 16), ("'a b'", "a b"), ("TRUE", True)],
)
def test_literals_have_values(code, value):
    assert constant_in(code).value == value


@pytest.mark.parametrize("code", ["7 / 2", "0755", '"a$b"', '"a#{b}"', "3 * OTHER", "1 / 0", '"a" + "b"'])
def test_a_value_that_depends_on_more_is_not_given(code):
    assert constant_in(code) is None


def test_claims_that_were_pinned_to_plain_text_open_whole(make):
    project = make(tomllib.loads((RELEASED / "sources.toml").read_text()))
    project.write({".ethogram/units/limits.json": (RELEASED / "unit.json").read_bytes()})
    found = statuses(project, "limits")
    assert len(found) == 5
    assert "stale" not in found
    project.replace("kiln.c", "heat > HOTTEST", "heat < HOTTEST")
    assert statuses(project, "limits").count("stale") == 1


def test_no_grammar_is_loaded_before_it_is_needed():
    code = "import sys, ethogram_handbook.link.linker; print([m for m in sys.modules if m.startswith('tree_sitter_')])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"
