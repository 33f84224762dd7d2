import pytest

from ethogram_core import EthogramError
from tests.project import likely, whys

GAP = "make the follow-up gap configurable"


def check(project, request=None, **options):
    return project.handbook.check_change(request, **options)


@pytest.mark.parametrize("new", ["timedelta(days=5)", 'timedelta(days=int(os.environ.get("GAP_DAYS", 3)))'])
@pytest.mark.parametrize("request_", [GAP, None])
def test_the_half_fix_is_caught_and_the_whole_fix_is_not(mailer, new, request_):
    for path in ("mailer/cadence.py", "mailer/sender.py"):
        mailer.replace(path, "from datetime import", "import os\nfrom datetime import")
    mailer.commit()
    mailer.replace("mailer/cadence.py", "timedelta(days=3)", new)
    answer = check(mailer, request_)
    assert likely(answer) == ["mailer/sender.py"]
    assert answer["files"][0]["sites"][0]["symbol"] == "Sender.record_first_send"
    mailer.replace("mailer/sender.py", "timedelta(days=3)", new)
    assert likely(check(mailer, request_)) == []


@pytest.mark.parametrize(
    ("path", "old", "new", "missed", "why"),
    [
        ("verifier", "def verify(self, contact", "def verify(self, strict, contact", "sender", "does not pass `now`"),
        ("store", "def sent_on(", "def count_sent(", "verifier", "still uses `sent_on`"),
        ("verifier", "Rejected", "Refused", "sender", "still uses `Rejected`"),
        ("store", "    company: str\n", "    employer: str\n", "sender", "still uses `company`"),
        ("cli", "dry_run=args.dry_run", "dry_run=args.dry_run, pause=2", "sender", "passes `pause`"),
        ("cadence", "import Contact, Store", "import Contact, Ledger, Store", "store", "has no `Ledger`"),
        ("cli", "    return parser", '    tick.add_argument("--gap-days")\n    return parser', "cli", "nothing reads"),
        ("cli", '"--batch-size"', '"--per-round"', "cli", "still uses `batch_size`"),
    ],
)
def test_what_is_plainly_left_undone(mailer, path, old, new, missed, why):
    mailer.replace(f"mailer/{path}.py", old, new)
    answer = check(mailer)
    assert f"mailer/{missed}.py" in likely(answer)
    assert why in whys(answer, f"mailer/{missed}.py")


def test_a_deleted_module_that_is_still_imported(mailer):
    (mailer.root / "mailer/inbox.py").unlink()
    assert "still imports mailer/inbox.py" in whys(check(mailer), "mailer/cli.py")


def test_a_method_that_is_only_dedented_has_left_its_class(make):
    klass = "class Door:\n    def open(self):\n        pass\n\n"
    project = make(
        {
            "door.py": klass + "    def lock(self):\n        pass\n",
            "house.py": "from door import Door\n\ndef leave():\n    Door().lock()\n",
        }
    ).commit()
    (project.root / "door.py").write_text(klass + "def lock(self):\n    pass\n")
    assert likely(check(project)) == ["house.py"]


def test_an_override_with_the_old_signature_and_a_broken_test(make):
    files = {
        "base.py": "class Base:\n    def emit(self, text): pass\n",
        "child.py": "from base import Base\nclass Child(Base):\n    def emit(self, text): pass\n",
        "tests/test_base.py": "from base import Base\ndef test_it(): Base().emit('x')\n",
    }
    project = make(files).commit()
    project.replace("base.py", "text", "text, level")
    assert likely(check(project)) == ["child.py", "tests/test_base.py"]


def test_a_copy_of_a_rewritten_line_is_named(make):
    line = '    return fetch("https://old.example.org/v1/items", retries=7)\n'
    project = make({"a.py": f"def a():\n{line}", "b.py": f"def b():\n{line}", "c.py": "def c(): pass\n"}).commit()
    project.replace("a.py", "old.example", "new.example")
    answer = check(project)
    assert [(file["path"], file["sites"][0]["line"]) for file in answer["files"]] == [("b.py", 2)]


@pytest.mark.parametrize(
    "edits",
    [
        [("inbox", "Read unseen mail", "Read the unseen mail")],
        [("cadence", "FOLLOWUP_GAP", "REMINDER_GAP")],
        [("mandate", "hours=1", "hours=2")],
        [("store", "sent_on", "count_sent"), ("verifier", "sent_on", "count_sent")],
        [("verifier", "def verify_body(self, body: str", "def verify_body(self, body: str, _lax: bool = False")],
        [("store", "def sent_on(self, day: datetime)", "def sent_on(self, day: datetime")],
    ],
)
def test_it_stays_quiet(mailer, edits):
    for name, old, new in edits:
        mailer.replace(f"mailer/{name}.py", old, new)
    assert likely(check(mailer)) == []


def test_a_moved_function_is_no_fault(mailer):
    mailer.git("mv", "mailer/inbox.py", "mailer/replies.py")
    mailer.replace("mailer/cli.py", "mailer.inbox", "mailer.replies")
    assert likely(check(mailer)) == []


def test_base_covers_commits_and_bad_input_is_explained(mailer, make):
    mailer.git("switch", "-qc", "work")
    mailer.replace("mailer/store.py", "def sent_on(", "def count_sent(")
    mailer.commit()
    assert "no change" in check(mailer)["note"]
    assert likely(check(mailer, base="main")) == ["mailer/verifier.py"]
    with pytest.raises(EthogramError, match="not a commit"):
        check(mailer, base="--output=x")
    with pytest.raises(EthogramError, match="not in a git repository"):
        check(make({"a.py": ""}, "plain", git=False))
    assert likely(check(make({"a.py": ""}, "unborn"))) == []


def test_a_status_renamed_in_one_place(make):
    files = {
        "agent.py": 'def stop():\n    return "exit_cost"\n',
        "review.py": '# Retries after exit_cost.\ndef failed(status):\n    return status == "exit_cost"\n',
    }
    project = make(files).commit()
    project.replace("agent.py", "exit_cost", "exit_budget")
    (missed,) = [file for file in check(project)["files"] if file["tier"] == "likely"]
    assert (missed["path"], missed["sites"][0]["line"]) == ("review.py", 3)
    project.replace("review.py", "exit_cost", "exit_budget")
    assert likely(check(project)) == []


def test_a_new_setting_that_nothing_reads(make):
    files = {
        "conf.py": "class RunConfig:\n    turns: int = 1\n",
        "run.py": "def go(config):\n    return config.turns\n",
    }
    project = make(files).commit()
    project.replace("conf.py", "= 1\n", "= 1\n    token_limit: int = 0\n")
    assert "nothing reads the new `RunConfig.token_limit`" in whys(check(project), "conf.py")
    project.replace("run.py", "config.turns", "config.turns, config.token_limit")
    assert likely(check(project)) == []
