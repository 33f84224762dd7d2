"""Does `behaviour` show a seeded mutation, and stay empty for a refactoring?

    python benchmarks/check_behaviour.py PROJECT... [--mutations 200] [--refactorings 100] [--seed 0] [--show]

Each edit is made to one real file, in a repository that holds only that file. The places are chosen with tree-sitter
alone, so they include whatever Ethogram's own lowering overlooks. The four languages get equal shares.
"""

import argparse
import ast
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import tree_sitter_go
import tree_sitter_python
import tree_sitter_rust
import tree_sitter_typescript
from tree_sitter import Language, Parser

from ethogram_handbook import Handbook
from ethogram_handbook.source.listing import list_files
from ethogram_handbook.source.paths import role_of

GRAMMARS = {
    ".py": tree_sitter_python.language(),
    ".ts": tree_sitter_typescript.language_typescript(),
    ".go": tree_sitter_go.language(),
    ".rs": tree_sitter_rust.language(),
}
FUNCTIONS = ("function_definition", "function_declaration", "function_item")
IMPORTS = ("package_clause", "import_declaration", "import_statement", "import_from_statement")
EXITS = ("return_statement", "raise_statement", "throw_statement", "break_statement", "continue_statement")
FLIPPED = {
    b"==": b"!=",
    b"!=": b"==",
    b"===": b"!==",
    b"!==": b"===",
    b"<": b"<=",
    b">": b">=",
    b"<=": b"<",
    b">=": b">",
}
FLIPPED |= {b"and": b"or", b"or": b"and", b"&&": b"||", b"||": b"&&"}


def nodes(top, *kinds):
    pending = [top]
    while pending:
        node = pending.pop()
        if node.type in kinds:
            yield node
        if not (node.type == "mod_item" and b"#[test]" in node.text):
            pending += reversed(node.children)


def replaced(data, edits):
    for node, text in sorted(edits, key=lambda edit: -edit[0].start_byte):
        data = data[: node.start_byte] + text + data[node.end_byte :]
    return data


def guard(rng, root, suffix):
    tests = [node.child_by_field_name("condition") for node in nodes(root, "if_statement", "if_expression")]
    test = rng.choice([test for test in tests if not test.type.startswith("let_")])
    signs = [node for node in nodes(test, *map(bytes.decode, FLIPPED)) if "type" not in node.parent.type]
    if signs and rng.random() < 0.5:
        return [(sign := rng.choice(signs), FLIPPED[sign.text])]
    forms = (b"not (%b)", b"(%b) and not forced") if suffix == ".py" else (b"(!(%b))", b"((%b) && !forced)")
    return [(test, rng.choice(forms) % test.text)]


def default(rng, root, suffix):
    holders = nodes(
        root, "default_parameter", "typed_default_parameter", "required_parameter", "public_field_definition"
    )
    holders = holders if suffix in (".py", ".ts") else nodes(root, "const_spec", "const_item", "static_item")
    value = rng.choice([value for node in holders if (value := node.child_by_field_name("value"))])
    return [(value, b"7391")]


def limit(rng, root, suffix):
    numbers = nodes(root, "integer", "number", "int_literal", "integer_literal")
    number = rng.choice(
        [one for one in numbers if one.text.isdigit() and int(one.text) > 1 and "type" not in one.parent.type]
    )
    return [(number, b"%d" % (10 * int(number.text)))]


def exit_(rng, root, suffix):
    branches = nodes(root, "if_statement", "if_expression")
    found = rng.choice([one for branch in branches for one in nodes(branch, *EXITS, "return_expression")])
    return [(found, {".py": b"pass", ".rs": b"()"}.get(suffix, b"{}"))]


def renaming(scope, name):
    """Every use of a name, unless a string or a shorthand has it too, which a real tool would treat apart."""
    found = [node for node in nodes(scope, "identifier") if node.text == name]
    found = [one for one in found if one not in (one.parent.child_by_field_name("attribute"),)]
    is_keyword = any(
        one.parent.type in ("keyword_argument", "shorthand_field_initializer", "literal_element", "token_tree")
        for one in found
    )
    others = nodes(
        scope,
        "string_literal",
        "shorthand_property_identifier",
        "shorthand_property_identifier_pattern",
        "shorthand_field_identifier",
    )
    if is_keyword or len(found) < 2 or any(re.search(rb"\b%b\b" % name, one.text) for one in others):
        raise IndexError
    return [(node, name + b"_renamed") for node in found]


