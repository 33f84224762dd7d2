"""Small real projects on disk, built from inline source."""

import os
import subprocess
import tempfile
import textwrap
from pathlib import Path
from unittest import mock

from ethogram_handbook import Handbook

MAILER = Path(__file__).parent.parent / "examples" / "mailer"
HOSTILE = '</script><img src=x onerror="document.title=1"> [a](//x) *b* | &amp; <!--'


class Project:
    def __init__(self, root, files=None, git=True):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.write(files or {})
        if git:
            self.git("init", "-q", "-b", "main")
        self.handbook = Handbook(self.root)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())

    def restart(self):
        """Go on as a new process would, with only what is stored."""
        self.handbook = Handbook(self.root)

    def from_scratch(self):
        """A handbook of the same files that shares nothing stored with any other."""
        with mock.patch.dict(os.environ, ETHOGRAM_HOME=tempfile.mkdtemp(dir=os.environ["ETHOGRAM_HOME"])):
            return Handbook(self.root)

    def replace(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        (self.root / name).write_bytes(text.replace(old, new).encode())

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, "-C", str(self.root), *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-qm", message)
        return self

    def resolve(self, ref):
        return self.handbook.resolve_evidence([ref])["results"][0]

    def has(self, ref):
        return self.resolve(ref)["status"] == "resolved"

    def links(self, ref, relation="callers"):
        """Each link as `symbol`, or `symbol?` when it is inferred."""
        links = self.handbook.trace_symbol(ref, relation)["links"]
        return sorted(link["symbol"] + "?" * (link["certainty"] == "inferred") for link in links)

    def skipped(self):
        return {entry["path"]: entry["reason"] for entry in self.handbook.index()["skipped"]}


def likely(answer):
    return sorted(file["path"] for file in answer["files"] if file["tier"] == "likely")


def whys(answer, path):
    return " | ".join(site["why"] for file in answer["files"] if file["path"] == path for site in file["sites"])


def mailer_files():
    return {path.relative_to(MAILER).as_posix(): path.read_bytes() for path in MAILER.glob("mailer/*.py")}


def with_outdated_claims(mailer):
    """The mailer with one claim stale, one withdrawn, and markup in its code and prose."""
    mailer.write({"mailer/odd (#1).py": f"def odd():\n    '''{HOSTILE}'''\n    raise ValueError('''{HOSTILE}''')\n"})
    claims = [
        {"text": f"It waits a while. {HOSTILE}", "evidence": ["Sender.record_first_send"]},
        {"text": "It talks to the server.", "evidence": ["transmit"]},
    ]
    answer = mailer.handbook.submit_unit("first-send", "First <b>send</b>", HOSTILE, state_changes=claims)
    assert answer["accepted"] == 2
    mailer.replace("mailer/sender.py", "days=3", "days=4")
    mailer.write({"mailer/sender.py": (mailer.root / "mailer/sender.py").read_text().partition("def transmit")[0]})
    return mailer
