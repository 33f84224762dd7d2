"""Following a setting, a value, a family or a field to every place that it lives."""

import subprocess

import pytest

from ethogram_core import EthogramError
from tests.project import likely, whys

ROBOT = {
    "robot/__init__.py": "",
    "robot/cli.py": """
        import argparse
        from .build import build

        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--top-speed", type=float)
            parser.add_argument("--name")
            args = parser.parse_args()
            build(args.name, ceiling=args.top_speed)
    """,
    "robot/build.py": """
        from .motor import Motor

        def tidy(value):
            return value

        def build(name, **options):
            print(tidy(name))
            return Motor(**options)
    """,
    "robot/motor.py": """
        from .build import tidy

        class Motor:
            def __init__(self, ceiling=2.0, label=""):
                self._cap = tidy(ceiling)
                self._label = label

            @property
            def cap(self):
                return self._cap

            def drive(self, speed):
                return min(speed, self.cap)

            def describe(self):
                print(self._label)
    """,
}


def flow(project, ref):
    return [(link["symbol"], link["role"]) for link in project.handbook.trace_symbol(ref, "flow")["links"]]


def test_a_flag_is_followed_through_every_change_of_name(make):
    assert flow(make(ROBOT), "--top-speed") == [
        ("main", "declares"),
        ("main", "passes"),
        ("build", "passes"),
        ("Motor.__init__", "passes"),
        ("tidy", "passes"),
        ("Motor.__init__", "stores"),
        ("Motor.cap", "passes"),
        ("Motor.drive", "uses"),
    ]


def test_a_shared_helper_returns_only_to_its_own_caller(make):
    assert {symbol for symbol, _ in flow(make(ROBOT), "--name")} == {"main", "build", "tidy"}


def test_a_use_is_followed_back_to_where_it_is_set(make):
    links = make(ROBOT).handbook.trace_symbol("Motor.ceiling", "flow")["links"]
    assert links[0]["code"] == 'parser.add_argument("--top-speed", type=float)'
    assert (links[-1]["symbol"], links[-1]["role"]) == ("Motor.drive", "uses")


@pytest.mark.parametrize(
    ("files", "user"),
    [
        (
            {
                "a.py": """
                    import os
                    def settings():
                        return {"pause": int(os.environ.get("NAP_TIME", "3").strip()), "other": 1}
                    def rest():
                        if settings()["other"]:
                            pass
                    def sleep():
                        given = settings()
                        wait(given["pause"])
                    def wait(seconds):
                        while seconds > 0: pass
                """
            },
            "wait",
        ),
        (
            {
                "a.ts": """
                    function settings() { return { pause: Number(process.env.NAP_TIME), other: 1 }; }
                    export function sleep() { wait({ ...settings() }); }
                    function wait({ pause: seconds }) { while (seconds > 0) {} }
                """
            },
            "wait",
        ),
        (
            {
                "a.go": """
                    package a
                    import "os"
                    type clock struct{ pause string }
                    func start() *clock { return build(os.Getenv("NAP_TIME")) }
                    func build(text string) *clock { return &clock{pause: text} }
                    func (c *clock) wait() { if c.pause == "" { return } }
                """
            },
            "clock.wait",
        ),
        (
            {
                "src/main.rs": """
                    struct Clock { pause: String }
                    fn start() -> Clock { build(std::env::var("NAP_TIME").unwrap_or_default()) }
                    fn build(text: String) -> Clock { Clock { pause: text } }
                    impl Clock { fn wait(&self) { if self.pause.is_empty() { return; } } }
                """
            },
            "Clock.wait",
        ),
    ],
)
def test_a_variable_of_the_environment_in_each_language(make, files, user):
    found = flow(make(files), "NAP_TIME")
    assert found[-1] == (user, "uses")
    assert "rest" not in dict(found)


@pytest.mark.parametrize(
    "override",
    [
        "return old.model_copy(update={'most_turns': turns})",
        "return dataclasses.replace(old, most_turns=turns)",
        "return Options.model_validate({'most_turns': turns})",
        "new = {'most_turns': turns}; return old.copy(update={k: v for k, v in new.items() if v})",
        "new = {'most_turns': turns}\n    for k, v in new.items(): setattr(old, k, v)",
        "new, kept = {'most_turns': turns}, {}\n    for k, v in new.items(): kept[k] = v\n    return Options(**kept)",
        "old.most_turns = str(Path(turns).expanduser().absolute()).rstrip('/')",
        "turns = min(turns, 9); old.most_turns = turns",
        "turns = turns * 2; old.most_turns = turns",
    ],
)
def test_a_setting_is_followed_through_the_ways_of_overriding_a_field(make, override):
    source = (
        "import dataclasses, os\nfrom pathlib import Path\nfrom pydantic import BaseModel\n"
        "class Options(BaseModel):\n    most_turns: int = 1\n    colour: str = ''\n"
        f"def override(old: Options):\n    turns = os.environ['TURNS']\n    {override}\n"
        "def run(options: Options):\n    return range(options.most_turns)\n"
        "def paint(options: Options):\n    print(options.colour)\n"
    )
    reached = {link["symbol"] for link in make({"app.py": source}).handbook.trace_symbol("TURNS", "flow")["links"]}
    assert "run" in reached and "paint" not in reached


