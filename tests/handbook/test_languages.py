"""What is extracted and resolved in TypeScript, JavaScript, Go and Rust."""

import pytest


def claims(project):
    """The text of every derived claim."""
    units = [project.handbook.get_unit_l3(unit["id"]) for unit in project.handbook.get_overview()["units"]]
    fields = ("trigger", "permission", "state_changes", "success_path", "failure_paths", "edge_cases")
    return "\n".join(claim["text"] for unit in units for field in fields for claim in unit[field])


def test_typescript_calls_follow_imports_and_types(make):
    files = {
        "lib/engine.ts": """
            export class Engine {
              constructor(private readonly fuel: number) {}
              ignite(): void {}
              static build() { return new Engine(1); }
            }
            export default function shine() {}
        """,
        "lib/private.ts": "class Engine { ignite() {} }\nexport const other = 1;\n",
        "lib/index.ts": "export * from './private.js';\nexport * from './engine.js';\n"
        "export { Engine as Motor } from './engine';\n",
        "lib/glow.ts": "import anyName from './engine';\nexport const byDefault = () => anyName();\n",
        "app.ts": """
            import { Engine, type Motor } from './lib';
            import * as lib from './lib/index.js';
            class Car {
              spare: Motor[] = [];
              byName = new Map<string, Engine>();
              constructor(readonly engine: Engine | undefined) {}
              get current() { return this.engine; }
              byField() { this.engine?.ignite(); }
              byGetter = () => this.current!.ignite();
              byLoop() { for (const one of this.spare) one.ignite(); }
              byCallback() { this.spare.filter(Boolean).forEach((one) => one.ignite()); }
              byMap() { this.byName.get('a').ignite(); }
            }
            class Turbo extends Engine { ignite() { super.ignite(); } }
            async function byPromise(later: Promise<Engine>) { (await later).ignite(); }
            function byNamelessType(deps: { engine: Engine }) { deps.engine.ignite(); }
            function byNamespace() { lib.Engine.build().ignite(); }
            function byPattern({ engine }: Car) { engine.ignite(); }
            async function byImport() { const { Motor } = await import('./lib'); new Motor(2).ignite(); }
            function shadowed(Engine: { ignite(): void }) { Engine.ignite(); }
        """,
    }
    project = make(files)
    assert project.links("lib/engine.ts::Engine.ignite") == [
        *("Car.byCallback", "Car.byField", "Car.byGetter", "Car.byLoop", "Car.byMap", "Turbo.ignite"),
        *("byImport", "byNamelessType", "byNamespace", "byPattern", "byPromise"),
    ]
    assert project.links("lib/private.ts::Engine.ignite") == []
    assert project.links("shine") == ["byDefault"]
    assert project.links("Engine.constructor") == ["Engine.build", "byImport"]


@pytest.mark.parametrize(
    ("written", "config"),
    [
        ("../../core/src/work.js", {}),
        ("@/work", {"app/tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["../none/*", "../core/src/*"]}}}'}),
        ("src/work", {"jsconfig.json": '{"compilerOptions": {"baseUrl": "core"}}'}),
        (
            "~work",
            {
                "app/tsconfig.json": '\ufeff{ // mine\r\n "extends": ["../base"], /* "x": "//" */ }',
                "base.json": '{"extends": "./base", "compilerOptions": {"paths": {"~work": ["core/src/work",],},}}',
            },
        ),
        (
            "@/work",
            {
                "tsconfig.json": '{"files": [], "references": [{"path": "./tsconfig.app.json"}]}',
                "tsconfig.app.json": '{"compilerOptions": {"paths": {"@/*": ["./core/src/*"]}}}',
            },
        ),
        ("@me/core", {"core/package.json": '{"name": "@me/core", "main": "dist/work.js"}'}),
        ("core/x/work", {"core/package.json": '{"name": "core", "exports": {"./x/*": {"import": "./dist/*.js"}}}'}),
        ("#work", {"package.json": '{"imports": {"#work": "./core/src/work.ts"}}'}),
    ],
)
def test_typescript_layouts(make, written, config):
    user = f"import {{ work }} from '{written}';\nexport function use() {{ work(); }}\n"
    assert make({"core/src/work.ts": "export function work() {}\n", "app/src/use.ts": user} | config).links("work") == [
        "use"
    ]


