"""Layouts, frameworks and libraries in TypeScript, JavaScript, Go and Rust."""

import pytest

CARGO = '[package]\nname = "mk"\nversion = "0.1.0"\n'
GO_MOD = "module example.org/app\n"


def effects(project):
    """Each function with the kind of its effect."""
    edges = project.handbook.graph().edges(data="kind")
    return {f"{origin.partition('::')[2]} {to.partition(':')[0]}" for origin, to, kind in edges if kind == "effect"}


@pytest.mark.parametrize("name", ["build", "main", "lib"])
def test_a_rust_module_may_be_named_like_the_root_of_a_crate(make, name):
    files = {
        "Cargo.toml": CARGO,
        "build.rs": "fn top() {}\nfn main() { crate::top(); }\n",
        "src/lib.rs": "mod cmd;\npub fn top() {}\n",
        "src/cmd/mod.rs": f"mod {name};\n",
        f"src/cmd/{name}.rs": "pub fn go() { crate::top(); }\n",
    }
    project = make(files)
    assert project.links("src/lib.rs::top") == ["go"]
    assert project.links("build.rs::top") == ["main"]


def test_rust_targets_and_dependencies_of_one_platform(make):
    files = {
        "Cargo.toml": CARGO + '[[bin]]\nname = "x"\npath = "tools/start.rs"\n'
        '[target.\'cfg(unix)\'.dependencies]\nos = { package = "mk-unix", path = "unix" }\n',
        "tools/start.rs": "mod steps;\nfn banner() {}\nfn main() { steps::walk(); os::signal(); }\n",
        "tools/steps.rs": "pub fn walk() { crate::banner(); }\n",
        "unix/Cargo.toml": '[package]\nname = "mk-unix"\n',
        "unix/src/lib.rs": "pub fn signal() {}\n",
    }
    project = make(files)
    assert [project.links(name) for name in ("walk", "banner", "signal")] == [["main"], ["walk"], ["main"]]


def test_a_go_package_need_not_be_named_after_its_folder(make):
    files = {
        "go.mod": GO_MOD,
        "wire-format/a.go": "package codec\nfunc Pack() {}\n",
        "other/a.go": "package codec\nfunc Pack() {}\n",
        "main.go": 'package main\nimport "example.org/app/wire-format"\nfunc main() { codec.Pack() }\n',
    }
    project = make(files)
    assert project.links("wire-format/a.go::Pack") == ["main"]
    assert project.links("other/a.go::Pack") == []


@pytest.mark.parametrize(
    ("written", "config"),
    [
        (".", {}),
        ("../util/", {}),
        (
            "util/index",
            {
                "tsconfig.json": '{"extends": "./shared/base.json"}',
                "shared/base.json": '{"compilerOptions": {"baseUrl": "${configDir}/src"}}',
            },
        ),
        (
            "#kit",
            {
                "tsconfig.json": '{"include": [], "references": [{"path": "./node.json"}, {"path": "./app.json"}]}',
                "node.json": '{"compilerOptions": {"paths": {"#tools": ["./tools"]}}}',
                "app.json": '{"compilerOptions": {"paths": {"#kit": ["./src/util/index.ts"]}}}',
            },
        ),
        ("@/util/index", {"package.json": "{}"}),
    ],
)
def test_a_folder_beside_a_file_of_its_name(make, written, config):
    files = {
        "src/util.ts": "export function pad() {}\n",
        "src/util/index.ts": "export function pad() {}\n",
        "src/util/use.ts": f"import {{ pad }} from '{written}';\nexport function go() {{ pad(); }}\n",
    }
    assert make(files | config).links("src/util/index.ts::pad") == ["go"]


COMPONENTS = {
    "vue": """
        <template>
          <Badge v-for="(row, at) in rows()" :key="at" @click="save(row)">{{ label() }} {{ not code }}</Badge>
        </template>
        <!-- <script>function ghost() {}</script> -->
        <script setup lang="ts" generic="T extends Array<string>">
        import { toPence, rows, save, Badge } from './money';
        function label(): number { return toPence(2); }
        </script>
        <style>b { color: red }</style>
    """,
    "svelte": """
        {#each rows() as row (row.id)}
          <Badge on:click={() => { save(row); }}>{label()} {#if row}yes{:else}no{/if}</Badge>
        {/each}
        <!-- <script>function ghost() {}</script> -->
        <script lang="ts">
        import { toPence, rows, save, Badge } from './money';
        function label(): number { return toPence(2); }
        </script>
        <style>b { color: red }</style>
    """,
}


