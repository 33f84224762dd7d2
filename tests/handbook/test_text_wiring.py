"""Templates, config files and strings are wired to the code that they name."""

import json

import pytest

from ethogram_handbook.languages.sql.parsing import accesses_in
from ethogram_handbook.languages.templates import fields_in, variables_in
from ethogram_handbook.languages.text import config, outline


def sites(project, ref, relation):
    links = project.handbook.trace_symbol(ref, relation)["links"]
    return sorted({f"{link['path']}:{link['line']}" for link in links})


@pytest.mark.parametrize(
    ("template", "names"),
    [
        ("{{ reply[:most_chars] | trim }} {{ user.nick | default('x y') }}", "reply most_chars user nick"),
        ("{% for tool in tools if tool.shown %}{{ tool.title }}{{ loop.index }}{% endfor %}", "tools shown title"),
        ("{% set total = base + 1 %}{{ total }}{% if mode is defined %}{% endif %}", "base mode"),
        ("{% load humanize %}{% block body %}{% include 'parts/top.j2' %}{% endblock body %}", "parts/top.j2"),
        ("{{#if verbose}}{{#each steps}}{{this}}{{/each}}{{else}}{{{raw}}}{{/if}}{{! note }}", "verbose steps raw"),
        ('{{- range $i, $f := .Files }}{{ printf "%s" $f.Path }}{{ end }}{{ .Env.Home }}', "Files Path Env Home"),
        ("${{ secrets.TOKEN }} " + "{{ " * 5000 + "{% " * 5000, ""),
    ],
)
def test_variables_of_each_template_language(template, names):
    assert [variable.subject.name for variable in variables_in(template)] == names.split()


def test_format_fields_leave_out_escapes_and_other_braces():
    text = 'Hi {who}, {count:>3d} {job.title!r} %(when)s {{escaped}} ${SHELL} \\text{bold} {"a": 1} {0}'
    assert [field.subject.name for field in fields_in(text)] == ["who", "count", "job", "title", "when"]


def test_a_variable_is_written_where_it_is_rendered_and_read_wherever_a_template_is_kept(make):
    project = make(
        {
            "kiln/prompts/intro.md": "# Intro\n\nToday: {{ firing_plan }}\n```py\nf'{firing_plan}'\n```\n",
            "kiln/prompts/plain.txt": "Follow\n{firing_plan} closely.\n",
            "kiln/recipes.yaml": "intro: >\n  Start.\n  Then {{ firing_plan | upper }}.\n",
            "kiln/texts.py": 'LONG = (\n    "Be brief. "\n    "Use {firing_plan}."\n)\n',
            "kiln/show.py": """
                def show(template, plan):
                    return template.render(
                        firing_plan=plan,
                    )
                def render(firing_plan): pass
                def other(): render(firing_plan=1)
            """,
        }
    )
    readers = ["kiln/prompts/intro.md:3", "kiln/prompts/plain.txt:2", "kiln/recipes.yaml:3", "kiln/texts.py:3"]
    assert sites(project, "firing_plan", "readers") == readers
    assert project.links("firing_plan", "writers") == ["show"]
    assert sites(project, "firing_plan", "writers") == ["kiln/show.py:3"]


SETTINGS = """
    class Oven:
        heat: int = 1
        vent_count: int = 2
    class GlazeConfig:
        name: str = ""
        coats: int = 1
    class Studio:
        kiln: Oven
        greeting: str = "{{ owner }} is in"
        owner: str = ""
    class Pupil:
        name: str = ""
        heat: int = 0
"""


def test_config_keys_fill_the_fields_of_the_class_that_fits(make):
    project = make(
        {
            "settings.py": SETTINGS,
            "studio.yaml": "kiln:\n  heat: 9\nglaze:\n  name: ash\n",
            "other.toml": "[tool.pots]\nvent-count = 3\n",
            "package.json": '{"name": "pots", "version": "1", "license": "MIT"}',
            "page.j2": "{{ oven.heat }}\n{{ vent_count }}\n{{ name }}\n",
        }
    )
    assert sites(project, "Oven.heat", "writers") == ["settings.py:2", "studio.yaml:2"]
    assert sites(project, "GlazeConfig.name", "writers") == ["settings.py:5", "studio.yaml:4"]
    assert sites(project, "Oven.vent_count", "writers") == ["other.toml:2", "settings.py:3"]
    assert sites(project, "Pupil.name", "writers") == ["settings.py:12"]
    assert sites(project, "Oven.heat", "readers") == ["page.j2:1"]
    assert sites(project, "Oven.vent_count", "readers") == ["page.j2:2"]
    assert sites(project, "Studio.owner", "readers") == ["settings.py:9"]
    assert sites(project, "Pupil.name", "readers") == []


def test_a_tag_picks_the_class_that_a_mapping_fills(make):
    kinds = "".join(f"class {name}:\n    type: str = '{name.lower()}'\n    size: int = 1\n" for name in ("Gas", "Wood"))
    project = make({"kinds.py": kinds, "run.yaml": "fuel:\n  type: wood\n  size: 3\n"})
    assert sites(project, "Wood.size", "writers") == ["kinds.py:6", "run.yaml:3"]
    assert sites(project, "Gas.size", "writers") == ["kinds.py:3"]
    assert sites(project, "tag:wood", "writers") == ["kinds.py:5", "run.yaml:2"]