OPTIONS_TS = "export interface Options { notesFile?: string; colour?: string }\n"
USERS_TS = (
    "export function run(o: Options) { return fetch(o.notesFile); }\nfunction paint(o: Options) { log(o.colour); }"
)
OPTIONS_PY = "class Options:\n    notes_file = ''\n    colour = ''\n"
USERS_PY = "def run(o: Options):\n    return open(o.notes_file)\ndef paint(o: Options):\n    print(o.colour)\n"


@pytest.mark.parametrize(
    ("ref", "path", "parsing"),
    [
        (
            "--notes",
            "app.ts",
            """function parse(args: string[], o: Options) {
              for (let i = 0; i < args.length; i++) {
                switch (args[i]) {
                  case "--notes":
                    o.notesFile = args[++i];
                    break;
                  case "--colour":
                    o.colour = args[++i];
                }
              }
            }""",
        ),
        (
            "--notes",
            "app.py",
            "def parse(args, o: Options):\n    if args[0] == '--notes':\n        o.notes_file = args[1]",
        ),
        (
            "APP_NOTES",
            "app.ts",
            'const ENV = [\n{key: "notesFile", env: "APP_NOTES"},\n{key: "colour", env: "APP_COLOUR"}];',
        ),
        (
            "--notes",
            "app.ts",
            'function parse(a, o: Options) { const at = a.findIndex(x => x === "--notes"); o.notesFile = a[at + 1]; }',
        ),
        ("--notes", "app.py", "def parse(args, o: Options):\n    o.notes_file = '--notes' in args"),
        ("APP_NOTES", "app.py", "ENV = {\n'APP_NOTES': 'notes_file',\n'APP_COLOUR': 'colour'}"),
    ],
)
def test_a_setting_that_only_a_string_names_is_followed(make, ref, path, parsing):
    options, users = (OPTIONS_TS, USERS_TS) if path.endswith(".ts") else (OPTIONS_PY, USERS_PY)
    answer = make({path: f"{options}{parsing}\n{users}".encode()}).handbook.trace_symbol(ref, "flow")
    reached = {link["symbol"] for link in answer["links"]}
    assert "run" in reached and "paint" not in reached


@pytest.mark.parametrize(
    ("path", "source"),
    [
        (
            "a.go",
            """package a
            type Options struct { Limit int; Colour int }
            func (o *Options) bind(f *pflag.FlagSet) { f.IntVar(&o.Limit, "top-heat", 3, "the highest heat") }
            func run(o *Options) { wait(o.Limit) }
            func paint(o *Options) { wait(o.Colour) }""",
        ),
        (
            "a.ts",
            """function run(given: Record<string, string>) { wait(given.topHeat); }
            function paint(given: Record<string, string>) { wait(given.colour); }
            program.option("--top-heat <n>", "Heat").option("--colour <c>", "C")
              .action((x) => { run(x); paint(x); });""",
        ),
        (
            "a.py",
            "def run(top_heat): wait(top_heat)\ndef paint(colour): wait(colour)\n"
            "def start(top_heat, colour): run(top_heat); paint(colour)\n"
            "def main(p):\n    p.add_argument('--top-heat')\n    start(**vars(p.parse_args()))\n",
        ),
        (
            "a.py",
            "class Options:\n    top_heat = 1\n    colour = ''\nunknown.declare('top-heat')\n"
            "def run(o: Options): wait(o.top_heat)\ndef paint(o: Options): wait(o.colour)\n",
        ),
        (
            "a.py",
            "class Store:\n    def set(self, k, v): self.all[k] = v\n    def get(self, k): return self.all[k]\n"
            "def main(s: Store, p, args):\n    p.add_argument('--top-heat')\n    s.set('heat_limit', args.top_heat)\n"
            "def run(s: Store): wait(s.get('heat_limit'))\ndef paint(s: Store): wait(s.get('colour'))\n",
        ),
        (
            "a.py",
            "class Kiln:\n    limit = 1\n    colour = ''\n    def take(self, given):\n"
            "        for name in ('limit', 'colour'): setattr(self, name, given[name])\n"
            "def main(k: Kiln, p, args):\n    p.add_argument('--top-heat')\n    k.take({'limit': args.top_heat})\n"
            "def run(k: Kiln): wait(k.limit)\ndef paint(k: Kiln): wait(k.colour)\n",
        ),
    ],
)
def test_a_flag_is_followed_however_it_is_parsed_and_kept(make, path, source):
    reached = dict(flow(make({path: source.encode()}), "--top-heat"))
    assert "run" in reached and "paint" not in reached


