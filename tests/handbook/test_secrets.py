import base64
import json
import re
import zlib

import pytest
from click.testing import CliRunner

from ethogram.cli import main
from ethogram_core import masking
from ethogram_handbook import Handbook
from ethogram_handbook.source.secrets import has_code_syntax, is_secret_file
from tests.loopback import Loopback, write_config


def masked(path, text):
    return masking.masked(text, is_code=has_code_syntax(path))


KEY_BODY = "hunter2AAAAB3NzaC1yc2EAAAADAQABAAABAQC7\nhunter2AAAAB3NzaC1yc2EAAAADAQABAAABAQC7"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yaml", "db:\n  password: hunter2 and hunter2  # note\n  host: keep\n"),
        ("a.yaml", "db:\r\n  Password: 'hunter2''s'\r\n  host: keep\r\n"),
        ("a.yml", "private_key: |\n  hunter2\n\n  hunter2\nhost: keep\n"),
        ("a.yml", "token:\n  hunter2\nhost: keep\n"),
        ("a.yml", "secrets:\n  github: hunter2\n  more:\n    - hunter2\n    - [hunter2]\nhost: keep\n"),
        ("a.yml", "api_keys:\n- hunter2\n- 'hunter2'\nhost: keep\n"),
        ("a.yml", "db: {host: keep, pass: hunter2}\n"),
        ("a.yml", "env:\n  - DB_PASSWORD=hunter2\n  - 'API_TOKEN=hunter2'\n  - HOST=keep\n"),
        ("a.yml", "env:\n  - name: DB_PASSWORD\n    value: hunter2\n  - name: HOST\n    value: keep\n"),
        ("a.yml", "password: ${DB_PASSWORD:-hunter2}\nhost: keep\n# token: hunter2\n"),
        ("a.yml", "url: postgres://me:hunter2@keep/db\nhook: https://x/?token=hunter2&a=1\n"),
        ("a.json", '{"apiKey":"hunter2","host":"keep","nested":{"clientSecret":\n"hun\\"ter2 hunter2"}}'),
        ("a.json", '{"credentials": {"a": ["hunter2"], "b": 7}, "password": 1234, "host": "keep"}'),
        ("a.json", '{"args": ["--api-key", "hunter2", "keep"], "headers": {"Authorization": "Bearer hunter2"}}'),
        ("a.toml", 'host = "keep"\nsecret = """\nhunter2\n"""\npassword = 1234\n[credentials]\nme = "hunter2"\n'),
        ("setup.cfg", "[db]\npasswd = hunter2\n  hunter2\nhost = keep\n"),
        ("app.properties", "spring.datasource.password=hunter2\nhost=keep\n"),
        (".npmrc", "//keep/:_authToken=hunter2\n"),
        (".env.example", "export STRIPE_KEY=hunter2\nHOST=keep\n"),
        ("pom.xml", '<a host="keep" password="hunter2"><password>hunter2</password></a>'),
        ("Dockerfile", "ENV API_TOKEN hunter2\nENV HOST=keep PASSWORD=hunter2\n"),
        ("site/settings.py", 'SECRET_KEY = "hunter2!"\nHOST = "keep"\n'),
        ("notes.md", f"keep\n-----BEGIN RSA PRIVATE KEY-----\n{KEY_BODY}\n-----END RSA PRIVATE KEY-----\n"),
        ("agent.py", 'API_KEY = "hunter2"\nconnect(host="keep", password="hunter2")\n'),
        ("agent.py", 'keep = {"PASSWORD": "hunter2", "Authorization": f"Bearer hunter2hunter2"}\n'),
        ("agent.py", 'keep = os.getenv("API_TOKEN", "hunter2")\nif password == "hunter2": pass\n'),
        ("agent.py", 'class keep:\n    api_key: SecretStr = SecretStr(\n        "hunter2"\n    )\n'),
        ("run.sh", "export DB_PASSWORD=hunter2\nkeep --token hunter2\ncurl -u me:hunter2 https://keep\n"),
        ("a.ipynb", json.dumps({"cells": [{"source": ["keep = 1\n", 'API_KEY = "hunter2"\n']}]})),
        ("config.ts", "export const keep = { apiKey: process.env.API_KEY ?? 'hunter2', secret: `hunter2` };\n"),
        ("main.go", 'var dbPassword string = "hunter2"\nkeep.Set("X-Api-Key", "hunter2")\n'),
        ("main.rs", 'const API_TOKEN: &str = "hunter2"; // keep\n'),
        ("main.py", f'keep = Client("sk-{"hunter2" * 6}")\n'),
    ],
)
def test_a_secret_is_masked_and_nothing_moves(path, text):
    hidden = masked(path, text)
    assert "hunter2" not in hidden
    assert "1234" not in hidden
    assert "keep" in hidden
    assert (hidden.count("\n"), hidden.count("\r")) == (text.count("\n"), text.count("\r"))
    assert masked(path, hidden) == hidden


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yaml", "max_tokens: 4096\neos_token: </s>\ninput_cost_per_token: 3e-6\nsort_key: name\nauthor: Ada\n"),
        ("a.yaml", "api_key: ${OPENAI_API_KEY}\napi_key_env: MY_KEY\ntoken: ${{ secrets.TOKEN }}\npassword: ''\n"),
        ("a.yaml", "auth:\n  provider: ldap\npassword:\nuse_token: true\ntoken_limit: 5\n"),
        ("a.json", '{"api_key": {"type": "string", "description": "Yours"}, "auth-token": "^4.0.0"}'),
        ("agent.py", 'password = "asked for"\nurl = f"https://{user}:{password}@host"\n'),
        ("a.yaml", "password:\n  min_length: 12\n  max_age: 86400\nsecrets:\n  provider: vault\n"),
        ("agent.py", 'TOKEN = "submit"\nLABELS = {"password": "Your password"}\nlogin(password=password)\n'),
        ("config.py", 'API_KEY = os.environ["API_KEY"]\nSTATE_KEY = "app_state"\nTOKEN = "GITHUB_TOKEN"\n'),
    ],
)
def test_what_is_no_secret_is_left_alone(path, text):
    assert masked(path, text) == text


