"""Unwritten code: how it is grouped, what its L3 says, and what the overview shows from facts."""

import pytest

from ethogram_core import EthogramError
from ethogram_handbook.claims.claim import FIELDS

OVEN = {
    "kiln/limits.py": "HOTTEST = 12 * 100\nCOOLING = timedelta(minutes=90)\n",
    "kiln/oven.py": '''
        """Fires pottery."""
        import os
        import subprocess

        from kiln.limits import HOTTEST


        class Oven:
            def __init__(self, shelves=4):
                self.shelves, self.heat, self.log = shelves, 0, []

            def fire(self, pots, heat, dry_run=False, verified=False):
                if dry_run:
                    return None
                if verified:
                    self.heat = heat
                if heat > HOTTEST:
                    raise ValueError("too hot")
                for pot in pots[: self.shelves]:
                    if pot.is_wet:
                        continue
                    self.log.append(pot)
                try:
                    vent(os.environ.get("KILN_VENT", "roof"))
                except OSError:
                    self.heat += 1
                return self.log


        def vent(name):
            subprocess.run(["vent", name])
    ''',
    "kiln/cli.py": """
        from kiln.oven import Oven


        def start():
            oven = Oven()
            oven.fire([], 900)
            print(oven.heat)
    """,
    "pyproject.toml": '[project]\ndescription = "Runs a kiln"\n[project.scripts]\nkiln = "kiln.cli:start"\n',
}


def texts(page, field):
    return [claim["text"] for claim in page[field]]


def test_unwritten_code_is_grouped_by_class_or_module_and_says_so(make):
    handbook = make(OVEN).handbook
    overview = handbook.get_overview()
    assert {unit["id"]: unit["title"] for unit in overview["units"]} == {
        "kiln.cli": "kiln/cli.py",
        "kiln.oven": "kiln/oven.py",
        "kiln.oven-oven": "Oven in kiln/oven.py",
    }
    assert all(unit["unwritten"] for unit in overview["units"]) and overview["trace"] == []
    assert overview["summary"].startswith("Runs a kiln.") and "write-handbook" in overview["next"]
    for name in ("kiln.oven-oven", "Oven", "Oven.fire", "Oven.heat"):
        assert handbook.get_unit_l3(name)["id"] == "kiln.oven-oven"
    assert handbook.get_unit_l3("HOTTEST")["id"] == "kiln.limits"


def test_every_function_is_in_exactly_one_unit(mailer):
    mailer.handbook.submit_unit("checks", "Checks", covers=["mailer/verifier.py", "Sender.deliver"])
    units = mailer.handbook.get_overview()["units"]
    members = [m for unit in units for m in mailer.handbook.get_unit_l3(unit["id"], field="members")["members"]]
    functions = {id_ for id_, kind in mailer.handbook.graph().nodes(data="kind") if kind == "function"}
    assert len(members) == len(set(members)) and functions <= set(members)
    assert mailer.handbook.get_unit_l3("Sender.deliver")["id"] == "checks"


def test_the_facts_of_unwritten_code_are_complete_and_state_the_whole_condition(make):
    page = make(OVEN).handbook.get_unit_l3("Oven.fire")
    past = "`not dry_run` and `heat <= HOTTEST`"
    assert texts(page, "trigger")[0] == "`start` calls `Oven.fire`."
    assert texts(page, "permission") == ["`Oven.fire` returns `None` when `dry_run`."]
    assert texts(page, "state_changes")[:3] == [
        "`Oven.fire` sets `self.heat` to `heat` when `not dry_run` and `verified`.",
        f"`Oven.fire` writes `Oven.log` by `self.log.append(pot)` when {past}, "
        "for each `pot` in `pots[:self.shelves]`, when `not pot.is_wet`.",
        f"`Oven.fire` adds `1` to `self.heat` when {past}, after catching `OSError`.",
    ]
    assert len(page["state_changes"]) == 6  # with the constructor's three
    assert texts(page, "failure_paths") == [
        '`Oven.fire` raises `ValueError("too hot")` when `not dry_run` and `heat > HOTTEST`.',
        f"`Oven.fire` catches `OSError` around `vent` when {past}.",
    ]
    assert "skips to the next turn" in texts(page, "edge_cases")[0]
    assert texts(page, "success_path") == [
        f"`Oven.fire` calls `vent` when {past}.",
        f"`Oven.fire` returns `self.log` when {past}.",
    ]
    values = {setting["name"]: setting.get("value") for setting in page["settings"]}
    assert (values["HOTTEST"], values["KILN_VENT"]) == ("1200", '"roof" by default')
    assert (values["Oven.shelves"], values["Oven.fire.dry_run"]) == ("4 by default", "false by default")
    assert page["shared"][0] == {"name": "Oven.heat", "with": ["start reads it: kiln/cli.py:7"], "total": 1}