def test_a_getters_result_is_followed_through_its_interface(make):
    source = """
        package app
        type Config interface { GetLimit() int }
        type config struct { Limit int }
        func (c *config) GetLimit() int { return c.Limit }
        func run(c Config) bool { return c.GetLimit() > 3 }
    """
    links = make({"app.go": source}).handbook.trace_symbol("config.Limit", "flow")["links"]
    assert "run" in {link["symbol"] for link in links}


def test_what_lies_beyond_many_computations_is_on_the_frontier(make):
    steps = "".join(f"def step{n}(pace{n}):\n    step{n + 1}(pace{n} * 2)\n" for n in range(12))
    handbook = make({"chain.py": steps + "def step12(pace):\n    print(pace)\n"}).handbook
    answer = handbook.trace_symbol("step0.pace0", "flow")
    derived = {link["symbol"]: link.get("derived", False) for link in answer["links"]}
    assert derived == {"step0": False, "step1": True, "step2": True}
    assert [(link["symbol"], link["derived"]) for link in answer["frontier"]] == [("step2", True)]
    assert "not followed on" in answer.text
    assert not handbook.trace_symbol("step12.pace", "flow")["frontier"][0]["how"].startswith("not followed on")


@pytest.mark.parametrize(("writers", "goes_on"), [(4, True), (400, False)])
def test_a_field_that_many_write_is_passed_or_on_the_frontier(make, writers, goes_on):
    source = "import os\nclass Note:\n    text = ''\ndef show(note: Note):\n    print(note.text)\n"
    source += "def first(note: Note):\n    note.text = os.environ['GREETING']\n"
    source += "".join(f"def write{n}(note: Note):\n    note.text = '{n}'\n" for n in range(writers))
    answer = make({"a.py": source}).handbook.trace_symbol("GREETING", "flow")
    assert ("show" in {link["symbol"] for link in answer["links"]}) == goes_on
    assert [f"written by {writers + 1}" in link["how"] for link in answer["frontier"]] == [True] * (not goes_on)


def test_a_long_chain_of_calls_or_of_functions_ends_in_an_answer(make):
    chain = "import os\ndef chain():\n    return (os.environ['TOP']\n" + "        .strip()\n" * 140 + "    )\n"
    steps = "".join(f"def step{n}(pace):\n    step{n + 1}(pace)\n" for n in range(3000))
    handbook = make({"a.py": f"{chain}{steps}step0(chain())\n"}).handbook
    answer = handbook.trace_symbol("TOP", "flow")
    assert answer["total"] > 50 and answer["frontier_total"] == 1


def test_a_name_that_is_a_key_and_a_parameter_is_followed_as_both(make):
    source = "def load(table):\n    return table['soak'] > 1\ndef fire(soak):\n    wait(soak)\n"
    assert {"load", "fire"} <= dict(flow(make({"a.py": source}), "soak")).keys()


def test_putting_a_value_into_a_librarys_object_is_a_use(make):
    source = """
        import os
        from email.message import EmailMessage
        def compose(server):
            message = EmailMessage()
            message["From"] = os.environ.get("MAILER_FROM")
            server.send_message(message)
    """
    links = make({"a.py": source}).handbook.trace_symbol("MAILER_FROM", "flow")["links"]
    assert (5, "uses", None) in [(link["line"], link["role"], link.get("derived")) for link in links]


def test_two_constants_that_one_variable_holds_in_turn_are_kept_apart(make):
    source = """
        import os
        def connect(kind):
            if kind == "a":
                key = os.environ["A_KEY"]
                first(key)
            else:
                key = os.environ["B_KEY"]
                second(key)
    """
    links = make({"a.py": source}).handbook.trace_symbol("A_KEY", "flow")["links"]
    assert {line for link in links for line in (link["line"], *link.get("also", ()))} == {4, 5}