@pytest.mark.parametrize("manifest", ["", "[1]", "{", '{"name": [], "exports": 3, "extends": 4, "compilerOptions": 5}'])
def test_a_broken_manifest_costs_only_its_aliases(make, manifest):
    files = dict.fromkeys(["package.json", "tsconfig.json", "Cargo.toml", "go.mod"], manifest)
    files |= {"a.ts": "import x from 'x';\nfunction a() { x(); }\nfunction b() { a(); }\n"}
    files |= {"a.go": 'package a\nimport "x"\nfunc c() { x.Y() }\nfunc d() { c() }\n'}
    project = make(files | {"src/lib.rs": "fn e() { x::y(); }\nfn g() { e(); }\n"})
    assert [project.links(name) for name in ("a.ts::a", "a.go::c", "src/lib.rs::e")] == [["b"], ["d"], ["g"]]


def test_overloads_and_declarations_are_one_symbol_each(make):
    source = """
        export function parse(text: string): number;
        /** Or bytes. */
        export function parse(data: Buffer): number;
        export function parse(input: unknown) { return 1; }
        export function outside(): void;
        declare class Remote {
          fetchAll(): void;
          fetchAll(limit: number): void;
        }
        function use(remote: Remote) { parse('a'); outside(); remote.fetchAll(); }
    """
    project = make({"a.ts": source})
    assert project.links("use", "callees") == ["Remote.fetchAll", "outside", "parse"]
    assert [project.resolve(name)["start"] for name in ("parse", "Remote.fetchAll")] == [4, 8]


def test_common_js_and_components(make):
    files = {
        "queue.js": """
            function Queue() {}
            Queue.prototype.drain = function () { this.settle(); };
            Queue.prototype.settle = function () {};
            module.exports = Queue;
        """,
        "tools.cjs": "function trim() {}\nmodule.exports = { trim, pad() {} };\nexports.wrap = () => {};\n",
        "main.js": """
            const Queue = require('./queue');
            const { trim } = require('./tools.cjs');
            const tools = require('./tools.cjs');
            function start() { new Queue().drain(); trim(); tools.pad(); tools.wrap(); }
        """,
        "Row.tsx": """
            interface RowProps { caption: string }
            export const Row: React.FC<RowProps> = ({ caption }) => <p>{caption}</p>;
        """,
        "Table.jsx": """
            import { Row } from './Row';
            export function Table() {
              const early = useCallback(() => late(), []);
              const late = () => 1;
              return <div onClick={early}><Row caption="a" /></div>;
            }
        """,
    }
    project = make(files)
    assert project.links("start", "callees") == ["Queue", "Queue.drain", "pad", "trim", "wrap"]
    assert project.links("Queue.settle") == ["Queue.drain"]
    assert project.links("Row.tsx::Row") == project.links("Table.early") == ["Table"]
    assert project.links("Table.late") == ["Table.early"]
    assert project.links("RowProps.caption", "readers") == ["Row"]
    assert project.links("RowProps.caption", "writers") == ["RowProps.caption", "Table"]


def test_typescript_interfaces_state_and_exits(make):
    source = """
        import { writeFile } from 'node:fs/promises';
        const HOME_VARIABLE = 'APP_HOME';
        interface Command { retries: number; action: (text: string) => void }
        export const quit: Command = { retries: 1, action: () => process.exit(0) };
        export class Save implements Command {
          retries = 0;
          lines: string[] = [];
          /** Writes the lines. Then more. */
          async action(text: string) {
            if (!process.env['APP_TOKEN']) return;
            if (text === '') throw new RangeError(`nothing to save in ${text}`);
            this.lines.push(text);
            this.retries += 1;
            try { await writeFile(process.env[HOME_VARIABLE], text); }
            catch { return; }
          }
        }
        function configure(command: Command) { process.env.APP_TOKEN = 'x'; }
        function setUp() { const { APP_HOME } = process.env; configure({ retries: 3, action() {} }); }
        function parse() { const argv = yargs().option('max-turns', {}).parse(); return argv.maxTurns; }
    """
    project = make({"a.ts": source})
    assert project.links("Command.action", "overrides") == ["Save.action", "quit.action"]
    assert {"Save.action", "quit", "setUp"} <= set(project.links("Command.retries", "writers"))
    assert "Save.action" in project.links("Save.lines", "writers")
    assert project.links("env:APP_TOKEN", "readers") == ["Save.action"]
    assert project.links("env:APP_TOKEN", "writers") == ["configure"]
    assert project.links("env:APP_HOME", "readers") == ["Save.action", "setUp"]
    assert project.links("--max-turns", "readers") == ["parse?"]
    told = claims(project)
    assert '`Save.action` returns when `!process.env["APP_TOKEN"]`.' in told
    assert '`this.lines.push(text)` when `process.env["APP_TOKEN"]` and `text !== ""`' in told
    assert "around `fs/promises.writeFile` (files)" in told


