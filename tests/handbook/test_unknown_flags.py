"""A flag is followed although nothing is known of the library that parses it."""

import pytest

SINKS = {
    "py": "\ndef wanted(x):\n    if x: pass\ndef other(x):\n    if x: pass\n",
    "ts": "\nfunction wanted(x) { if (x) return; }\nfunction other(x) { if (x) return; }\n",
    "go": "\nfunc wanted(x any) { if x != nil { return } }\nfunc other(x any) { if x != nil { return } }\n",
    "rs": "\nfn wanted<T>(x: T) { if x { return; } }\nfn other<T>(x: T) { if x { return; } }\n",
}
PROGRAMS = {
    "an object that is told the flags.py": """import zap
def main():
    reader = zap.Reader()
    reader.accept("-d", "--depth", about="How deep")
    reader.accept("--width")
    got = reader.finish()
    wanted(got.depth)
    other(got.width)""",
    "a decorated function.py": """import zap
@zap.program
def main(depth=1, width=2):
    wanted(depth)
    other(width)""",
    "a chain with a callback.ts": """import { zap } from 'zap';
zap().flag('-d, --depth <n>', 'How deep').flag('--width', 'How wide').does((got) => {
  wanted(got.values.depth);
  other(got.values.width);
});""",
    "a table.ts": """import { zap } from 'zap';
const table = { depth: { about: 'How deep' }, width: { about: 'How wide' } };
const { named } = zap({ table });
wanted(named.depth);
other(named['width']);""",
    "a pointer and a getter.go": """package main
import "zap"
var held int
func init() { zap.Number(&held, "width", "How wide"); zap.Accept("depth", "How deep") }
func main() { wanted(zap.Number("depth")); other(held) }""",
    "a result.go": """package main
import "zap"
func main() {
    a := zap.Number("depth", 1, "How deep")
    b := zap.Number("width", 2, "How wide")
    wanted(*a)
    other(*b)
}""",
    "a derived struct.rs": """#[derive(Zap)]
struct Given { depth: u8, width: u8 }
fn run(given: Given) { wanted(given.depth); other(given.width); }""",
}


@pytest.mark.parametrize("case", PROGRAMS)
def test_each_flag_reaches_its_own_use_and_no_other(make, case):
    ending = case.rpartition(".")[2]
    handbook = make({f"main.{ending}": (PROGRAMS[case] + SINKS[ending]).encode()}, git=False).handbook
    for flag, sink in (("--depth", "wanted"), ("--width", "other")):
        answer = handbook.trace_symbol(flag, "flow")
        ends = [link for link in answer["links"] if link["symbol"] in ("wanted", "other")]
        assert {(link["symbol"], link["certainty"], "derived" in link) for link in ends} == {(sink, "inferred", False)}
        assert "No known library" in answer.text


def test_a_parser_hands_its_flags_to_the_function_that_it_is_given(make):
    cli = "import argparse, act\nsub = argparse.ArgumentParser()\n"
    cli += "sub.add_argument('--keep', dest='retain')\nsub.set_defaults(func=act.prune)\n"
    project = make({"cli.py": cli, "act.py": "def prune(given): wanted(given.retain); other(given.name)" + SINKS["py"]})
    links = project.handbook.trace_symbol("--keep", "flow")["links"]
    assert {link["symbol"] for link in links} == {
        "",
        "prune",
        "wanted",
    }
