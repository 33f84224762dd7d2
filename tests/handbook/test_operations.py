"""What each language is lowered to. The programs hold their own expectations, in comments.

`when: A; B` lists every condition of the line's own operation. `does: X` names an operation that starts on the line.
"""

import re
import textwrap

import pytest

from ethogram_handbook.index.packing import encode, unpack
from ethogram_handbook.languages.registry import language_of
from ethogram_handbook.model.conditions import negated, normalised
from ethogram_handbook.model.operations import listed
from ethogram_handbook.model.trees import Name, Unlowered, rewritten, walk
from ethogram_handbook.session import Session
from ethogram_handbook.source.worktree import WorkTree

PROGRAMS = {
    "exits.py": """
        def save(dry_run, verified, rows, size=3):  # does: size parameter 3
            if dry_run:
                return  # when: dry_run
            if verified:
                write()  # when: not dry_run; verified
            elif size > 3:
                raise Full(f"{size!r} rows")  # does: raise Full(f"{size!r} rows")
            else:
                skip()  # when: not dry_run; not verified; size <= 3
            done()  # when: not dry_run; not (not verified and size > 3)

        def scan(rows):
            for key, row in rows:  # does: row = (each of rows)[1]
                if not row:
                    continue
                elif row.last:
                    break
                use(row)  # when: (key, row) in rows; row; not row.last
            after()  # when:

        def find(rows):
            for row in rows:
                if row.hidden:
                    continue
                if row.bad:
                    sys.exit(2)  # does: exit sys.exit(2)
            after()  # when: not (row in rows and not row.hidden and row.bad)

        def check(kind, limit):
            assert 0 < limit <= 9, "limit"
            match kind:
                case "a" | "b":
                    one()  # when: 0 < limit and limit <= 9; kind in ("a", "b")
                case Point(x=x) if x:  # does: x = kind.x
                    pass

        def fetch(self):
            try:
                if self.closed:
                    raise Closed
                get()  # when: not self.closed
            except (Closed, Timeout):
                retry()  # when: (Closed, Timeout) is raised
            else:
                log()  # when: not ((Closed, Timeout) is raised)
            self.count += 1  # when:
            self.count += 1  # does: self.count += self.count + 1
            del self.cache[key]  # does: self.cache[key] delete
            first, *rest = a, b = parts()  # does: b = parts()[1]
            yield from rest  # does: yield each of rest

        def begin(self):
            self.ready and start()  # when: self.ready
            stop() if self.late else wait()  # does: if self.late
    """,
    "exits.tsx": """
        function save({ limit: most = 2 * 30 }, name = 'a\\n') {  // does: most = options.limit ?? 2 * 30
          if (dryRun === true || name == null) return;
          if (verified) write();  // when: !(dryRun === true || name == null); verified
          this.title = `Hi ${name}`;  // does: this.title = `Hi ${name}`
          total ??= await load(...rest)?.size;  // does: total ??= total ?? await load(...rest)?.size
        }
        function count(seen, key) {
          seen && this.hits++;  // when: seen
          seen || delete this.known[key];  // when: !seen
          delete this.last;  // does: this.last delete
        }
        function pick(kind) {
          switch (kind) {
            case 'a':
            case 'b':
              one();  // when: kind in ("a", "b")
            case 'c':
              two();  // when: kind in ("a", "b") || kind === "c"
              break;
            default:
              throw new Error('no');  // does: raise new Error("no")
          }
        }
        function scan(rows) {
          outer: for (const row of rows) {
            for (let i = 0; i < 3; i++) {  // does: i += i + 1
              if (row[i]) continue outer;
            }
            use(row);  // when: row in rows; !(i < 3 && row[i])
          }
          rows.forEach((row) => {
            if (!row) return;
            show(row);  // when: row
          });
          try { get(); } catch {
            retry();  // when: an error is raised
          }
          return <Dial size={rows.length} />;  // when:
        }
        class Kiln {
          heat = 0x10;  // does: heat = 0x10
          constructor(private fuel: string) {}  // does: this.fuel = fuel
        }
    """,
    "exits.go": """
        package a
        const (
            Low = iota + 1
            High  // does: High = iota + 1
        )
        func save(name string, rows map[string]int) (Job, error) {
            data, err := load(name)  // does: err = load(name)[1]
            if err != nil {
                return Job{}, err  // does: fail (Job{}, err)
            }
            if size, ok := rows[name]; !ok {  // does: ok = name in rows
                panic("none")  // when: err == nil; !ok
            }
            defer close(data)  // does: defer close(data)
            return Job{Size: 3 * time.Second}, flush()  // does: return (Job{Size: 3 * time.Second}, flush())
        }
        func pick(kind string, value any) {
            flags.IntVar(&most, "most", 5, "How many")  // does: --most default 5
            switch {
            case kind == "a":
                one()
            case len(kind) > 3:
                two()  // when: kind != "a"; len(kind) > 3
            }
            switch v := value.(type) {
            case *Text:
                show(v)  // when: value matches Text{}
            }
            for {
                select {
                case <-done:
                    os.Exit(1)  // does: exit os.Exit(1)
                case row := <-rows:  // does: row = <-rows
                }
            }
        }
    """,
    "exits.rs": """
        struct Cli {
            #[arg(long, default_value_t = 3)]
            tries: u32,  // does: tries = 3
        }
        fn save(config: &Config, name: &str) -> Result<Job> {
            let Some(path) = config.path else {
                bail!("no path for {name}");  // does: fail bail!("no path for {name}")
            };
            let title = format!("{} of {name}", shout(path));  // does: title = "{shout(path)} of {name}"
            let body = json!({ "top_k": config.top_k });  // does: body = {"top_k": config.top_k}
            if title.is_empty() {
                Err(Empty)  // does: fail Err(Empty)
            } else {
                Ok(Job { title })  // when: config.path matches Some(path); !title.is_empty()
            }
        }
        fn pick(kind: Kind) -> Result<()> {
            ensure!(kind.size() < 9, "large");
            let (wait, _) = match kind {
                Kind::A | Kind::B => (1, 0),  // when: kind.size() < 9; kind in (Kind::A, Kind::B)
                _ => (2, 0),  // does: wait = 2
            };
            let size = if wait > 1 { 8 } else { 4 };  // does: size = if wait > 1 { 8 } else { 4 }
            load().await?;  // does: fail load().await
            Ok(())
        }
        fn scan(rows: Rows) {
            while let Some(row) = rows.next() {
                if matches!(row, Row::End) { break; }
                show(&mut row);  // when: rows.next() matches Some(row); !(row matches Row::End)
            }
        }
    """,
}