GO = {
    "go.mod": "module example.org/app/v2 // the app\n\ngo 1.26\n",
    "store/store.go": """
        package store

        import "sync"

        type Saver interface {
            Save(name string) error
        }

        type Disk struct {
            sync.Mutex
            Writes int `json:"write_count"`
        }

        func Open() (int, *Disk) { return 0, &Disk{Writes: 0} }
    """,
    "store/save.go": """
        package store

        import ("fmt"; "os")

        // Save puts one file on the disk.
        func (d *Disk) Save(name string) error {
            if os.Getenv("APP_DRY") != "" {
                return nil
            }
            err := os.WriteFile(name, nil, 0)
            if err != nil {
                return fmt.Errorf("could not save %s: %w", name, err)
            }
            d.Writes++
            return nil
        }

        type Counter struct{ limit *uint }

        func (c Counter) Save(count int) error { c.limit = new(uint(1)); return nil }
    """,
    "main.go": """
        package main

        import "example.org/app/v2/store"

        type cached struct{ *store.Disk }
        type nested struct{ inner struct{ disk store.Disk } }

        func bySecondResult() { _, store := store.Open(); store.Save("a") }
        func byNesting(n nested) { n.inner.disk.Save("a") }
        func byEmbedding(c cached) { c.Save("a") }
        func byRange(disks map[string]*store.Disk) { for _, d := range disks { d.Save("a") } }
        func bySwitch(value any) {
            switch v := value.(type) {
            case *store.Disk:
                v.Save("a")
            case store.Counter:
                v.Save(1)
            }
        }
        func byInterface(s store.Saver) { s.Save("a") }
        func define() { root.Flags().BoolP("dry-run", "d", false, "") }
        func read() { root.Flags().GetBool("dry-run") }
    """,
}


def test_go(make):
    project = make(GO)
    assert not project.skipped()
    assert project.links("Disk.Save") == [
        "byEmbedding",
        "byInterface?",
        "byNesting",
        "byRange",
        "bySecondResult",
        "bySwitch",
    ]
    assert project.links("Counter.Save") == ["bySwitch"]
    assert project.links("Saver.Save", "overrides") == ["Disk.Save"]
    assert project.links("Saver", "overrides") == ["Disk", "cached"]
    assert project.links("Disk.Writes", "writers") == ["Disk.Save", "Disk.Writes", "Open"]
    assert project.links("key:write_count", "readers") == ["Disk.Writes"]
    assert project.links("env:APP_DRY", "readers") == ["Disk.Save"]
    assert project.links("--dry-run", "readers") == ["read"]
    assert '`fmt.Errorf("could not save %s: %w", name, err)` when' in claims(project)


def test_go_modules_platforms_and_test_packages(make):
    files = {
        "app/go.mod": "module app\nreplace (\n\texample.org/old v1.0.0 => ../lib\n)\n",
        "app/a.go": 'package a\nimport (\n\tx "example.org/old"\n\t. "example.org/lib"\n)\n'
        "func renamed() { x.Work() }\nfunc dotted() { Work() }\nfunc caller() { beep() }\n",
        "app/beep_unix.go": "package a\nfunc beep() {}\n",
        "app/beep_windows.go": "package a\nfunc beep() {}\n",
        "app/a_test.go": "package a_test\nfunc caller() {}\nfunc TestIt() { caller() }\n",
        "lib/go.mod": "module example.org/lib\n",
        "lib/lib.go": "package lib\nfunc Work() {}\n",
    }
    project = make(files)
    assert project.links("Work") == ["dotted", "renamed"]
    assert project.links("app/beep_unix.go::beep") == ["caller?"]
    assert project.links("app/a.go::caller") == []