def test_a_variable_that_a_helper_looks_up_is_the_setting_itself(make):
    source = """
        import os
        def setting(name): return os.environ.get(name)
        def fire():
            if setting("KILN_TOP"): pass
        def cool():
            if setting("KILN_LOW"): pass
    """
    links = make({"a.py": source}).handbook.trace_symbol("KILN_TOP", "flow")["links"]
    assert {link["symbol"] for link in links if link["role"] == "uses" and "derived" not in link} == {"fire"}


def test_what_cannot_be_called_gives_its_uses(make):
    answer = make(ROBOT).handbook.trace_symbol("Motor._cap")
    assert answer["relation"] == "uses"
    assert [link["code"] for link in answer["links"]] == ["self._cap = tidy(ceiling)", "return self._cap"]


def test_a_string_tag_and_a_config_key_are_refs(make):
    files = {
        "emit.py": "def note(log):\n    log.append(['door_opened'])\n",
        "replay.py": "def replay(entry, conf):\n    return entry == 'door_opened' and conf['retry_wait']\n",
        "a.yaml": "net:\n  retry_wait: 3\n",
        "b.yaml": "net:\n  retry_wait: 4\n",
    }
    project = make(files)
    assert project.links("door_opened", "uses") == ["note", "replay"]
    assert "replay" in project.links("net.retry_wait", "uses")


def test_it_never_finds_less_than_a_search_for_the_word(make):
    files = ROBOT | {
        "README.md": "Call tidy first, never untidy.\n",
        "Justfile": "check:\n\tpython -c 'tidy'\n",
        "deps.lock": "name = tidy\n",
        "huge.csv": "x\n" * 300_000 + "tidy\n",
        "tests/test_it.py": "# pre-tidy-post\n",
    }
    project = make(files).commit()
    answer = project.handbook.trace_symbol("tidy")
    grep = subprocess.run(["git", "grep", "-nw", "tidy"], cwd=project.root, capture_output=True, text=True, check=True)
    expected = {tuple(line.split(":")[:2]) for line in grep.stdout.splitlines()}
    assert {(one["path"], str(one["line"])) for one in answer["links"] + answer["mentions"]} == expected
    assert answer["mentions_total"] == len(answer["mentions"])


def test_a_cut_answer_says_how_much_and_pages_through_all(make):
    files = {f"m{n}.py": f"from lib import work\ndef use():\n    work()\n# work {n}\n" for n in range(150)}
    handbook = make(files | {"lib.py": "def work(): pass\n"}).handbook
    first = handbook.trace_symbol("work")
    assert (first["total"], first["mentions_total"]) == (150, 301)
    assert first["mentions"] and len(first.text) < 10_000
    seen, offset = [], 150
    while page := handbook.trace_symbol("work", offset=offset)["mentions"]:
        seen, offset = seen + page, offset + len(page)
    assert len({(one["path"], one["line"]) for one in seen}) == 301
    assert "m0.py\n  3 use| work()" in first.text


def test_a_wrong_ref_gets_candidates_that_can_be_passed_back(make):
    handbook = make(ROBOT | {"other.py": "def tidy(): pass\n"}).handbook
    for ref, candidate in (("tidy", "robot/build.py::tidy"), ("Motor.drvie", "robot/motor.py::Motor.drive")):
        with pytest.raises(EthogramError, match=candidate):
            handbook.trace_symbol(ref, "uses")
        assert handbook.trace_symbol(candidate)["ref"] == candidate


def gym(renewal, signup="timedelta(weeks=4)"):
    head = "from datetime import datetime, timedelta\nfrom .model import pass_for\n"
    return {
        "gym/__init__.py": "",
        "gym/model.py": """
            class Pass:
                ends_on = None
                visits = 0
            def pass_for(member) -> Pass: ...
        """,
        "gym/extension.py": f'{head}def extend(member):\n    """Extend a membership."""\n'
        f"    pass_for(member).ends_on = datetime.now() + {renewal}\n",
        "gym/desk.py": f"{head}def join(who):\n    span = {signup}\n    pass_for(who).ends_on = now() + span\n",
        "gym/door.py": f"{head}def reset(who):\n    pass_for(who).visits = 28\n",
    }


@pytest.mark.parametrize(
    ("renewal", "expected"),
    [("timedelta(days=28)", True), ("timedelta(hours=28 * 24)", True), ("timedelta(seconds=4)", False)],
)
def test_values_are_equal_by_meaning(make, renewal, expected):
    answer = make(gym(renewal)).handbook.find_change_sites("let staff pick how far an extension pushes a membership")
    assert [path for path in likely(answer) if "model" not in path] == ["gym/desk.py"] * expected + ["gym/extension.py"]
    assert ("has its own `timedelta(weeks=4)`" in whys(answer, "gym/desk.py")) == expected