def test_which_files_are_never_read():
    never = [".env", "app/.ENV.local", ".env.yaml", ".envrc", ".envs/prod/db.yml", "prod.env", "tls.key", "a/id_rsa"]
    assert all(map(is_secret_file, never))
    assert not any(map(is_secret_file, [".env.example", "sample.env", ".env.local.template", "env.py", "keys.py"]))


@pytest.mark.parametrize(
    ("shown", "hidden"),
    [
        ("it is 'Zq81-xw\\\"72Lm90aa' there", "it is '(masked)' there"),
        ('key = Zq81-xw"72L…', "key = (masked)…"),
        ('…xw"72Lm90aa, and so on', "…(masked), and so on"),
        ({"symbol": "DB_PASSWORD", "before": "'postgres'"}, {"symbol": "DB_PASSWORD", "before": "'(masked)'"}),
        ("`DB_PASSWORD` is now postgres", "`DB_PASSWORD` is now (masked)"),
        ({"symbol": "DRIVER", "before": "'postgres'"}, None),
        ("import postgres", None),
    ],
)
def test_a_value_is_masked_apart_from_its_line(shown, hidden):
    source = "API_KEY = 'Zq81-xw\"72Lm90aa'\nDB_PASSWORD = 'postgres'\n"
    assert masking.Masker(masking.known_in(source, is_code=True)).hide(shown) == (hidden or shown)


APP = """
    import os
    API_KEY = "hunter2-first-9f8e7d"
    KEYS = {"hunter2-first-9f8e7d": 1}
    RETRIES = 3

    def connect(host, password="hunter2-second"):
        if password == "hunter2-second":
            raise ValueError(KEYS["hunter2-first-9f8e7d"])
        return open("config.yaml"), API_KEY, RETRIES
"""
CALLER = "from app import connect\n\ndef main():\n    return connect('db', password='hunter2-third')\n"


