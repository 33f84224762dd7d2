"""Links whose two ends do not spell the same name in the usual way: operators, strings, comments and conventions."""


def paths(project, ref, relation="callers"):
    return sorted({link["path"] for link in project.handbook.trace_symbol(ref, relation)["links"]})


def test_python_operators_call_their_methods(make):
    methods = ["add", "rmul", "eq", "lt", "getitem", "setitem", "contains", "neg", "len"]
    project = make(
        {
            "money.py": "class Money:\n" + "".join(f"    def __{name}__(self, *other): pass\n" for name in methods),
            "till.py": """
                from money import Money
                class Till:
                    def __init__(self): self.cash = Money()
                    def take(self, more): self.cash += more
                def double(cash: Money): return 2 * cash
                def differs(other): return Money() != other
                def less(a: Money, b): return a < b
                def coin(cash: Money): return cash["gold"]
                def mint(cash: Money): cash["gold"] = 1
                def has(cash: Money): return "gold" in cash
                def owed(cash: Money): return -cash
                def count(cash: Money): return len(cash)
                def plain(a: int, b): return a + b, b[0], a < b
                def generic(): return Money[int]
            """,
        }
    )
    callers = [project.links(f"Money.__{name}__") for name in methods]
    assert callers == [
        [name] for name in ["Till.take", "double", "differs", "less", "coin", "mint", "has", "owed", "count"]
    ]


def test_rust_operators_and_attribute_strings_call_functions(make):
    project = make(
        {
            "Cargo.toml": '[package]\nname = "till"\n',
            "src/lib.rs": """
                mod rules { pub fn is_zero(n: &u32) -> bool { *n == 0 } }
                fn usual() -> u32 { 2 }
                fn renamed() {}
                struct Money {
                    #[serde(default = "usual", rename = "renamed")]
                    #[serde(skip_serializing_if = "rules::is_zero")]
                    cents: u32,
                }
                impl Add for Money { fn add(self, other: Money) -> Money { other } }
                fn total(a: Money, b: Money) -> Money { a + b }
                fn plain(a: u32) -> u32 { a + a }
            """,
        }
    )
    assert project.links("Money.add") == ["total"]
    assert project.links("usual") == project.links("is_zero") == ["Money.cents"]
    assert project.links("src/lib.rs::renamed") == []


def test_functions_that_a_factory_adds_to_its_object_or_that_a_library_wraps(make):
    project = make(
        {
            "till.js": """
                function close() {}
                exports.open = function () {
                  const till = { close };
                  till.ring = (sum) => sum;
                  return till;
                };
                exports.refund = require("retry")(3, (sum) => -sum);
            """,
            "shop.js": """
                const tills = require("./till");
                function sell() { tills.open().ring(1); }
                function leave() { tills.open().close(); }
                function undo() { tills.refund(1); }
                function name() { return tills.refund.name; }
            """,
        }
    )
    assert [project.links(name) for name in ("ring", "close", "refund")] == [["sell"], ["leave", "open"], ["undo"]]


def test_an_import_means_the_file_of_each_platform(make):
    files = {f"tap{suffix}.ts": "export function tap() {}" for suffix in ("", ".ios", ".web")}
    project = make({**files, "app.ts": 'import { tap } from "./tap";\nfunction press() { tap(); }'})
    assert [project.links(f"{path}::tap") for path in files] == [["press"], [], []]
    project.write({"package.json": '{"dependencies": {"expo": "52"}}'})
    assert [project.links(f"{path}::tap") for path in files] == [["press?"]] * 3
    project.write({"tsconfig.json": '{"compilerOptions": {"moduleSuffixes": [".ios", ""]}}'})
    assert [project.links(f"{path}::tap") for path in files] == [["press?"], ["press?"], []]


def test_nuxt_imports_composables_and_utilities_by_itself(make):
    project = make(
        {
            "site/utils/price.ts": "export function price() {}",
            "site/lib/tax.ts": "export function tax() {}",
            "site/pages/cart.vue": "<template>{{ price() + tax() }}</template>",
            "site/pages/pay.ts": 'import { price as cost } from "#imports";\ncost();',
            "other/page.ts": "price();",
        }
    )
    assert paths(project, "site/utils/price.ts::price") == []
    project.write({"site/nuxt.config.ts": "export default {};"})
    assert paths(project, "site/utils/price.ts::price") == ["site/pages/cart.vue", "site/pages/pay.ts"]
    assert paths(project, "site/lib/tax.ts::tax") == []


def test_astro_and_mdx_pages_use_what_they_import(make):
    page = 'import { Chart, sum } from "./chart";\n'
    project = make(
        {
            "chart.tsx": "export function Chart() {}\nexport function sum() {}",
            "page.astro": f"---\n{page}---\n<Chart />\n{{[1].map((n) => <b>{{sum(n)}}</b>)}}",
            "guide.mdx": f"{page}\n# Totals\n\n<Chart />\n\nCall `{{sum()}}` to add.\n",
            "quoted.mdx": f"# Use\n\n```js\n{page}<Chart />\n```\n",
        }
    )
    assert paths(project, "chart.tsx::Chart") == ["guide.mdx", "page.astro"]
    assert paths(project, "chart.tsx::sum") == ["page.astro"]
    assert project.has("guide.mdx::Totals")


def test_jsdoc_imports_and_declares_types(make):
    project = make(
        {
            "till.ts": "export class Till { ring() {} }\nexport class Bell { ring() {} }",
            "a.js": '/** @import { Till as T } from "./till" */\n\n/** @param {?T} t */\nfunction a(t) { t.ring(); }',
            "b.js": '/**\n * @param {import("./till").Till[]} all\n */\nfunction b(all) { all[0].ring(); }',
            "c.js": '/** @typedef {import("./till").Bell} B */\n\n/** @returns {B} */\nfunction f() {}\nf().ring();',
        }
    )
    assert project.links("Till.ring") == ["a", "b"]
    assert paths(project, "Bell.ring") == ["c.js"]


def test_markers_on_a_class_or_a_module_ask_for_fixtures(make):
    project = make(
        {
            "conftest.py": "@pytest.fixture\ndef till(): pass\n",
            "test_a.py": '@pytest.mark.usefixtures("till")\nclass TestA: pass\n',
            "test_b.py": 'pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("till")]\n',
        }
    )
    assert paths(project, "conftest.py::till") == ["test_a.py", "test_b.py"]


def test_what_another_library_gives_is_no_command_line(make):
    project = make(
        {
            "cli.py": 'parser.add_argument("--port")\ndef serve(args): return args.port\n',
            "url.py": "from urllib.parse import urlparse\ndef of(u):\n  parsed = urlparse(u)\n  return parsed.port\n",
        }
    )
    assert paths(project, "--port", "readers") == ["cli.py"]