FORMATS = {
    "kinds.py": "import enum\nclass Paper(enum.Enum):\n    LETTER = 1\n    LEGAL = 2\n    TABLOID = 3\n",
    "widths.py": "INCHES = {'letter': 8.5, 'legal': 8.5, 'tabloid': 11}\n",
    "menu.ts": "export const SIZES = ['letter', 'legal'];\n",
    "other.py": "KINDS = ['legal', 'moral', 'social', 'political']\n",
}


def test_a_family_is_found_from_one_member_with_what_each_list_lacks(make):
    answer = make(FORMATS).handbook.find_change_sites("offer A4 too", like="Paper")
    assert likely(answer) == ["kinds.py", "menu.ts", "widths.py"]
    assert "lacks TABLOID" in whys(answer, "menu.ts")
    assert ("Paper", "family", 3) in [(one["name"], one["kind"], one["sites"]) for one in answer["footprints"]]


def test_a_field_is_followed_to_storage_and_into_another_language(make):
    files = {
        "model.py": "class Trip:\n    start_time: int\n    rider: str\n",
        "store.py": """
            from model import Trip
            def create(db): db.execute("CREATE TABLE trips (start_time INTEGER, rider TEXT)")
            def save(db, trip: Trip): db.execute("INSERT INTO trips (start_time) VALUES (?)", [trip.start_time])
        """,
        "wire.py": "from model import Trip\ndef dump(trip: Trip):\n    return {'began': trip.start_time}\n",
        "web/trip.ts": "export interface Trip { startTime: number }\nexport const show = (t: Trip) => t.startTime;\n",
        "unrelated.py": "def start(): pass\n",
    }
    answer = make(files).handbook.find_change_sites("also keep when a trip ended", like="model.py::Trip.start_time")
    assert likely(answer) == ["model.py", "store.py", "web/trip.ts", "wire.py"]


def test_guessed_names_bring_their_footprints_in_any_spelling(make):
    handbook = make(ROBOT | {"tests/test_cli.py": "ARGS = ['--top-speed']\n"}).handbook
    answer = handbook.find_change_sites("drop the cap", names=["topSpeed", "warp_factor"])
    assert {"robot/cli.py", "robot/motor.py"} <= set(likely(answer))
    assert "robot/build.py" in [file["path"] for file in answer["files"]]  # it only relays `**options`
    assert "uses `--top-speed`" in answer.text and "13     return min(speed, self.cap)" in answer.text
    assert [test["path"] for test in answer["tests"]] == ["tests/test_cli.py"]
    assert answer["note"] == "Nowhere in the project: warp_factor."


def test_a_guess_finds_the_tables_that_lack_it(make):
    def table(*keys):
        return "export const request = (p) => ({" + ", ".join(f"{key}: p.{key}" for key in keys) + "});\n"

    files = {
        "chat.ts": table("baseUrl", "modelId", "apiKey", "maxTokens"),
        "report.ts": table("baseUrl", "modelId", "apiKey"),
        "user.ts": table("apiKey", "email", "plan"),
    }
    answer = make(files).handbook.find_change_sites("honour the cap", names=["maxTokens"])
    lines = {file["path"]: str(file["sites"]).replace("`", "") for file in answer["files"]}
    assert "a table that lacks maxTokens" in lines["report.ts"] and "lacks" not in lines.get("user.ts", "")


def test_a_guessed_tag_is_found_among_the_alternatives_of_a_pattern(make):
    files = {"strip.py": "HIDDEN = r'<(aside|draft)>'\n", "note.py": "def draft():\n    return 'a draft'\n"}
    answer = make(files).handbook.find_change_sites("hide another tag", names=["<draft>"])
    assert likely(answer) == ["strip.py"]


def test_every_site_shows_its_line(mailer):
    for file in mailer.handbook.find_change_sites("make the follow-up gap configurable")["files"]:
        lines = (mailer.root / file["path"]).read_text("utf-8").splitlines()
        assert all(site["code"].rstrip("…") in lines[site["line"] - 1] for site in file["sites"])


@pytest.mark.parametrize("arguments", [{"names": ["x"] * 31}, {"names": ["x" * 201]}, {"like": "nothing_of_ours"}])
def test_bad_guesses_are_refused_with_a_next_step(make, arguments):
    with pytest.raises(EthogramError, match=r"Keep the likeliest|names something that exists"):
        make(ROBOT).handbook.find_change_sites("drop the cap", **arguments)