TILLS = {
    "till.ts": """
        export class Till {
          total = 0;
          ring(n: number) {
            if (n < 0) throw new Error("no");
            this.total = n;
          }
        }
    """,
    "till.go": """
        package till
        type Till struct{ total int }
        func (t *Till) ring(n int) {
            if n < 0 { panic("no") }
            t.total = n
        }
    """,
    "till.rs": """
        struct Till { total: i32 }
        impl Till {
            fn ring(&mut self, n: i32) {
                if n < 0 { panic!("no"); }
                self.total = n;
            }
        }
    """,
}


@pytest.mark.parametrize("path", TILLS)
def test_each_lowered_language_has_the_same_facts(make, path):
    page = make({path: TILLS[path]}).handbook.get_unit_l3("Till.ring")
    assert page["title"] == f"Till in {path}"
    assert texts(page, "state_changes")[0].endswith(".total` to `n` when `n >= 0`.")
    assert texts(page, "failure_paths")[0].endswith("when `n < 0`.")


def test_many_earlier_exits_are_told_by_their_lines_and_cost_no_more_room(make):
    guards = "".join(f"    if x == {n}:\n        raise ValueError\n" for n in range(400))
    handbook = make({"core.py": f"def core(x):\n{guards}    x.done = True\n"}).handbook
    page = handbook.get_unit_l3("core")
    assert texts(page, "state_changes") == [
        "`core` sets `x.done` to `True`, if none of the 400 exits on lines 2-801 was taken."
    ]
    assert f"failure_paths {400 - len(page['failure_paths'])}" in page["more"]
    assert len(handbook.get_unit_l3("core", field="failure_paths", offset=399)["failure_paths"]) == 1


def test_a_setting_is_found_under_another_name_and_a_number_where_it_is_repeated(mailer):
    page = mailer.handbook.get_unit_l3("Sender.record_first_send")
    assert "--dry-run, as Sender.dry_run" in [setting["name"] for setting in page["settings"]]
    assert page["shared"][0]["with"] == ["FOLLOWUP_GAP repeats it: mailer/cadence.py:8"]


def test_topics_list_what_facts_show(make):
    handbook = make(OVEN).handbook

    def listed(topic):
        return {item["name"]: item["text"] for item in handbook.get_overview(topic=topic)["items"]}

    assert listed("limits") == {"HOTTEST": "`Oven.fire` tests `heat > HOTTEST`. It is 1200, set at kiln/limits.py:1."}
    assert 'Its default is "roof"' in listed("settings")["KILN_VENT"]
    assert listed("state")["Oven.heat"] == "Written by `Oven.fire`. Read by `start`."
    assert listed("tools") == {} and "Only what is written" in handbook.get_overview(topic="tools")["note"]


def first_of(project, part):
    site = project.handbook.get_overview().get("harness", {}).get(part, [{}])[0]
    return site and f"{site['path']}::{site['symbol']}"


RUN, GO = {"b.py": "def run(): pass\n"}, "package main\nfunc main() {}\n"


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        (OVEN | {"main.py": "def main(): pass\n"}, "kiln/cli.py::start"),
        (RUN | {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n  go = b:run\n"}, "b.py::run"),
        (RUN | {"setup.py": "setup(entry_points={'console_scripts': ['go = b:run']})\n"}, "b.py::run"),
        ({"package.json": '{"bin": "dist/cli.js"}', "src/cli.ts": "function main() {}\nmain();\n"}, "src/cli.ts::main"),
        ({"cmd/tool/main.go": GO, "main.go": GO}, "main.go::main"),
        (
            {
                "benchmarks/setup.cfg": "[options.entry_points]\nconsole_scripts = go = benchmarks.b:run\n",
                "benchmarks/b.py": "def run(): pass\n",
                "main.go": GO,
            },
            "main.go::main",
        ),
        ({"pyproject.toml": "[project\n", "agent.py": "def run_agent_loop(): pass\n"}, {}),
    ],
)
def test_the_entry_is_what_a_manifest_or_the_language_declares(make, files, entry):
    assert first_of(make(files), "entry") == entry


def test_the_model_call_is_an_sdk_or_an_endpoint_and_no_name_makes_a_part(make):
    sdk = "import openai\n\n\ndef ask(text):\n    return openai.OpenAI().chat.completions.create(messages=text)\n"
    project = make({"one.py": sdk, "agent.py": "def agent_loop():\n    while True:\n        approve_tool_call()\n"})
    assert list(project.handbook.get_overview()["harness"]) == ["model_call"]
    assert first_of(project, "model_call") == "one.py::ask"
    project.write(
        {
            "two.py": "import httpx\n\n\ndef post(base):\n    return httpx.post(f'{base}/v1/messages')\n",
            "route.py": "import one, two\n\n\ndef pick(x):\n    return one.ask(x) if x else two.post(x)\n",
        }
    )
    assert [site["symbol"] for site in project.handbook.get_overview()["harness"]["model_call"]] == [
        "pick",
        "ask",
        "post",
    ]