def facts_of(path, text):
    """As they are once they have been stored."""
    facts = language_of(path).extract(textwrap.dedent(text).lstrip("\n"))
    assert not facts.problem
    facts.code = unpack("code", encode(facts.code))
    return facts


def told(facts, operation):
    pieces = (facts.render(operation.target), operation.how or operation.kind, facts.render(operation.value))
    return " ".join(filter(None, pieces))


def value_of(path, text):
    return facts_of(path, text).body(0).operations[-1].value


def calls(body):
    found = {}
    for operation in body.operations:
        if operation.kind == "call":
            found.setdefault(operation.value.callee.name, []).append(operation)
    return found


@pytest.mark.parametrize("path", PROGRAMS)
def test_each_line_has_the_guards_and_the_operations_that_it_says(path):
    facts, lines = facts_of(path, PROGRAMS[path]), textwrap.dedent(PROGRAMS[path]).lstrip("\n").split("\n")
    expected = [(at, found) for at, line in enumerate(lines, 1) if (found := re.search(r"(when|does): ?(.*)", line))]
    assert len(expected) > 8
    for line, found in expected:
        if found[1] == "when":
            conditions = [facts.render(guard.condition) for guard in facts.guards_at(line) if guard.test]
            assert "; ".join(conditions) == found[2], f"line {line}"
        else:
            assert found[2] in [told(facts, one) for one in facts.operations_at(line)], f"line {line}"
    values = (one.value for symbol in facts.code for one in facts.body(symbol).operations)
    assert not [one.text for value in values for one in walk(value) if type(one) is Unlowered]


