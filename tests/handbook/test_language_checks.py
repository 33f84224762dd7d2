"""What `check_change` proves in TypeScript, JavaScript, Go and Rust, and where it keeps silent."""

import re

import pytest

from tests.project import whys

PROOF = re.compile(r"still uses|still imports|does not pass|there is room for|has no `|old signature")
FILES = {
    "store.ts": """
        export class Store { loadAll(limit: number): void {} }
        export function openStore(path: string): Store { return new Store(); }
        export interface Port { push(item: string): void }
    """,
    "index.ts": "export * from './store.js';\n",
    "use.ts": """
        import { openStore, type Port } from './index.js';
        export function use() { openStore('a').loadAll(1); }
        export class Pipe implements Port { push(item: string) {} }
    """,
    "plain.js": "export function trimAll(text) {}\n",
    "caller.js": "import { trimAll } from './plain.js';\nexport function go() { trimAll('a'); }\n",
    "go.mod": "module app\n",
    "db/db.go": """
        package db
        type Db struct{ RowCount int }
        func Open(path string) *Db { return nil }
        func (d *Db) LoadAll(limit int) {}
        func min(a, b int) int { return a }
        func pairUp() (int, int) { return 1, 2 }
    """,
    "db/more.go": "package db\nfunc more() { min(pairUp()); (*Db).LoadAll(nil, 1) }\n",
    "main.go": 'package main\nimport "app/db"\nfunc main() { d := db.Open("a"); d.LoadAll(d.RowCount) }\n',
    "Cargo.toml": '[package]\nname = "app"\n',
    "src/disk.rs": """
        pub struct Disk {}
        pub fn open_disk(path: &str) -> Disk { Disk {} }
        impl Disk { pub fn load_all(&self, limit: u8) {} }
        impl Default for Disk { fn default() -> Self { Disk {} } }
        pub trait Port { fn push(&self, item: u8); }
    """,
    "src/main.rs": """
        mod disk;
        use disk::{open_disk, Disk, Port};
        fn main() { open_disk("a").load_all(1); }
        fn other(disk: Disk) { Disk::default(); }
        struct Pipe {}
        impl Port for Pipe { fn push(&self, item: u8) {} }
    """,
}


def proofs(project):
    answer = project.handbook.check_change()
    return {file["path"]: why for file in answer["files"] if PROOF.search(why := whys(answer, file["path"]))}


@pytest.mark.parametrize(
    ("path", "old", "new", "missed", "why"),
    [
        ("store.ts", "path: string", "path: string, mode: number", "use.ts", "does not pass `mode`"),
        ("store.ts", "export function openStore", "function openStore", "use.ts", "still uses `openStore`"),
        ("store.ts", "loadAll", "readAll", "use.ts", "still uses `loadAll`"),
        ("use.ts", "{ openStore,", "{ openStore, closeStore,", "store.ts", "index.ts has no `closeStore`"),
        ("plain.js", "trimAll", "cutAll", "caller.js", "still uses `trimAll`"),
        ("db/db.go", "path string", "path string, mode int", "main.go", "does not pass `mode`"),
        ("db/db.go", "RowCount", "Rows", "main.go", "still uses `RowCount`"),
        ("db/db.go", "func Open", "func Connect", "main.go", "still uses `Open`"),
        ("db/db.go", "pairUp", "couple", "db/more.go", "still uses `pairUp`"),
        ("src/disk.rs", ", limit: u8", "", "src/main.rs", "there is room for 0"),
        ("src/disk.rs", "open_disk", "mount", "src/main.rs", "still uses `open_disk`"),
        ("src/disk.rs", "load_all", "read_all", "src/main.rs", "still uses `load_all`"),
        ("src/disk.rs", "item: u8", "item: u8, last: bool", "src/main.rs", "old signature"),
    ],
)
def test_what_is_plainly_broken(make, path, old, new, missed, why):
    project = make(FILES).commit()
    project.replace(path, old, new)
    assert why in proofs(project)[missed]


def test_a_deleted_module(make):
    project = make(FILES).commit()
    (project.root / "plain.js").unlink()
    assert "still imports plain.js" in proofs(project)["caller.js"]


@pytest.mark.parametrize(
    "changes",
    [
        [("store.ts", "path: string", "file: string, mode = 1, flag?: boolean")],
        [("store.ts", "item: string", "text: string")],
        [("store.ts", "Store { loadAll(limit: number): void {} }", "Store extends Imported {}")],
        [("store.ts", "export function openStore", "export * from 'elsewhere';\nfunction openStore")],
        [
            (
                "store.ts",
                "export function openStore(",
                "export function openStore(a: string): Store;\nexport function openStore(b: number, ",
            )
        ],
        [("store.ts", "{ loadAll(limit: number): void {} }", "{}\nclass Full extends Store { loadAll(limit) {} }")],
        [("plain.js", "export function trimAll(text) {}", "(function (e) { e.trimAll = f; })(exports);")],
        [("src/main.rs", "Disk, Port", "Disk, DiskBuilder, Port")],
        [("plain.js", "(text)", "(text, width)"), ("caller.js", "'a'", "'a', 1, 2")],
        [("db/db.go", "path string", "file string, options ...int")],
        [("db/db.go", "func min(a, b int) int { return a }", "")],
        [
            ("db/db.go", "func Open(path string) *Db { return nil }", ""),
            ("db/more.go", "func more", "func Open(p string) *Db { return nil }\nfunc more"),
        ],
        [("db/db.go", "RowCount int", "other.Counted")],
        [("db/more.go", "nil, 1", "nil, 2")],
        [
            ("src/disk.rs", "impl Default for Disk { fn default() -> Self { Disk {} } }", ""),
            ("src/disk.rs", "pub struct", "#[derive(Default)]\npub struct"),
        ],
        [("src/disk.rs", "pub fn open_disk(path: &str) -> Disk { Disk {} }", "opener!();")],
        [("src/disk.rs", "item: u8", "_item: u8")],
        [("src/disk.rs", "impl Disk { pub fn load_all", "impl<A> Load for A {}\npub trait Load { fn load_all")],
        [("src/main.rs", "Disk::default();", "Disk::load_all(&disk, 1);")],
    ],
)
def test_what_may_be_right_is_not_called_broken(make, changes):
    project = make(FILES).commit()
    for change in changes:
        project.replace(*change)
    assert proofs(project) == {}
