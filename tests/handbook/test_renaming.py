"""No word in a project's own names decides anything: with each one turned into nonsense, the answers are the same."""

import codecs
import re

import pytest

# Each of the project's own words stands after a `§`.
FILES = {
    "cli.py": """
        import argparse
        import sqlite3
        from pydantic_settings import BaseSettings

        class §Base§Settings(BaseSettings):
            §token: str = ""
        class §App§Config(§Base§Settings):
            §retries: int = 3
        class §Docker:
            §type: str = "§docker"
            §image: str = ""

        def §main():
            §parser = argparse.ArgumentParser()
            §parser.add_argument("--§max-§turns")
            §parser.add_argument("--§verbose")
            §args = §parser.parse_args()
            §run(vars(§args), §report)
            §relay(§report)

        def §run(§options, §callback):
            if §options["§verbose"]:
                §callback({"§kind": "§saved", "§count": §options["§max_§turns"]})

        def §relay(§handler):
            §run({}, §handler)

        def §report(§event):
            return §event["§kind"] == "§saved"

        def §load():
            §db = sqlite3.connect("x")
            §db.execute("CREATE TABLE §users (§email TEXT)")
            return [§row["§email"] for §row in §db.execute("SELECT * FROM §users")]

        @app.post("/§items")
        def §create(): pass
    """,
    "run.yaml": "§sandbox:\n  §type: §docker\n  §image: a\n§server:\n  §port: 1\n",
    "web.ts": """
        import yargs from 'yargs';
        interface §Cli§Args { §model: string; §debug: boolean }
        interface §Button§Props { §on§Click: () => void }
        interface §Store { §save: () => void }
        class §Disk implements §Store { §save() {} }
        yargs.option('§model', { type: 'string' }).option('§debug', { type: 'boolean' });
        function §start(§argv: §Cli§Args, §config, §store: §Store) {
          §store.§save();
          return [§argv.§model, §config.§server.§port];
        }
        function §Button({ §on§Click }: §Button§Props) { §on§Click(); }
        function §api§Request(§path) { return fetch(`${§base}${§path}`, { method: 'POST' }); }
        function §add() { return §api§Request('/§items'); }
        function §again() { const §url = '/§items'; return fetch(§url, { method: 'POST' }); }
    """,
    "main.go": """
        package main
        import ("flag"; "github.com/urfave/cli")
        func §define() { §fs := flag.NewFlagSet("", 0); §use(§fs.Int("§depth", 1, "")) }
        func §make() any { return &cli.IntFlag{Name: "§width"} }
        func §act(§ctx *cli.Context) { §use(§ctx.Int("§width")) }
        func §use(§x any) { if §x != nil { return } }
    """,
    "src/main.rs": """
        #[derive(Parser)]
        struct §Cli { #[arg(long)] §quiet: bool }
        fn §go(§args: §Cli) { if §args.§quiet { return; } }
    """,
}
ASKED = {
    ("--§max-§turns", "flow"): "§run",
    ("--§verbose", "readers"): "§run",
    ("§RETRIES", "readers"): "§App§Config.§retries",
    ("tag:§saved", "writers"): "§run",
    ("tag:§saved", "readers"): "§report",
    ("§report", "callers"): "§run",
    ("§users.§email", "readers"): "§load",
    ("§Docker.§image", "writers"): "§sandbox.§image",
    ("§create", "callers"): "§add",
    ("§create", "uses"): "§again",
    ("key:§port", "readers"): "§start",
    ("--§model", "readers"): "§start",
    ("§Disk.§save", "callers"): "§start",
    ("§Button§Props.§on§Click", "readers"): "§Button",
    ("--§depth", "flow"): "§use",
    ("--§width", "flow"): "§use",
    ("--§quiet", "readers"): "§go",
}


def telling(text):
    return text.replace("§", "")


def nonsense(text):
    return re.sub(r"§([A-Z]+(?![a-z])|[A-Za-z][a-z]*)", lambda word: codecs.encode(word[1], "rot13"), text)


@pytest.fixture
def projects(make):
    spelled = {spell: {path: spell(text) for path, text in FILES.items()} for spell in (telling, nonsense)}
    return {spell: make(files, spell.__name__, git=False).handbook for spell, files in spelled.items()}


def test_links_and_flows_do_not_depend_on_the_words_in_names(projects):
    for (ref, relation), expected in ASKED.items():
        places = []
        for spell, handbook in projects.items():
            links = handbook.trace_symbol(spell(ref), relation)["links"]
            assert spell(expected) in [link["symbol"] for link in links], spell(ref)
            places.append([(link["path"], link["line"], link["certainty"], link.get("role")) for link in links])
        assert places[0] == places[1], ref
