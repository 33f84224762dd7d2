"""Every place in the product that writes, moves or deletes a file. A new one must use `ethogram_core.outputs`."""

import ast
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from ethogram.cli import main

REPOSITORY = Path(__file__).parents[2]
WRITES = re.compile(
    r"(.*\.)?(write_atomically|write_text|write_bytes|unlink|touch|rmtree|savefig|extractall|write_eval_log)"
    r"|os\.(remove|rename|replace|truncate)|sqlite3\.connect|sqlite_utils\.Database"
    r"|shutil\.(copy|copy2|copyfile|copytree|move|make_archive)"
)
OPENS = re.compile(r"(.*\.)?(open|ZipFile)")
# Why each of these cannot replace a file of the user's.
OWN = {
    "core/ethogram_core/files.py": "the atomic write itself",
    "core/ethogram_core/outputs.py": "the guard itself",
    "core/ethogram_core/sqlite.py": "the index, and a store that has been vetted",
    "handbook/ethogram_handbook/index/database.py": "the cache folder",
    "handbook/ethogram_handbook/index/network.py": "memory",
    "tom/ethogram_tom/store/schema.py": "refuses a file that is not a store",
    "server/ethogram/connect/receipts.py": "the data folder",
    "server/ethogram/hook/memory.py": "the cache folder",
    "server/ethogram/jobs.py": "appends to a run's log, beside the store",
    "handbook/ethogram_handbook/authoring/by_model/journal.py": "the cache folder",
    "handbook/ethogram_handbook/claims/stored/folder.py": ".ethogram/",
    "handbook/ethogram_handbook/review/dismissals.py": ".ethogram/",
    "tom/ethogram_tom/envs/company/evaluator_process.py": "a temporary folder",
    "tom/ethogram_tom/envs/company/evaluators.py": "a temporary folder",
    "tom/ethogram_tom/transcripts/claude_code.py": "a temporary folder",
    "tom/ethogram_tom/report/bundle.py": "drafts, and a temporary folder",
    "tom/ethogram_tom/report/inspect_log.py": "drafts",
    "tom/ethogram_tom/report/export.py": "drafts",
    "tom/ethogram_tom/report/figures.py": "memory",
    "tom/ethogram_tom/report/page.py": "drafts",
}


def dotted(node):
    return f"{dotted(node.value)}.{node.attr}" if isinstance(node, ast.Attribute) else getattr(node, "id", "_")


def writes(source):
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = dotted(call.func)
        given = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
        texts = [str(arg.value) for arg in given if isinstance(arg, ast.Constant)]
        has_write_mode = any(re.fullmatch(r"([wax][bt+]*|r[bt]?\+b?)(:\w+)?", text) for text in texts)
        is_move = name.endswith((".replace", ".rename")) and len(call.args) == 1 and not call.keywords
        is_raw = "VACUUM INTO" in str(texts) or (name == "os.open" and "O_CREAT" in ast.unparse(call))
        if is_raw or WRITES.fullmatch(name) or (OPENS.fullmatch(name) and has_write_mode) or is_move:
            yield f"{call.lineno}: {name}"


def test_the_search_knows_a_write_from_a_read():
    for line in ("p.write_text(t)", "open(p, 'wb')", "p.open(mode='a')", "a.replace(b)", "shutil.copy(a, b)"):
        assert list(writes(line)), line
    assert not list(writes("open(p); p.open('rb'); text.replace(a, b); replace(request, x=1)"))


def test_nothing_writes_outside_our_folders_but_through_the_guard():
    found = {
        path.relative_to(REPOSITORY).as_posix(): list(writes(path.read_text("utf-8")))
        for package in ("core", "server", "handbook", "tom")
        for path in (REPOSITORY / package).rglob("*.py")
    }
    assert {path: calls for path, calls in found.items() if calls and path not in OWN} == {}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("export -o {file}", "notes.md"),
        ("export -o {folder}", "handbook.html"),
        ("check --sarif {file}", "results.sarif"),
        ("index --export {file}", "graph.db"),
        ("eval mine --out {file}", "tasks.jsonl"),
        ("install claude --yes --file {file}", "settings.json"),
        ("tom demo --out {folder}", "paper.tex"),
    ],
)
def test_no_command_replaces_a_file_of_the_users(command, name, mailer, tmp_path, monkeypatch):
    folder = tmp_path / "mine"
    folder.mkdir()
    (folder / name).write_text("My own work.\n")
    monkeypatch.chdir(mailer.root)
    result = CliRunner().invoke(main, [word.format(file=folder / name, folder=folder) for word in command.split()])
    assert result.exit_code, result.output
    assert name in result.output
    assert (folder / name).read_text() == "My own work.\n"
