"""Short programs, each with a symbol and its links. A link that is `inferred` ends in `?`."""

import pytest

from ethogram_handbook.model.trees import Constant

PETS = "class Cat:\n    def speak(self): ...\nclass Dog:\n    def speak(self): ...\n"
LINE = "class Top:\n    def __init__(self): ...\nclass Mid(Top):\n    def __init__(self): ...\n"
MANIFESTS = {"go.mod": "module m\n", "Cargo.toml": '[package]\nname = "m"\n'}
HELPER = "function helper() {}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return [pet.speak() for pet in dogs]", "Dog"),
        ("[pet for pet in dogs]\n    pet.speak()", "Cat"),
        ("return sorted(dogs, key=lambda pet: pet.speak())", "Dog"),
        ("dogs.sort(key=lambda pet: pet.speak())", "Dog"),
        ("run(lambda pet: pet)\n    pet.speak()", "Cat"),
        ("for pet in dogs:\n        pet.speak()", "Dog"),
        ("pet = Dog()\n    pet.speak()", "Dog"),
        ("pet = Dog()\n    other = pet\n    other.speak()", "Dog"),
        ("pet = Dog() if dogs else Cat()\n    pet.speak()", "Cat? Dog?"),
        ("pet = pet or Dog()\n    pet.speak()", "Cat"),
        ("pet.speak()\n    pet = Dog()", "Cat"),
        ("pet = untyped()\n    pet.speak()", "Cat"),
        ("pet = copy.replace(pet)\n    pet.speak()", "Cat"),
        ("if dogs:\n        pet = Dog()\n    else:\n        pet.speak()", "Cat"),
        ("by_name.get('a', Cat()).speak()", "Cat"),
        ("by_name.get('a', Dog()).speak()", "Cat? Dog?"),
    ],
)
def test_a_python_local_is_what_it_was_last_given(make, body, expected):
    code = f"import copy\n{PETS}def use(pet: Cat, dogs: list[Dog], by_name: dict[str, Cat], untyped):\n    {body}\n"
    called = make({"a.py": code}, git=False).links("use", "callees")
    assert [one.replace(".speak", "") for one in called if ".speak" in one] == expected.split()


@pytest.mark.parametrize(
    ("path", "code", "ref", "expected"),
    [
        ("a.py", "def load(): ...\ndef use(fs):\n    [load for load in fs]\n    load()", "load", "use"),
        ("a.py", "def load(): ...\nclass K:\n    def load(): ...\n    xs = [load() for _ in 'a']", "K.load", ""),
        ("a.py", "class K:\n    def load(): ...\n    xs = [x for x in load()]", "K.load", "K.xs"),
        ("a.py", LINE + "class Low(Mid):\n    def f(self): super(Mid, self).__init__()", "Top.__init__", "Low.f"),
        ("a.py", LINE + "class Low(Mid):\n    def f(self): super(Low, self).__init__()", "Mid.__init__", "Low.f"),
        ("a.py", LINE + "@dataclass\nclass Low(Mid): ...\ndef use(): Low()", "Mid.__init__", ""),
        ("a.py", LINE + "@dataclass(init=False)\nclass Low(Mid): ...\ndef use(): Low()", "Mid.__init__", "use"),
        ("a.js", HELPER + "function use(q) { run(() => helper()); const { helper } = q; }", "helper", ""),
        ("a.js", HELPER + "function use(q) { if (q) { var helper = q.x; } helper(); }", "helper", ""),
        ("a.js", HELPER + "function use(q) { if (q) { let helper = q.x; } helper(); }", "helper", "use"),
        ("a.js", HELPER + "function use(q) { run(() => { var helper; }); helper(); }", "helper", "use"),
        ("a.js", HELPER + "const f = function helper() { helper(); };", "helper", ""),
        ("a.js", HELPER + "const f = function helper() { helper(); };", "f", "f"),
        ("a.js", "exports.f = () => 1;\nexports.use = () => exports.f();", "f", "use"),
        ("a.js", "module.exports = { f() {}, use() { this.f(); module.exports.f(); } };", "f", "use use"),
        ("a.ts", "export function f() {}\nfunction use() { import('./a').then(m => m.f()); }", "f", "use"),
        ("a.ts", "export function f() {}\nfunction use(m: typeof import('./a')) { m.f(); }", "f", "use"),
        ("a.ts", "export function f() {}\nfunction use() { jest.requireActual('./a').f(); }", "f", "use"),
        ("a.ts", "class K { private f() {} }\nfunction use(k: K) { k['f'](); }", "K.f", "use"),
        ("a.rb", "class K\n  def f; end\n  def use; all.each(&:f); end\nend", "K.f", "K.use?"),
        ("a.rb", "class K\n  def f; end\n  before_action :f\nend", "K.f", "K?"),
        ("a.rb", "class K\n  def f=(v); end\n  def use; self.f = 1; end\nend", "K.f=", "K.use?"),
        ("a.sh", "f() { :; }\nuse() { trap f EXIT; }\nother() { trap 'f' INT; echo f; }", "f", "other? use?"),
        ("a.php", "<?php\nclass K {\n function f() {}\n function g() { run([$this, 'f']); }\n}", "K.f", "K.g?"),
    ],
)
def test_callers(make, path, code, ref, expected):
    assert make({path: code + "\n"}, git=False).links(f"{path}::{ref}") == expected.split()