RUST = {
    "Cargo.toml": '[package]\nname = "app"\n[dependencies]\nstorage = { package = "my-store", path = "store" }\n',
    "store/Cargo.toml": '[package]\nname = "my-store"\n',
    "store/src/lib.rs": "mod disk;\nmod hidden;\npub use hidden::*;\npub use disk::*;\n"
    "pub trait Saver { fn save(&mut self, name: &str) -> Result<()>; }\n",
    "store/src/hidden.rs": "struct Disk;\nimpl Disk { fn spin(&self) {} }\n",
    "store/src/disk/mod.rs": """
        mod save;
        pub struct Disk { pub writes: usize }
        pub type Shared = Arc<RwLock<Disk>>;
        impl Disk {
            pub fn new() -> Self { Self { writes: 0 } }
            pub fn writes(&self) -> usize { self.writes }
            pub fn spin(&self) {}
        }
    """,
    "store/src/disk/save.rs": """
        use super::*;
        use crate::Saver;
        use std::{env, fs};
        impl Saver for Disk {
            fn save(&mut self, name: &str) -> Result<()> {
                let Ok(home) = env::var("APP_HOME") else { return Ok(()) };
                if name.is_empty() { bail!("a name is needed"); }
                fs::write(home, name).context("could not save it")?;
                self.writes += 1;
                self.spin();
                Ok(())
            }
        }
    """,
    "src/main.rs": """
        use storage::{self as store, Disk, Saver, Shared};
        #[derive(Parser)]
        struct Cli {
            #[arg(long, env = "APP_DRY")]
            dry_run: bool,
        }
        fn by_flag(cli: &Cli) -> bool { cli.dry_run }
        fn by_lock(shared: &Shared) { shared.read().unwrap().spin(); }
        fn by_shadowing() { let store = store::Disk::new(); let store = Some(store); store.unwrap().spin(); }
        fn by_option(found: Option<Disk>) { found.map(|one| one.spin()); }
        fn by_pattern(found: Option<Disk>) { if let Some(disk) = found { disk.spin() } }
        fn by_closure(disks: Vec<Disk>) { disks.iter().for_each(|one| one.spin()); }
        fn by_macro(disk: Disk) { println!("{}", disk.writes()); }
        fn by_bound<T: Saver>(mut saver: T) { saver.save("a"); }
        fn by_part(mut disk: Disk) { disk.save("a"); }
        #[cfg(test)]
        mod tests {
            use super::*;
            #[test]
            fn checks_the_part() { by_part(Disk::new()); }
        }
    """,
}


def test_rust(make):
    project = make(RUST)
    spinners = ["Disk.save", "by_closure", "by_lock", "by_option", "by_pattern", "by_shadowing"]
    assert project.links("store/src/disk/mod.rs::Disk.spin") == spinners
    assert project.links("store/src/hidden.rs::Disk.spin") == []
    assert project.links("Disk.save") == ["by_bound?", "by_part"]
    assert project.links("Saver.save", "overrides") == ["Disk.save"]
    assert project.links("Saver", "overrides") == ["Disk"]
    assert project.links("Disk.writes") == ["by_macro"]
    assert {"Disk.new", "Disk.save"} <= set(project.links("Disk.writes", "writers"))
    assert project.links("env:APP_HOME", "readers") == ["Disk.save"]
    assert project.links("env:APP_DRY", "readers") == ["Cli.dry_run"]
    assert project.links("--dry-run", "readers") == ["by_flag"]
    assert project.links("by_part") == ["tests.checks_the_part"]
    told = claims(project)
    assert 'fails with `fs::write(home, name).context("could not save it")`' in told
    assert '`bail!("a name is needed")` when `env::var("APP_HOME") matches Ok(home)` and `name.is_empty()`' in told
    assert "checks_the_part" not in told


def test_a_mixed_repository_shares_named_state_and_nothing_else(make):
    files = {
        "a.py": "import os\nclass Mailer:\n    def send_all(self): os.environ['APP_KEY']\n"
        "def py(mailer): mailer.send_all()\n",
        "b.ts": "function ts(mailer) { mailer.send_all(process.env.APP_KEY); }\n",
        "c.go": 'package c\nfunc golang() { os.Getenv("APP_KEY"); db.Exec("UPDATE jobs SET done = 1") }\n',
        "d.rs": 'fn rust() { env!("APP_KEY"); query("SELECT done FROM jobs"); }\n',
        "E.java": "class Quokka { }\n",
    }
    project = make(files)
    assert project.links("env:APP_KEY", "readers") == ["Mailer.send_all", "golang", "rust", "ts"]
    assert project.links("Mailer.send_all") == ["py?"]
    assert (project.links("jobs.done", "writers"), project.links("jobs.done", "readers")) == (["golang"], ["rust"])
    assert project.handbook.find_change_sites("quokka")["files"][0]["path"] == "E.java"