@pytest.mark.parametrize(
    ("path", "first", "same", "other"),
    [
        ("a.py", "f(a, k='x') + 16", '(f(\n  (a),\n  k="x",\n)) + 0x10', "f(a, k='y') + 16"),
        ("a.py", "a and (b and c)", "(a and b) and c", "a and (b or c)"),
        ("a.py", "x == 1", "x == 1.0", "x == True"),
        ("a.py", "a - b - c", "(a - b) - c", "a - (b - c)"),
        ("a.ts", "f((x) => x + 1, 'a')", "f(x => { return (x + 1); }, `a`)", "f((x) => x + 2, 'a')"),
        ("a.ts", "a.b === c", "(a!.b as Kind) === c", "a?.b === c"),
        ("a.go", 'package a; var x = f("a", 1_000)', "package a\nvar x = f(\n`a`,\n1000,\n)", "package a; var x = f()"),
        ("a.rs", "const X: u8 = f(2u8) * 3;", "const X: u8 = { f(2) } * (3);", "const X: u8 = f(2) + 3;"),
    ],
)
def test_trees_are_equal_whatever_their_layout(path, first, same, other):
    assert len({value_of(path, first), value_of(path, same)}) == 1
    assert value_of(path, first) != value_of(path, other)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "(a + b) * -c ** 2 if not (x or y) else a - (b - c)"),
        ("a.py", '{k: v for k, v in m.items() if v} | {"a": [1, (2,)], **rest}'),
        ("a.py", 'f(*a, b[1:], k=lambda x: x is not None, **kw)("' + "long " * 200 + '")'),
        ("a.py", "(await f()).x & (a << 2) == 3"),
        ("a.ts", "!(a && b) ? new Kiln({heat: 1, ...rest}) : typeof x !== `a${b}`"),
    ],
)
def test_a_tree_is_written_back_whole_in_its_own_language(path, text):
    facts = facts_of(path, text)
    written = facts.render(facts.operations(0)[-1].value)
    assert value_of(path, written) == value_of(path, text)
    assert written.replace("(", "").replace(")", "") == text.replace("(", "").replace(")", "")


def test_conditions_are_negated_and_rewritten():
    assert negated(value_of("a.py", "a not in b")) == value_of("a.py", "a in b")
    assert normalised(value_of("a.py", "not (a or not b or c < 3)")) == value_of("a.py", "not a and b and c >= 3")
    renamed = rewritten(value_of("a.py", "f(lambda a: a.x)"), lambda one: Name("b") if one == Name("a") else one)
    assert renamed == value_of("a.py", "f(lambda b: b.x)")


ORDERS = [
    ("a()\nb()", True),
    ("b(a())", True),
    ("if x: a()\nb()", False),
    ("if x: a()\nelse: a()\nb()", True),
    ("if x: a()\nelse: return\nb()", True),
    ("x or a()\nb()", False),
    ("for y in x: a()\nb()", False),
    ("while True:\n  a()\n  if x: break\nb()", True),
    ("while True:\n  if x: break\n  a()\nb()", False),
    ("try: x.y; a()\nexcept E: pass\nb()", False),
    ("try: a()\nexcept E: raise\nb()", True),
    ("try: x.y\nfinally: a()\nb()", True),
    ("with suppress(E): a()\nb()", False),
    ("later(lambda: a())\nb()", False),
    ("match x:\n  case 1: a()\n  case _: a()\nb()", True),
    ("match x:\n  case 1: a()\nb()", False),
]


@pytest.mark.parametrize(("code", "holds"), ORDERS)
def test_whether_every_path_to_one_call_passes_another(code, holds):
    body = facts_of("a.py", "def f(x):\n" + textwrap.indent(code, "  ")).body(1)
    found = calls(body)
    assert body.always_passes(found["a"], found["b"][0]) is holds
    assert not body.may_precede(found["b"][0], found["a"][0])