def test_a_star_import_may_replace_only_what_stands_above_it(make):
    code = "EARLY = 2\nfrom base import *\nLATE = 2\ndef use(): return EARLY, LATE\n"
    project = make({"base.py": "EARLY = 1\nLATE = 1\n", "a.py": code}, git=False)
    assert project.links("base.py::EARLY", "readers") == project.links("a.py::EARLY", "readers") == ["use?"]
    assert project.links("base.py::EARLY", "writers") == ["EARLY"]
    assert project.links("base.py::LATE", "readers") == []


def test_a_module_that_is_imported_by_a_string(make):
    files = {"a.py": "def f(): ...\n", "b.py": "def use(): importlib.import_module('a').f()\n"}
    assert make(files, git=False).links("f") == ["use"]


def test_equal_trees_are_not_unequal():
    assert (Constant(None, 1) != Constant(None, 2), Constant(0) != Constant(1)) == (False, True)


def test_a_mangled_name_is_another_in_each_class(make):
    body = "    def __set(self): self.__held = 1\n"
    project = make({"a.py": f"class Top:\n{body}class Low(Top):\n{body}"}, git=False)
    assert project.links("Top.__held", "writers") == ["Top.__set"]
    assert project.links("Top.__set", "overrides") == []


@pytest.mark.parametrize(
    ("path", "code", "unresolved"),
    [
        ("a.py", "def join(): ...\ndef use(module): module.join()", 1),
        ("a.py", "import os\ndef join(): ...\ndef use(): os.path.join('a'), ''.join([])", 0),
        ("a.js", "export function join() {}\nasync function use(name) { (await import(name)).join(); }", 1),
    ],
)
def test_no_callers_is_not_said_flatly_when_a_call_on_anything_spells_the_name(make, path, code, unresolved):
    answer = make({path: code + "\n"}, git=False).handbook.trace_symbol("join")
    assert (answer["total"], answer["unresolved"]) == (0, unresolved)


HOLDERS = {
    "a.py": "held = []\ndef use(other):\n    %s\n",
    "a.js": "class K { held = [];\n use(other) { %s } }\n",
    "a.go": "package m\nvar held T\nfunc use(other T) {\n%s\n}\n",
    "src/lib.rs": "struct K { held: T }\nfn used(k: &K) { %s; }\n",
    "A.java": "class K {\n int held;\n void use() { %s; }\n}\n",
    "a.kt": "var held = 0\nfun use() {\n %s\n}\n",
    "a.cs": "class K {\n int held;\n void use() { %s; }\n}\n",
    "a.c": "int held;\nvoid use() { %s; }\n",
    "a.php": "<?php\nclass K {\n public $held;\n function used() { %s; }\n}\n",
}


@pytest.mark.parametrize(
    ("path", "statement", "writes"),
    [
        ("a.py", "heapq.heappush(held, 1)", True),
        ("a.py", "heapq.heappush(other, held)", False),
        ("a.js", "Object.assign(this, { held: 1 })", True),
        ("a.js", "Object.assign(this.held, other)", True),
        ("a.js", "Object.assign({}, this.held)", False),
        ("a.go", "atomic.AddInt64(&held, 1)", True),
        ("a.go", "atomic.LoadInt64(&held)", False),
        ("a.go", "rows.Scan(&other, &held)", True),
        ("a.go", "copy(held[1:], other)", True),
        ("a.go", "held.Add(other)", True),
        ("a.go", "other = held.Add(1)", True),
        ("a.go", "other = held.Add(time.Hour)", False),
        ("a.go", "for held = range other {}", True),
        ("src/lib.rs", "k.held.fetch_add(1, SeqCst)", True),
        ("src/lib.rs", "*k.held.lock().unwrap() = 2", True),
        ("src/lib.rs", "k.held.lock().await.push(2)", True),
        ("src/lib.rs", "k.held.lock().unwrap().len()", False),
        ("src/lib.rs", "k.held.clone().push(2)", False),
        *((path, "held++", True) for path in ("A.java", "a.kt", "a.cs", "a.c")),
        *((path, "-held", False) for path in ("a.kt", "a.cs")),
        ("a.php", "$this->held++", True),
    ],
)
def test_writers(make, path, statement, writes):
    project = make({path: HOLDERS[path] % statement, **MANIFESTS}, git=False)
    assert any("use" in link for link in project.links("held", "writers")) == writes