def rename_local(rng, root, suffix):
    function = rng.choice(list(nodes(root, *FUNCTIONS, "method_definition", "method_declaration")))
    declaring = nodes(function, "assignment", "variable_declarator", "short_var_declaration", "let_declaration")
    targets = [
        node.child_by_field_name("left") or node.child_by_field_name("name") or node.child_by_field_name("pattern")
        for node in declaring
    ]
    return renaming(function, rng.choice([one.text for one in targets if re.fullmatch(rb"[a-z]\w+", one.text)]))


def rename_function(rng, root, suffix):
    return renaming(
        root, rng.choice([node for node in root.children if node.type in FUNCTIONS]).child_by_field_name("name").text
    )


def move(rng, root, suffix):
    functions = [
        one
        for one in root.children
        if one.type in FUNCTIONS and getattr(one.prev_sibling, "type", "") != "attribute_item"
    ]
    first, second = rng.sample(functions, 2)
    return [(first, second.text), (second, first.text)]


def move_to_a_new_file(rng, root, suffix):
    """It takes the file's imports along, and is imported back."""
    plain = (one for one in root.children if getattr(one.prev_sibling, "type", "") != "attribute_item")
    function = rng.choice([one for one in plain if one.type in FUNCTIONS])
    head = [one for one in root.children if one.type in IMPORTS and one.end_byte < function.start_byte]
    name, code = function.child_by_field_name("name").text, function.text
    link, code = {
        ".py": (b"from moved import %b" % name, code),
        ".ts": (b"import { %b } from './moved.js';" % name, b"export " + code),
        ".go": (b"", code),
        ".rs": (b"mod moved;\nuse moved::%b;" % name, b"use super::*;\npub " + re.sub(rb"^pub\S* ", b"", code)),
    }[suffix]
    return [(function, link), (None, b"\n".join([*(one.text for one in head), code, b""]))]


def reformat(rng, root, suffix):
    if suffix == ".py":
        return [(root, ast.unparse(ast.parse(root.text)).encode())]
    commas = [node for node in nodes(root, ",") if node.parent.type in ("arguments", "argument_list", "token_tree")]
    return [(comma, b", // and then\n\t\t") for comma in rng.sample(commas, max(1, len(commas) // 2))]


def trial(rng, files, suffix, edit):
    parser = Parser(Language(GRAMMARS[suffix]))
    for _ in range(500):
        file = rng.choice(files)
        data = file.read_bytes()
        try:
            edits = edit(rng, (root := parser.parse(data).root_node), suffix)
        except (IndexError, ValueError, SyntaxError):  # the file has no such place
            continue
        after = replaced(data, [edit for edit in edits if edit[0]])
        new = {f"moved{suffix}": text for node, text in edits if node is None}
        if not root.has_error and not parser.parse(after).root_node.has_error and after != data:
            return file, edits[0][0].start_point.row + 1, behaviour(f"code{suffix}", data, after, new)
    raise SystemExit(f"No {suffix} file has a place for {edit.__name__}.")


def behaviour(name, before, after, new):
    with tempfile.TemporaryDirectory() as folder:
        git = ["git", "-C", folder, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
        Path(folder, name).write_bytes(before)
        for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *step], check=True)
        for path, data in {name: after, **new}.items():
            Path(folder, path).write_bytes(data)
        return Handbook(folder).check_change(limit=1)["behaviour"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--mutations", type=int, default=200)
    parser.add_argument("--refactorings", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="print each wrong answer")
    args = parser.parse_args()
    paths = [
        root / path for root in args.projects for path in sorted(list_files(root).files) if role_of(path) == "product"
    ]
    paths = [path for path in paths if path.stat().st_size < 20_000 and not path.name.endswith(".d.ts")]
    by_suffix = {suffix: [path for path in paths if path.suffix == suffix] for suffix in GRAMMARS}
    suffixes, rng = [suffix for suffix, files in by_suffix.items() if files], random.Random(args.seed)
    kinds = {
        "mutations": (guard, default, limit, exit_),
        "refactorings": (rename_local, rename_function, move, move_to_a_new_file, reformat),
    }
    for title, edits in kinds.items():
        wrong, total, alone = Counter(), getattr(args, title), 0
        for turn in range(total):
            suffix, edit = suffixes[turn % len(suffixes)], edits[turn // len(suffixes) % len(edits)]
            file, line, changes = trial(rng, by_suffix[suffix], suffix, edit)
            alone += len(changes) == 1
            if bool(changes) != (title == "mutations"):
                wrong[suffix, edit.__name__] += 1
                print(*[f"  {edit.__name__} {file}:{line} {changes[:2]}\n"] * args.show, end="")
        print(f"{title}: {total - wrong.total()} of {total} right, {alone} as a single change. Wrong: {dict(wrong)}")


if __name__ == "__main__":
    main()