def test_no_way_out_holds_a_secret(make, tmp_path):
    """Every public method of `Handbook` is called, so a new one fails here until it is listed."""
    config = "db:\n  password: hunter2\n  host: localhost\n"
    project = make({".env.yaml": "a: hunter2\n", "config.yaml": config, "app.py": APP, "main.py": CALLER}).commit()
    book, base, out = project.handbook, project.git("rev-parse", "HEAD").strip(), tmp_path / "out"
    out.mkdir()
    claims = [{"text": "It is set to hunter2-first-9f8e7d.", "evidence": ["config.yaml:1-3", "API_KEY", "connect"]}]
    said = {
        "submit_unit": book.submit_unit("db", "Connect", "Connects.", trigger=claims),
        "submit_units": book.submit_units([{"id": "db", "add": True, "edge_cases": claims}]),
        "submit_overview": book.submit_overview("It connects.", claims),
        "reorganise_units": book.reorganise_units("rename", ["db"], title="Connecting"),
    }
    project.replace("app.py", "9f8e7d", "1a2b3c")
    project.replace("app.py", 'host, password="hunter2-second"', 'host, port, password="hunter2-fourth"')
    (finding,) = book.check_change()["files"][0]["sites"]
    with Loopback(lambda call: "{}") as server:
        write_config(model=server.model("anthropic"))
        (out / "tasks.jsonl").write_text(json.dumps({"id": "a", "request": "x", "base": base, "files": ["app.py"]}))
        commands = [
            ["check", "--all", "--sarif", out / "log.sarif"],
            ["resolve", "app.py", "config.yaml"],
            ["write", "--model", "model"],
            ["eval", "ab", out / "tasks.jsonl", "--planner", "model", "--out", out / "plans.jsonl"],
        ]
        printed = [
            CliRunner().invoke(main, [*map(str, one), "--repo", str(project.root)], catch_exceptions=False).output
            for one in commands
        ]
    assert {"You plan changes" in call.system for call in server.calls} == {True, False}, printed
    said |= {
        "write": [printed, [call.body for call in server.calls]],
        "get_overview": [book.get_overview(), book.get_overview(topic="settings")],
        "get_unit_l3": book.get_unit_l3("db"),
        "explain_behaviour": book.explain_behaviour("Which password does it connect with?", names=["API_KEY"]),
        "find_change_sites": book.find_change_sites("the db password", names=["API_KEY", "password"]),
        "check_change": book.check_change(),
        "dismiss": book.dismiss([finding["id"]], "Later."),
        "resolve_evidence": book.resolve_evidence(["key:password", "config.yaml", "app.py", ".env.yaml"]),
        "trace_symbol": [book.trace_symbol("API_KEY", "flow"), book.trace_symbol("connect")],
        "get_writing_brief": [book.get_writing_brief("db", review=review) for review in (False, True)],
        "verify": book.verify(),
        "export": book.export(out / "page.html", out / "page.md"),
        "graph": list(book.graph().nodes(data=True)),
        "index": book.index(export_to=out / "graph.db"),
        "unit_ids": book.unit_ids(),
        "start_indexing": None,
    }
    assert said.keys() == {name for name in vars(Handbook) if not name.startswith("_")}
    assert [name for name, answer in said.items() if "hunter2" in json.dumps(answer)] == []
    assert "password: (masked)" in json.dumps(said["resolve_evidence"])
    files = [*out.iterdir(), *project.root.glob(".ethogram/**/*.*")]
    assert [file.name for file in files if b"hunter2" in file.read_bytes()] == []
    packed = re.search(r'id="sources">(.*?)<', (out / "page.html").read_text("utf-8"))[1]
    sources = zlib.decompress(base64.b64decode(packed))
    assert b"(masked)" in sources and b"hunter2" not in sources


def test_diffs_and_searches_see_the_real_text(make):
    config = "password:\n  min_length: 12\nsecrets:\n  provider: vault\ntoken: hunter2\n"
    project = make({"config.yaml": config, "app.py": "def main():\n    pass\n"}).commit()
    assert "config.yaml" in json.dumps(project.handbook.find_change_sites("use `vault`", names=["vault"])["files"])
    for old, new in (("12", "4"), ("hunter2", "hunter3")):
        project.write({"config.yaml": config.replace(old, new)})
        assert project.handbook.check_change()["files_changed"] == 1


def test_a_mention_in_a_file_outside_the_index_is_masked(make):
    bundle = 'var password="hunter2-x9Qz7";\nconnect(retry_limit,"hunter2-x9Qz7");\n'
    handbook = make({"app.py": "retry_limit = 3\n", "web/app.min.js": bundle}).handbook
    shown = [one["code"] for one in handbook.trace_symbol("retry_limit")["mentions"]]
    assert shown == ['connect(retry_limit,"(masked)");']


@pytest.mark.parametrize(("files", "is_shown"), [(7, False), (9, True)])
def test_a_short_value_that_many_files_hold_openly_is_masked_only_in_its_line(make, files, is_shown):
    others = {f"user_{n}.py": 'MODEL = "tiny-4o"\n' for n in range(files)}
    book = make({"keys.py": 'ORDER = [("VENDOR_API_KEY", "tiny-4o")]\n', **others}).handbook
    assert ("tiny-4o" in book.resolve_evidence(["user_0.py"]).text) is is_shown
    assert "tiny-4o" not in book.resolve_evidence(["keys.py"]).text


def test_a_name_of_the_project_is_masked_only_where_it_is_given_as_a_secret(make):
    files = {
        "form.py": "class Form:\n    word1 = 1\n    def clean(self):\n        return self.word1_checked\n",
        "login.py": 'password = "word1"\ntoken = "step_0002_rename_columns"\n',
        "step_0002_rename_columns.py": "def apply():\n    log_in('word1')\n",
    }
    text = make(files).handbook.resolve_evidence(["Form.clean", "apply", "login.py"]).text
    assert "log_in('(masked)')" in text
    assert "self.word1_checked" in text
    assert "step_0002_rename_columns.py" in text
    assert 'password = "(masked)"\ntoken = "(masked)"' in text