@pytest.mark.parametrize("extension", COMPONENTS)
def test_components_call_from_their_scripts_and_their_markup(make, extension):
    money = "".join(f"export function {name}(n?: number) {{}}\n" for name in ("toPence", "rows", "save", "Badge"))
    path = f"src/Price.{extension}"
    project = make({"src/money.ts": money, path: COMPONENTS[extension]}).commit()

    def lines(name):
        return [(link["symbol"], link["line"]) for link in project.handbook.trace_symbol(name, "callers")["links"]]

    assert lines("toPence") == [("label", 7)]
    assert lines("label") == lines("save") == lines("Badge") == [("", 2)]
    assert len(lines("rows")) == 1 and not project.has("ghost") and not project.skipped()
    project.replace("src/money.ts", "toPence", "inPence")
    assert path in [file["path"] for file in project.handbook.check_change()["files"] if file["tier"] == "likely"]


def test_a_function_under_another_name(make):
    files = {
        "core.ts": """
            function brew(n: number) { return n; }
            export const makeTea = brew;
            export const kettle = { boil: brew };
            export const urn = { pour: brew, rinse() {} };
            export function useKettle() { return { brew }; }
            export default brew;
        """,
        "use.ts": """
            import pour, { kettle, makeTea, urn, useKettle } from './core';
            function byAlias() { makeTea(1); }
            function byObject() { kettle.boil(1); }
            function byService() { urn.pour(1); }
            function byHook() { const { brew: steep } = useKettle(); steep(1); }
            function byTable(name: string) { kettle[name](1); }
            function byDefault() { pour(1); }
        """,
    }
    callers = {name for name in make(files).links("brew") if name.startswith("by")}
    assert callers == {"byAlias", "byDefault", "byHook", "byObject", "byService", "byTable?"}


def test_wrapped_and_lazy_components(make):
    files = {
        "Gauge.tsx": "import React from 'react';\nfunction Gauge() { return <i />; }\n"
        "export default React.memo(observer(Gauge));\n",
        "Panel.tsx": "import Gauge from './Gauge';\nexport function Panel() { return <Gauge />; }\n",
        "Page.tsx": "const Later = lazy(() => import('./Gauge'));\nexport function Page() { return <Later />; }\n",
    }
    assert {"Page", "Panel"} <= set(make(files).links("Gauge.tsx::Gauge"))


@pytest.mark.parametrize("made", ["create(MAKER)", "create<any>()(devtools(persist(MAKER, { name: 'basket' })))"])
def test_a_store(make, made):
    maker = "(set, get) => ({ count: 0, emptyOut: () => set({ count: 0 }), leave() { get().emptyOut(); } })"
    files = {
        "basket.ts": f"import {{ create }} from 'zustand';\nexport const useBasket = {made.replace('MAKER', maker)};\n",
        "use.ts": """
            import { useBasket } from './basket';
            function byState() { useBasket.getState().emptyOut(); }
            function byHook() { const { emptyOut } = useBasket(); emptyOut(); }
            function bySelector() { const clear = useBasket((state) => state.emptyOut); clear(); }
        """,
    }
    project = make(files)
    assert set(project.links("emptyOut")) == {"byHook", "bySelector", "byState", "useBasket.leave"}
    assert "useBasket.emptyOut" in project.links("useBasket.count", "writers")