def test_dotted_paths_and_entry_points_refer_to_code(make):
    project = make(
        {
            "src/kiln/__init__.py": "",
            "src/kiln/cli.py": "def fire(): pass\n",
            "src/kiln/hooks.py": 'HOOKS = ["kiln.cli.fire", "kiln.cli.absent", "fire.py"]\n',
            "pyproject.toml": '[project.scripts]\nkiln = "kiln.cli:fire"\n',
            "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    kiln = kiln.cli:fire [extra]\n",
            "deploy/jobs.yaml": "jobs:\n  - _target_: kiln.cli.fire\n",
            "deploy/jobs.json": '{\n// nightly\n"run": "kiln.cli:fire",\n}',
        }
    )
    expected = ["deploy/jobs.json:3", "deploy/jobs.yaml:2", "pyproject.toml:2", "setup.cfg:3", "src/kiln/hooks.py:1"]
    assert sites(project, "fire", "callers") == expected


def test_tags_join_those_who_write_a_message_and_those_who_test_it(make):
    project = make(
        {
            "send.py": """
                def as_dict(log): log.append({"type": "door_opened"})
                def as_object(Event): return Event(kind="door_opened")
                def by_bus(bus): bus.emit("door_opened", 1)
                def unrelated(): return {"title": "door_opened"}
            """,
            "take.py": """
                def by_key(entry): return entry["type"] == "door_opened"
                def by_case(entry):
                    match entry.kind:
                        case "door_opened": pass
                        case "door_shut": pass
                def listen(bus): bus.on("door_opened", by_key)
            """,
        }
    )
    assert project.links("door_opened", "writers") == ["as_dict", "as_object", "by_bus"]
    assert project.links("door_opened", "readers") == ["by_case", "by_key", "listen"]
    assert "by_bus?" in project.links("by_key")


def test_config_files_read_the_environment(make):
    project = make({"compose.yaml": "kiln:\n  url: ${KILN_URL:-none}\n"})
    assert sites(project, "KILN_URL", "readers") == ["compose.yaml:2"]


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_is_code_at_the_lines_of_its_file(make, indent):
    cells = [
        {"cell_type": "markdown", "source": ["cool()"]},
        {"cell_type": "code", "source": ["%matplotlib inline\n", "!ls\n", "from kiln import cool"]},
        {"cell_type": "code", "source": ["%%bash\n", "cool()"]},
        {"cell_type": "code", "source": "def night():\n    return cool(2)\n"},
    ]
    text = json.dumps({"cells": cells}, indent=indent)
    project = make({"kiln.py": "def cool(by): pass\n", "log.ipynb": text, "broken.ipynb": "{"})
    line = text[: text.index("cool(2)")].count("\n") + 1
    assert sites(project, "cool", "callers") == [f"log.ipynb:{line}"]
    assert project.links("cool") == ["night"]


def test_config_files_give_values_and_sets_and_survive_faults():
    facts = config.extract_yaml(
        "{{- if .On }}\nkiln:\n  hours: 12\n  fuels: [gas, wood]\n  bad: {{ x }} y\nlast: true\n"
    )
    assert {"kiln.hours", "kiln.fuels", "last"} <= facts.named.keys()
    given = [(one.start, one.target.name, facts.render(one.value)) for one in facts.body(0).operations]
    assert given == [(3, "hours", "12"), (4, "fuels", '["gas", "wood"]'), (6, "last", "true")]
    assert ["gas", "wood"] in [[member.name for member in one.members] for one in facts.enumerations]
    for extract in (config.extract_yaml, config.extract_json, config.extract_toml, config.extract_ini):
        assert extract("a = " + "[" * 5000).symbols[0].end == 1


def test_prose_gives_its_evident_lists():
    text = "Pick one of `gas`, `wood` or `coal`.\n\n- `bisque`: first\n- glaze: second\n\n"
    text += "| Cone | C |\n|--|--|\n| low | 1 |\n| high | 2 |\n"
    found = [[member.name for member in one.members] for one in outline.extract_prose(text).enumerations]
    assert sorted(found) == [["bisque", "glaze"], ["gas", "wood", "coal"], ["low", "high"]]
    assert not outline.extract_prose("- We fire it slowly.\n- Then it cools, and sets.\n").enumerations


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("WITH x AS (SELECT id FROM a) DELETE FROM b WHERE k IN (SELECT 1 FROM x)", "WRITE b, READ a, READ k, READ id"),
        ("SELECT p FROM a {joins} WHERE q = %s {more} ORDER BY r", "READ a, READ p, READ q, READ r"),
        ("UPDATE a SET p = $1, {} WHERE q = :q", "WRITE a, WRITE p, READ q"),
        ("REPLACE INTO `a` (p) VALUES (?)", "WRITE a, WRITE p"),
        ("CREATE TABLE a (p, q TEXT) WITHOUT ROWID; ALTER TABLE a ADD r INT", "DEFINE a, DEFINE p, DEFINE q, DEFINE r"),
        ("SELECT sum(p) AS p, q::text AS label FROM a ORDER BY label", "READ a, READ p, READ q"),
        ("SELECT p FROM a WHERE q = '", "READ a, READ p, READ q"),
        ("DROP TABLE idx_{}; SELECT " + "(" * 3000, ""),
    ],
)
def test_sql_fragments_in_any_dialect(statement, expected, capfd):
    found = {f"{access.kind.name} {access.subject.name}" for access in accesses_in(statement)}
    assert found == set(filter(None, expected.split(", ")))
    assert capfd.readouterr().err == ""
