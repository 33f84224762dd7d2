"""The gate lets no corrupted claim through, rejects no good one, and tracks code through moves and edits."""

import json
import random
import re
import subprocess
import sys
from collections import Counter

import pytest

from ethogram_handbook.claims.claim import FIELDS

KINDS = ["invented symbol", "wrong file", "lines outside", "false write", "false call", "invented name"]


def good_claims(project):
    """One true claim for each call and write in the mailer, from the exported graph."""
    graph, claims = project.handbook.graph(), []
    for source, target, edge in graph.edges(data=True):
        if graph.nodes[source]["kind"] == "function" and edge["kind"] in ("calls", "writes") and "key:" not in target:
            owner, name = graph.nodes[source], graph.nodes[target]["name"]
            text = f"`{owner['name']}` {edge['kind']} `{name.rpartition('.')[2]}`."
            claims.append(({"text": text, "evidence": [source], "facts": [f"{edge['kind']} {name}"]}, owner))
    return graph, claims


def corrupted(rng, kind, claim, owner, graph):
    path, name, (ref,) = owner["path"], owner["name"], claim["evidence"]
    made_up = rng.choice([f"{name}{rng.choice('_sx2')}", f"{name[:-1]}", f"{name}_{rng.randrange(99)}", name.upper()])
    if kind == "invented symbol":
        return claim | {"evidence": [f"{path}::{made_up}"]}
    if kind == "wrong file":
        others = sorted({p for _, p in graph.nodes(data="path") if p and f"{p}::{name}" not in graph})
        return claim | {"evidence": [f"{rng.choice(others)}::{name}"]}
    if kind == "lines outside":
        start, end = rng.choice(
            [(owner["start"] - 1, owner["end"]), (owner["start"], owner["end"] + rng.randint(1, 400))]
        )
        return claim | {"evidence": [f"{ref}:{start}-{end}"]}
    if kind == "invented name":
        source = {word for _, other in graph.nodes(data="name") for word in [other] if "." in word and word != name}
        strangers = [word for word in sorted(source) if word not in {graph.nodes[t]["name"] for t in graph[ref]}]
        return claim | {
            "text": f"{claim['text']} It also uses `{rng.choice([made_up + '_q', rng.choice(strangers) + '_'])}`."
        }
    verb = "writes" if kind == "false write" else "calls"
    real = {graph.nodes[t]["name"] for _, t, kind in graph.edges(data="kind") if kind == verb and "key:" not in t}
    true = {graph.nodes[t]["name"] for _, t, kind in graph.edges(ref, data="kind") if kind == verb}
    return claim | {"facts": [*claim["facts"], f"{verb} {rng.choice(sorted(real - true))}"]}


def test_corrupted_claims_never_pass_and_good_ones_always_do(mailer):
    graph, good = good_claims(mailer)
    rng, bad = random.Random(0), {}
    while len(bad) < 720:
        kind, (claim, owner) = KINDS[len(bad) % 6], rng.choice(good)
        wrong = corrupted(rng, kind, claim, owner, graph)
        bad[json.dumps(wrong)] = (kind, wrong)
    assert len(good) > 50 and set(Counter(kind for kind, _ in bad.values()).values()) == {120}
    drafts = [wrong for _, wrong in bad.values()]
    for at in range(0, len(drafts), 90):
        result = mailer.handbook.submit_unit("trial", "Trial", success_path=drafts[at : at + 90])
        assert (result["accepted"], len(result["rejected"]), result["saved"]) == (0, 90, None)
    result = mailer.handbook.submit_unit("trial", "Trial", success_path=[claim for claim, _ in good])
    assert (result["accepted"], result["rejected"]) == (len(good), [])


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        ({"evidence": ["Sender.delivr"]}, "Nearest: mailer/sender.py::Sender.deliver"),
        ({"evidence": ["__init__"]}, "Name one: mailer/"),
        ({"evidence": []}, "cites no code"),
        ({"facts": ["raises Rejected"]}, "It raises nothing"),
        ({"facts": ["calls verify_body"]}, "It calls "),
        ({"facts": ["sends mail"]}, "is not a fact"),
        ({"text": "It calls `transmitt`."}, "Did you mean transmit"),
        ({"text": "It calls `Verifier.deliver`."}, "does not occur"),
        ({"evidance": ["x"]}, "Did you mean `evidence`"),
    ],
)
def test_a_rejection_says_how_to_fix_it(mailer, claim, advice):
    draft = {"text": "It delivers.", "evidence": ["Sender.deliver"]} | claim
    assert advice in mailer.handbook.submit_unit("x1", "X", trigger=[draft])["rejected"][0]["reason"]


@pytest.mark.parametrize(
    ("quote", "is_accepted"),
    [
        ("mailer tick --dry-run", True),
        ("git commit -m 'a (b)'", True),
        ("rm -rf /", True),
        ("DEBUG=1 python -m mailer", True),
        ("cat notes.txt | wc -l", True),
        ("return made_up", False),
        ("limit = made_up", False),
        ("contact in blocked", False),
        ("limit > 3", False),
        ("send(made_up, now)", False),
    ],
)
def test_an_example_command_needs_no_evidence_but_code_does(mailer, quote, is_accepted):
    claim = {"text": f"As in `{quote}`.", "evidence": ["Sender.deliver"]}
    assert mailer.handbook.submit_unit("x1", "X", trigger=[claim])["accepted"] == is_accepted


