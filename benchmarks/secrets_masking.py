"""Leaks of made-up secrets, and the lines masked in real projects, for our detector and for detect-secrets.

    python benchmarks/secrets_masking.py [--show] PROJECT...

Each of the forms below is filled with each kind of value. A secret leaks if any eight of its characters in a row are
left. For a project, `--show` prints the masked lines, so that the wrong ones can be counted. The comparison needs
`pip install detect-secrets`. Its findings are not verified, so it makes no request.
"""

import argparse
import json
import random
import string
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from ethogram_core.masking import masked
from ethogram_handbook.source.listing import list_files
from ethogram_handbook.source.paths import is_unreadable
from ethogram_handbook.source.released_masking import masked_as_in_format_2
from ethogram_handbook.source.secrets import has_code_syntax

FORMS = [
    ("a.py", 'API_KEY = "@"'),
    ("a.py", "db = connect(host='db', password='@')"),
    ("a.py", 'DATABASES = {"default": {"USER": "app", "PASSWORD": "@"}}'),
    ("a.py", 'headers = {"Authorization": "Bearer @"}'),
    ("a.py", 'token = os.environ.get("SERVICE_TOKEN", "@")'),
    ("a.py", 'class Settings:\n    client_secret: str = Field(default="@")'),
    ("a.py", 'os.environ["OPENAI_API_KEY"] = "@"'),
    ("a.py", 'URL = "postgresql://app:@\\@db:5432/app"'),
    ("a.py", 'requests.get(url, auth=("admin", "@"))'),
    ("a.py", 'smtp.login("mailer", "@")'),
    ("a.py", "# the staging password: @"),
    ("a.ipynb", json.dumps({"cells": [{"source": ['hf_token = "@"\n']}]})),
    ("config.ts", "export const config = {\n  apiKey: '@',\n};"),
    ("a.ts", "const secret: string = process.env.JWT_SECRET || '@';"),
    ("a.js", "fetch(`https://api.example.org/v1?access_token=@&q=${q}`)"),
    ("a.go", 'cfg := Config{Password: "@"}'),
    ("a.go", 'req.Header.Set("X-Api-Key", "@")'),
    ("a.rs", 'const SIGNING_KEY: &str = "@";'),
    ("A.java", 'private static final String DB_PASSWORD = "@";'),
    ("a.rb", "Client.new(:auth_token => '@')"),
    ("a.sh", "export DB_PASSWORD=@"),
    ("a.sh", "deploy --token @ --yes"),
    ("a.sh", 'curl -H "Authorization: token @" https://example.org'),
    ("a.sh", "mysql -u root -p@ app"),
    ("Makefile", "API_TOKEN ?= @"),
    ("Dockerfile", "ENV NPM_TOKEN=@"),
    ("a.yaml", "database:\n  password: @"),
    ("a.yaml", "env:\n  - name: REDIS_PASSWORD\n    value: @"),
    ("a.yaml", "secrets:\n  github: @"),
    ("a.json", '{"env": {"BRAVE_API_KEY": "@"}}'),
    ("a.toml", '[registry]\ntoken = "@"'),
    ("a.ini", "[smtp]\npasswd = @"),
    ("a.tf", 'resource "db" "main" {\n  master_password = "@"\n}'),
    ("a.config", '<add name="db" connectionString="Server=db;User Id=app;Password=@;" />'),
    ("a.sql", "CREATE USER app WITH PASSWORD '@';"),
    ("README.md", "Run it with `API_KEY=@ make serve`."),
]


def values(rng):
    def drawn(letters, length):
        return "".join(rng.choices(letters, k=length))

    mixed = string.ascii_letters + string.digits
    words = ["Amber", "Falcon", "Meadow", "Copper", "Winter", "Harbor"]
    yield from (drawn(mixed, 12), drawn(mixed, 32), drawn("0123456789abcdef", 40), drawn(mixed + "+", 42) + "==")
    yield f"{rng.choice(words)}{rng.choice(words)}{rng.randrange(10, 9999)}!"
    yield "sk-" + drawn(mixed, 48)


def ours(path, text):
    return masked(text, is_code=has_code_syntax(path))


def with_detect_secrets(path, text):
    from detect_secrets.core import scan
    from detect_secrets.settings import get_plugins

    lines = text.split("\n")
    for found in scan._process_line_based_plugins(list(enumerate(lines, 1)), path) if get_plugins() else ():
        lines[found.line_number - 1] = lines[found.line_number - 1].replace(found.secret_value, "(masked)")
    return "\n".join(lines)


def leaks(mask):
    rng, found = random.Random(0), []
    for path, form in FORMS:
        for value in values(rng):
            shown = mask(path, form.replace("\\@", "\0").replace("@", value).replace("\0", "@") + "\n")
            if any(value[at : at + 8] in shown for at in range(len(value) - 7)):
                found.append(form)
    return found


def masked_lines(mask, texts):
    for path, text in texts.items():
        for line, shown in zip(text.split("\n"), mask(path, text).split("\n"), strict=True):
            if line != shown:
                yield f"{path}: {line.strip()[:160]}"


def import_seconds(module):
    code = f"import time; start = time.process_time(); import {module}; print(time.process_time() - start)"
    return float(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)


def report(name, mask, module, projects, show):
    leaked = leaks(mask)
    print(f"{name}: {len(leaked)} of {6 * len(FORMS)} leak; import {1000 * import_seconds(module):.0f} ms")
    print(*(f"    {form!r}\n" for form in dict.fromkeys(leaked) if show), sep="", end="")
    for project, texts in projects.items():
        start, lines = time.process_time(), list(masked_lines(mask, texts))
        total = sum(text.count("\n") for text in texts.values())
        print(f"  {project.name}: {len(lines)} of {total:,} lines masked, in {time.process_time() - start:.2f} s")
        print(*(f"    {line}\n" for line in lines if show), sep="", end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="*")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    projects = {}
    for root in arguments.projects:
        paths = [path for path in list_files(root).files if not is_unreadable(path)]
        small = (path for path in paths if (root / path).stat().st_size < 500_000)
        projects[root] = {path: (root / path).read_text("utf-8", "replace") for path in small}
    report("ours", ours, "ethogram_core.masking", projects, arguments.show)
    report("0.1", masked_as_in_format_2, "ethogram_handbook.source.released_masking", projects, False)
    if find_spec("detect_secrets"):
        from detect_secrets.settings import default_settings

        with default_settings() as settings:
            settings.disable_filters("detect_secrets.filters.common.is_ignored_due_to_verification_policies")
            report("detect-secrets", with_detect_secrets, "detect_secrets.core.scan", projects, False)


if __name__ == "__main__":
    main()
