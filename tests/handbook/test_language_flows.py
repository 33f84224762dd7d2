"""A setting is followed through the idioms of TypeScript, Go and Rust."""


def ends(project, ref):
    """The functions that store or use a setting."""
    links = project.handbook.trace_symbol(ref, "flow")["links"]
    return {link["symbol"] for link in links if link["role"] in ("stores", "uses")}


def test_a_flag_in_typescript_through_lists_properties_and_state(make):
    files = {
        "main.tsx": """
            import { Tree } from './tree';
            parser.option('extra-dirs', { type: 'array' });
            function main(argv) {
              const defaults = [];
              const roots = defaults.concat((argv.extraDirs || []).map(resolve)).filter(Boolean);
              return <Tree folders={roots} title={argv.title} />;
            }
        """,
        "tree.tsx": """
            export function Tree({ folders: given, title }) {
              const [shown] = useState(given);
              return [count(shown), shout(title)];
            }
            function count(items) { return items.length; }
            function shout(text) { return text + '!'; }
        """,
    }
    assert ends(make(files), "--extra-dirs") == {"main", "count"}


def test_a_key_that_javascript_reads_as_an_attribute(make):
    files = {
        "config.yaml": "server:\n  idle_limit: 30\n",
        "serve.js": """
            function serve(appConfig, user) { watch(appConfig.server.idle_limit); greet(user.idle_limit); }
            function watch(seconds) { setTimeout(stop, seconds * 1000); }
            function greet(limit) { console.log(limit); }
            function trim(settings) { cut(settings.history.keepLast); }
            function cut(count) { return rows.length - count; }
        """,
    }
    project = make(files)
    assert ends(project, "server.idle_limit") == {"watch", "greet"}  # an attribute of unknown type joins its namesakes
    assert ends(project, "history.keepLast") == {"cut"}


def test_a_flag_in_go_through_results_and_atomics(make):
    text = """
        package a
        type Gate struct { open atomic.Bool }
        func init() { root.Flags().Bool("yolo", false, "Ask nothing") }
        func read() (string, bool, error) { yolo, _ := cmd.Flags().GetBool("yolo"); return "", yolo, nil }
        func start(gate *Gate) { name, skip, _ := read(); gate.open.Store(skip); greet(name) }
        func greet(name string) { println(name) }
        func (g *Gate) Ask() { if g.open.Load() { return } }
    """
    assert ends(make({"a.go": text}), "--yolo") == {"start", "Gate.Ask"}


def test_a_field_in_go_is_declared_by_the_key_in_its_own_section(make):
    files = {
        "a.go": 'package a\ntype HookConfig struct {\n\tTimeout int `yaml:"timeout"`\n}\n',
        "config.yaml": "hook:\n  timeout: 3\nserver:\n  timeout: 9\n",
    }
    links = make(files).handbook.trace_symbol("HookConfig.Timeout", "flow")["links"]
    assert [link["line"] for link in links if link["path"] == "config.yaml"] == [2]


def test_a_field_in_rust_that_shares_its_name_with_a_method(make):
    files = {
        "Cargo.toml": '[package]\nname = "a"\n',
        "src/main.rs": """
            mod net;
            use net::*;
            struct Config { url: Option<String> }
            impl Config {
                fn load(&mut self, text: String) { self.url = Some(text); }
                fn url(&self) -> String { self.url.clone().unwrap_or_else(|| HOME.into()) }
            }
            fn sync(config: &Config) {
                let (address, tries) = { (config.url(), 3) };
                fetch(&address);
                wait(tries);
            }
            fn wait(tries: u8) { sleep(tries); }
        """,
        "src/net/mod.rs": "mod fetch;\npub use self::fetch::fetch;\n",
        "src/net/fetch.rs": 'pub fn fetch(from: &str) { println!("GET {from}"); }\n',
    }
    assert ends(make(files), "Config.url") == {"Config.load", "fetch"}