def test_a_large_project_has_stages_and_every_answer_fits(make):
    def module(n):
        body = "    if not thing_{0}:\n        raise ValueError('thing {0} is not there')\n    shared.core()\n"
        return "from app import shared\n" + "".join(
            f"def work_{n}_{i}(thing_{i}):\n{body.format(i)}" for i in range(60)
        )

    files = {f"app/part{p}/mod{m}.py": module(f"{p}x{m}") for p in range(6) for m in range(5)}
    guards = "".join(f"    if x == {n}:\n        raise ValueError('not {n}')\n" for n in range(80))
    handbook = make(files | {"app/shared.py": f"def core(x=0):\n{guards}"}).handbook
    overview = handbook.get_overview()
    assert sum(stage["functions"] for stage in overview["stages"]) == 1801
    stage = handbook.get_overview(overview["stages"][1]["id"])
    page = handbook.get_unit_l3("core")
    callers = handbook.trace_symbol("core")
    source = handbook.resolve_evidence(["app/part0/mod0.py", "app/part0/mod1.py"])
    briefs = handbook.get_writing_brief(), handbook.get_writing_brief(covers=list(files))
    assert all(len(answer.text) < 10_000 for answer in (overview, stage, page, callers, source, *briefs))
    assert set(FIELDS) <= page.keys() and f"trigger {1800 - len(page['trigger'])}" in page["more"]
    assert callers["total"] == 1800 and f"offset {len(callers['links'])}" in callers["more"]
    assert handbook.trace_symbol("core", offset=1799)["links"][0]["path"] == "app/part5/mod4.py"
    assert "app/part0/mod1.py:" in source["results"][1]["more"]


def test_wrong_names_get_the_nearest(mailer):
    mailer.write({"mailer/undo.py": "def _restore_draft(): pass\n"})
    assert mailer.handbook.get_unit_l3("restore_draft")["id"] == "mailer.undo"
    with pytest.raises(EthogramError, match=r"nearest are mailer\.inbox"):
        mailer.handbook.get_unit_l3("mailer.inbx")
    with pytest.raises(EthogramError, match="no stages"):
        mailer.handbook.get_overview("core")


def test_an_empty_project(make):
    handbook = make({}).handbook
    assert handbook.get_overview()["units"] == [] and handbook.get_writing_brief()["modules"] == []
    assert handbook.find_change_sites("anything")["files"] == []


def test_an_interface_that_is_given_an_sdk_is_the_model_call_and_its_stream_comes_first(make):
    source = """
        import { GoogleGenAI } from "@google/genai";
        interface Writer { generateContent(r: string): string; generateContentStream(r: string): string }
        interface Stub { generateContent(r: string): string }
        function keep(stub: Stub, writer: Writer) {}
        const google = new GoogleGenAI();
        keep(fake, google.models);
    """
    named = make({"app.ts": source}).handbook.get_overview()["harness"]["model_call"]
    assert [site["symbol"] for site in named] == ["Writer.generateContentStream", "Writer.generateContent"]


def test_a_model_call_that_the_entry_reaches_comes_first(make):
    source = """
        import httpx
        ADDRESS = "/v1/messages"
        def abandoned(): httpx.post("/chat/completions")
        def one(): abandoned()
        def two(): abandoned()
        def send(address, stream): httpx.post(address)
        def main(): send(ADDRESS, True)
    """
    assert first_of(make({"app.py": source}), "model_call") == "app.py::send"


def test_an_sdks_method_may_be_handed_on_but_a_field_of_the_same_name_is_no_model_call(make):
    source = """
        class Chat:
            stream: bool = True
        class Config:
            chat: Chat
        def ask(client, retry): retry(client.chat.completions.create)
        def main(config: Config): print(config.chat.stream)
    """
    assert [site["symbol"] for site in make({"app.py": source}).handbook.get_overview()["harness"]["model_call"]] == [
        "ask"
    ]


def test_words_in_names_decide_nothing_in_the_overview(make):
    source = """
        import openai
        {0} = 3
        def {1}(text):
            for attempt in range({0}):
                if {2}(text):
                    return openai.OpenAI().chat.completions.create(messages=text)
        def {2}(text):
            raise ValueError(text)
    """
    telling, blank = ("MAX_RETRIES", "run_agent_loop", "approve_tool"), ("QQQ", "xxx", "zzz")
    answers = []
    for names in (telling, blank):
        handbook = make({"app.py": source.format(*names)}).handbook
        pages = [handbook.get_overview(topic=topic) for topic in (None, "limits", "tools", "prompts", "settings")]
        text = "\n".join(page.text for page in (*pages, handbook.get_unit_l3("app"))).partition(": ")[2]
        for name, other in zip(names, blank, strict=True):
            text = text.replace(name, other)
        answers.append(text)
    assert answers[0] == answers[1]


def test_the_first_main_sets_the_most_going_and_a_request_is_known_by_its_fields(make):
    app = """
        import zap
        def main(): ask([])
        def size(told): return zap.count(model="m", messages=told)
        def ask(told): return zap.answer(model="m", messages=told, temperature=size(told))
    """
    project = make({"bump.py": "def main(): print(1)\n", "cmd/app/run.py": app})
    assert first_of(project, "entry") == "cmd/app/run.py::main"
    assert [site["symbol"] for site in project.handbook.get_overview()["harness"]["model_call"]] == ["ask"]