def test_the_options_of_a_vue_component_hold_its_methods(make):
    text = "<script>\nexport default { mounted() { this.refresh(); }, methods: { refresh() {} } };\n</script>\n"
    assert make({"List.vue": text}).links("refresh") == ["default.mounted"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "yargs.option('dry-run', { type: 'boolean' });\nfunction run(argv) { return argv.dryRun; }"),
        ("a.js", "cli({ flags: { 'dry-run': { type: Boolean } } });\nfunction run(argv) { return argv.flags.dryRun; }"),
        ("a.js", "defineCommand({ args: { 'dry-run': { alias: 'n' } } });\nfunction run({ args }) { args.dryRun; }"),
        ("a.js", "yargs.options({ 'dry-run': { alias: 'n' } });\nfunction run(argv) { return argv['dry-run']; }"),
        (
            "a.js",
            "export default { builder: { 'dry-run': { type: 'boolean' } }, handler() {} };\n"
            "function run(argv) { return argv.dryRun; }",
        ),
        ("a.js", "program.option('-n, --dry-run');\nfunction run() { return program.opts().dryRun; }"),
        ("a.js", "program.addOption(new Option('--dry-run'));\nfunction run(options) { return options.dryRun; }"),
        (
            "a.ts",
            "parser.option('dry-run', {});\ninterface CliArgs { dryRun: boolean }\n"
            "function run({ dryRun }: CliArgs) { return dryRun; }",
        ),
        (
            "a.go",
            'package a\nfunc init() { root.Flags().BoolP("dry-run", "n", false, "") }\n'
            'func run() { cmd.Flags().GetBool("dry-run") }',
        ),
        ("a.go", 'package a\nvar all = &cli.BoolFlag{Name: "dry-run"}\nfunc run(c *cli.Context) { c.Bool("dry-run") }'),
        ("a.rs", "struct Cli { #[arg(long)] dry_run: bool }\nfn run(cli: Cli) -> bool { cli.dry_run }"),
        (
            "a.rs",
            "enum Command { Sync { #[arg(long)] dry_run: bool } }\n"
            "fn run(command: Command) { match command { Command::Sync { dry_run } => go(dry_run) } }",
        ),
        ("a.rs", 'fn app() { Arg::new("pretend").long("dry-run"); }\nfn run(m: M) { m.get_flag("pretend"); }'),
    ],
)
def test_flags_in_their_usual_forms(make, path, text):
    assert [name.rstrip("?") for name in make({path: text}, git=False).links("--dry-run", "readers")] == ["run"]


def test_serde_names_a_field_as_its_attributes_say(make):
    text = """
        #[derive(Deserialize)]
        #[serde(rename_all = "kebab-case")]
        struct Config { max_turns: u8, #[serde(rename = "llm")] model_id: u8, #[serde(skip)] in_memory: u8 }
    """
    graph = make({"a.rs": text}).handbook.graph()
    assert {node for node in graph if node.startswith("key:")} == {"key:max-turns", "key:llm"}


def test_calls_to_models_and_prompts_to_the_user(make):
    files = {
        "a.ts": """
            import { ChatOpenAI } from '@langchain/openai';
            import { confirm } from '@inquirer/prompts';
            function chain() { return new ChatOpenAI().invoke('hi'); }
            function approve() { return confirm({ message: 'Run it?' }); }
        """,
        "a.go": """
            package a
            import openai "github.com/sashabaranov/go-openai"
            func complete(client *openai.Client) { client.CreateChatCompletion(nil, nil) }
        """,
        "a.rs": """
            fn chat(client: async_openai::Client) { client.chat().create(request); }
            fn repl(editor: rustyline::Editor) { editor.readline("> "); }
        """,
    }
    assert effects(make(files)) == {"chain model", "approve input", "complete model", "chat model", "repl input"}


@pytest.mark.parametrize("event", ["'saved'", "Events.Saved", "SAVED"])
def test_emitting_an_event_calls_its_listeners(make, event):
    files = {
        "events.ts": "export enum Events { Saved = 'saved', Lost = 'lost' }\nexport const SAVED = 'saved';\n",
        "send.ts": f"import {{ Events, SAVED }} from './events';\nfunction store() {{ bus.emit({event}, 1); }}\n",
        "hear.ts": f"""
            import {{ Events, SAVED }} from './events';
            class Panel {{
              start() {{ bus.on({event}, this.refresh.bind(this)); }}
              again() {{ bus.on(Events.Lost, mourn); bus.once({event}, cheer); }}
              refresh() {{}}
            }}
            function mourn() {{}}
            function cheer() {{}}
        """,
    }
    project = make(files)
    assert ["store?" in project.links(name) for name in ("refresh", "cheer", "mourn")] == [True, True, False]


def test_nest_events_call_the_methods_that_are_decorated_for_them(make):
    files = {
        "hear.ts": """
            class Mailer {
              @OnEvent('order.paid')
              thank() {}
              @OnEvent('order.lost')
              apologise() {}
            }
        """,
        "send.ts": """
            function pay(events) { events.emit('order.paid', 1); }
            async function settle(events) { await events.emitAsync('order.paid', 1); }
        """,
    }
    project = make(files)
    assert project.links("Mailer.thank") == ["pay?", "settle?"]
    assert project.links("Mailer.apologise") == []
