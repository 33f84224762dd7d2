"""Following a setting from where it is declared to where it is used."""

import pytest

from tests.handbook.small_robot import ROBOT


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


@pytest.mark.parametrize(
    ("path", "source", "reason"),
    [
        ("a.ts", "function f() { throw { top: process.env.TOP }; }", "it is thrown"),
        ("a.ts", "export default { top: process.env.TOP };", "it is exported"),
        ("a.ts", "function f(bus, name) { bus.emit(name, process.env.TOP); }", "known only at run time"),
        ("a.ts", "class A { f(name) { this[name] = process.env.TOP; } }", "known only at run time"),
        ("a.py", "def f(one, name): setattr(one, name, os.environ['TOP'])", "known only at run time"),
        ("a.py", "def f(): return os.environ['TOP']", "nothing is seen to take this result"),
        ("a.py", "class A:\n def __add__(self, x): print(x)\nA() + os.environ['TOP']", "may go into `A.__add__`"),
        (
            "a.py",
            "class A:\n def __init__(self, **given):\n  for key, one in given.items():\n   setattr(self, key, one)\n"
            "A(top=os.environ['TOP'])",
            "no field that `A` declares",
        ),
        ("a.go", 'package a\nimport "os"\nfunc f() { p := find(); *p = os.Getenv("TOP") }', "through a pointer"),
        ("a.py", "def f(): raise ValueError(f'not {os.environ[\"TOP\"]}')", None),
        ("a.py", "def f(): return os.environ['TOP']\nprint(f())", None),
        ("a.py", "class A:\n def __exit__(self, *error): pass\nwith A(os.environ['TOP']): pass", None),
    ],
)
def test_where_a_value_goes_on_unseen_is_on_the_frontier(make, path, source, reason):
    source = "import os\n" * path.endswith(".py") + source + "\n"
    frontier = make({path: source.encode()}, git=False).handbook.trace_symbol("TOP", "flow").get("frontier", [])
    assert [reason in link["how"] for link in frontier] == [True] * bool(reason)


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


def roles(project, ref):
    links = project.handbook.trace_symbol(ref, "flow")["links"]
    return {(link["symbol"], link["role"]) for link in links if "derived" not in link}


def test_an_object_of_options_passes_a_value_to_a_component_that_is_loaded_late(make):
    files = {
        "view.ts": "interface Props { port: number }\nexport function View(props: Props) { listen(props.port) }\n",
        "first.ts": """
            export async function first() {
              const [{ createElement }, { View }] = await Promise.all([import("react"), import("./view")]);
              createElement(View, { port: process.env.VIEW_PORT });
            }
        """,
        "second.ts": "import { View } from './view';\nfunction second() { View({ port: process.env.OTHER_PORT }) }\n",
    }
    project = make(files)
    assert ("View", "uses") in roles(project, "VIEW_PORT")
    assert {role for symbol, role in roles(project, "OTHER_PORT") if symbol == "second"} == {"passes"}


def test_defining_a_flag_in_go_is_no_use_of_its_variable(make):
    source = """
        package main
        type Options struct { Port int }
        func (o *Options) bind(f *pflag.FlagSet) { f.IntVar(&o.Port, "port", o.Port, "where to listen") }
        func (o *Options) serve() { listen(o.Port) }
    """
    assert {symbol for symbol, role in roles(make({"main.go": source}), "--port") if role == "uses"} == {
        "Options.serve"
    }


@pytest.mark.parametrize(
    ("binding", "key"),
    [('viper.BindPFlag("net.port", flags.Lookup("port"))', "net.port"), ("viper.BindPFlags(flags)", "port")],
)
def test_a_flag_is_followed_to_the_key_that_it_is_bound_to(make, binding, key):
    source = f"""
        package main
        func setUp() {{
            flags.Int("port", 80, "where to listen")
            {binding}
        }}
        func serve() {{ listen(viper.GetInt("{key}")) }}
        func other() {{ listen(viper.GetInt("depth")) }}
    """
    users = {symbol for symbol, role in roles(make({"main.go": source}), "--port") if role == "uses"}
    assert users == {"serve"}


def test_a_value_is_followed_through_a_context_of_react(make):
    source = """
        const Quiet = createContext(false);
        const Other = createContext(false);
        function App() { return <Quiet.Provider value={!!process.env.APP_QUIET}><Bar /></Quiet.Provider> }
        function Bar() { if (useContext(Quiet)) hush() }
        function Foot() { if (useContext(Other)) hush() }
    """
    found = roles(make({"app.tsx": source}), "APP_QUIET")
    assert ("Bar", "uses") in found and ("Foot", "uses") not in found


@pytest.mark.parametrize("holder", ["ContextVar[Session]", "library.Box[Session]"])
def test_a_field_is_followed_through_a_librarys_container(make, holder):
    source = f"""
        import library
        from contextvars import ContextVar
        class Limits:
            most_tokens: int = 4
        class Session:
            limits: Limits
        CURRENT: {holder} = library.make()
        def spend():
            limits = CURRENT.get().limits
            return library.cut(limits.most_tokens)
    """
    assert ("spend", "uses") in roles(make({"app.py": source}), "Limits.most_tokens")


def test_a_flag_of_an_unknown_library_is_followed_from_where_it_is_read_by_its_name(make):
    source = """
        const all = { thread: Flags.string() };
        function start({ flags }) { resume(flags.thread) }
        function resume(id) { fetch(id) }
    """
    project = make({"app.js": source, "posts.js": "function other(post) { fetch(post.thread) }"})
    assert {symbol for symbol, role in roles(project, "--thread") if role == "uses"} == {"resume"}


def test_a_setting_is_followed_through_commonjs_exports(make):
    files = {
        "a.js": "module.exports = { top: process.env.TOP };",
        "b.js": 'const { top } = require("./a");\nwait(top);',
    }
    links = make(files).handbook.trace_symbol("TOP", "flow")["links"]
    assert ("b.js", 2, "uses") in {(link["path"], link["line"], link["role"]) for link in links}