def test_a_variable_is_read_with_only_the_values_that_reach_it():
    facts = facts_of(
        "a.py",
        """
        def f(fast, key):
            if fast:
                key = A
                first(key)
            else:
                second(key)
                key = B
            for _ in rounds:
                third(key)
                key = C
        """,
    )
    body = facts.body(1)
    reaching = {name: body.reaching(call.value.arguments[0], call) for name, (call,) in calls(body).items()}
    given = {name: [facts.render(one.value) or one.how for one in found] for name, found in reaching.items()}
    assert given == {"first": ["A"], "second": ["parameter"], "third": ["A", "B", "C"]}
    assert [one.start for one in body.readers(reaching["first"][0])] == [4, 9]


def test_a_value_that_stands_in_several_operations_is_evaluated_once():
    facts = facts_of("a.ts", "function f() { for (const [a, b] of rows.map((row) => one(row))) two(); }")
    assert {name: len(found) for name, found in calls(facts.body(1)).items()} == {"one": 1, "map": 1, "two": 1}


@pytest.mark.parametrize("step", ["if x == {0}: return {0}", "if x == {0}: continue", "elif x == {0}: return {0}"])
def test_thousands_of_exits_share_their_guards(step):
    count = 500 if step.startswith("elif") else 3000  # Python's own parser limits a ladder
    lines = "\n".join(f"    {step.format(number)}" for number in range(count))
    body = facts_of("a.py", f"def f(xs):\n  for x in xs:\n    if not x: return\n{lines}\n    last()\n").body(1)
    links = {id(one.under): one.under for one in body.operations if one.under}
    assert len(links) <= 3 * count + 9
    conditions = [guard.condition for guard in listed(body.operations[-1].under)]
    assert len(conditions) == count + 2
    assert all(len(list(walk(condition))) <= 3 for condition in conditions)


@pytest.mark.parametrize("path", ["a.py", "a.ts"])
@pytest.mark.parametrize("text", ["x" + ".f(1)" * 140, "x" + " + f(1) - 2" * 140, "[" * 140 + "f()" + "]" * 140])
def test_whatever_is_lowered_is_shallow_enough_to_be_read(path, text):
    facts = facts_of(path, text)
    assert len(calls(facts.body(0))["f"]) == text.count("f(")
    for operation in facts.operations(0):
        assert facts.render(operation.value) == facts.render(rewritten(operation.value, lambda one: one))


def test_syntax_that_is_not_lowered_keeps_its_text_and_its_operands():
    facts = facts_of("a.rs", "fn f() { select! { done = wait(limit) => stop() } }")
    marker = next(one for one in walk(facts.operations(1)[-1].value) if type(one) is Unlowered)
    assert marker.text == "wait(limit) => stop()"
    assert [facts.render(one) for one in marker.operands] == ["wait(limit)", "stop()"]
    facts = facts_of("a.rs", "fn f() { check!(name, |a: A, b| a.run(b)) }")
    assert facts.render(facts.operations(1)[-1].value) == "check!(name, |a, b| a.run(b))"


def test_a_name_or_a_call_leads_to_its_edge(make):
    project = make(
        {
            "kiln.py": "LIMITS = {}\nclass Kiln:\n  heat = 1\n  def fire(self, n): pass\n",
            "use.py": "from kiln import *\ndef go(kiln: Kiln):\n  kiln.fire(kiln.heat.real + LIMITS['most'])\n",
        }
    )
    with Session(WorkTree(project.root)).graph() as graph:
        call = graph.files["use.py"].facts.operations(1)[-1].value
        attribute, item = call.arguments[0].operands
        targets = [
            [edge.target for edge in graph.links("use.py").of_expression(one)] for one in (call, attribute.value, item)
        ]
    assert targets == [["kiln.py::Kiln.fire"], ["kiln.py::Kiln.heat"], ["key:most"]]