@pytest.mark.parametrize("line", [6, 9])
def test_a_bare_raise_raises_what_was_caught(make, line):
    source = """
        def ask(job):
            try:
                job.run()
            except (TimeoutError, net.Refused):
                if job.is_last:
                    raise
                job.wait()
            except TimeoutError as error:
                raise error
    """
    claims = [{"text": e, "evidence": [f"a.py:{line}"], "facts": [f"raises {e}"]} for e in ("TimeoutError", "is_last")]
    result = make({"a.py": source}).handbook.submit_unit("x1", "X", failure_paths=claims)
    assert [claim["text"] for claim in result["rejected"]] == ["is_last"]


def test_a_bad_link_is_dropped_and_its_claim_kept(mailer):
    result = mailer.handbook.submit_unit("x1", "X", trigger=[{"text": "It sends.", "evidence": ["transmit", "nope"]}])
    assert (result["accepted"], result["links"]) == (1, "1 of 2 links resolved")
    assert len(mailer.handbook.get_unit_l3("x1")["trigger"][0]["evidence"]) == 1


@pytest.fixture
def cited(mailer):
    """The mailer with one written claim for each function, whose text is that function's name."""
    graph = mailer.handbook.graph()
    functions = [id_ for id_, kind in graph.nodes(data="kind") if kind == "function"]
    claims = [{"text": id_.partition("::")[2], "evidence": [id_]} for id_ in functions]
    assert mailer.handbook.submit_unit("all", "All", success_path=claims)["accepted"] == len(functions)
    return mailer


def outdated(project):
    report = project.handbook.verify()
    return {problem["text"]: problem["status"] for problem in report["stale"] + report["withdrawn"]}


@pytest.mark.parametrize(
    "style", ["line-length=40", "line-length=300", "format.quote-style='single'", "indent-width=2"]
)
def test_reformatting_keeps_every_claim(cited, style):
    options = ["--isolated", "--no-cache", "--config", style, "--config", "format.line-ending='cr-lf'"]
    subprocess.run([sys.executable, "-m", "ruff", "format", "-q", *options, cited.root], check=True)
    assert cited.git("diff", "--ignore-space-at-eol", "--stat")
    assert outdated(cited) == {}


def test_moving_keeps_claims_at_their_new_lines(cited):
    line = cited.resolve("transmit")["start"] + 2
    cited.handbook.submit_unit(
        "all", add=True, trigger=[{"text": "One line.", "evidence": [f"mailer/sender.py:{line}"]}]
    )
    source = cited.resolve("transmit")["source"]
    cited.replace("mailer/sender.py", source, "from mailer.wire import transmit")
    cited.write(
        {
            "mailer/wire.py": "\n".join(
                ["import os", "", source.replace(":\n", ":\n    # A remark.\n", 1), "    # More."]
            )
        }
    )
    assert outdated(cited) == {}
    claim, *_ = cited.handbook.get_unit_l3("all", field="trigger")["trigger"]
    assert [(one["path"], one["start"], one["end"]) for one in claim["evidence"]] == [("mailer/wire.py", 6, 6)]


def test_changing_a_function_makes_exactly_its_claims_stale(cited):
    for id_, symbol in cited.handbook.graph().nodes(data=True):
        if symbol["kind"] == "function":
            path = cited.root / symbol["path"]
            before = path.read_text().split("\n")
            indent = re.match(" *", before[symbol["start"] - 1])[0]
            path.write_text("\n".join([*before[: symbol["end"]], f"{indent}    pass", *before[symbol["end"] :]]))
            assert outdated(cited) == {id_.partition("::")[2]: "stale"}
            path.write_text("\n".join(before))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return (a + b) * c", "return a + b * c"),
        ("return f(a, b)", "return f((a, b))"),
        ("return (a,)", "return (a)"),
        ("return 'a b'", "return 'a  b'"),
        ("return f'{a}'", "return '{a}'"),
        ("if a:\n        b()\n        c()", "if a:\n        b()\n    c()"),
    ],
)
def test_small_changes_of_meaning_are_noticed(make, before, after):
    project = make({"a.py": f"def g(a, b, c):\n    {before}\n"})
    project.handbook.submit_unit("g1", "G", trigger=[{"text": "G", "evidence": ["g"]}])
    project.replace("a.py", before, after)
    assert outdated(project) == {"G": "stale"}


def test_a_claim_that_no_longer_passes_is_withdrawn(mailer):
    claim = {"text": "Sets the time.", "evidence": ["record_first_send"], "facts": ["writes next_touch_at"]}
    mailer.handbook.submit_unit("first", "First", state_changes=[claim], trigger=[claim | {"facts": []}])
    mailer.replace("mailer/sender.py", ", next_touch_at = ?", "")
    page = mailer.handbook.get_unit_l3("first")
    assert [c["status"] for field in FIELDS for c in page[field] if c["author"] == "agent"] == ["stale"]
    assert "does not show 'writes next_touch_at'" in page["withdrawn"][0]["reason"]
    assert {claim["status"] for claim in mailer.handbook.check_change()["stale_claims"]} == {"stale", "withdrawn"}
