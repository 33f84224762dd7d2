"""A question gives the claims that answer it, and the source that decides it."""

import pytest

from ethogram_core import EthogramError

PADDING = "".join(f"    shelf_{n} = arrange(shelf_{n - 1}, label='section number {n}')\n" for n in range(1, 400))
LIBRARY = {
    "library/limits.py": "MOST_RENEWALS = 2\nSHELVES = 40\n",
    "library/desk.py": f"""\
from library.limits import MOST_RENEWALS


def renew(loan, shelf_0):
    if loan.is_open:
        if loan.renewals >= MOST_RENEWALS:
            log("Turning the reader away")
            raise Refused(loan)
{PADDING}\
    loan.renewals += 1
""",
    "library/fines.py": "def fine_for(loan):\n    if loan.days_late > 30:\n        return 500\n    return 0\n",
    "tests/test_desk.py": "def test_renew_is_refused():\n    assert renew(refused_renewals)\n",
}


def shown(answer):
    return {(one["path"], line) for one in answer["passages"] for line in range(one["start"], one["end"] + 1)}


def test_passages_hold_the_guards_the_exit_the_write_and_the_constant_and_fold_the_rest(make):
    project = make(LIBRARY)
    answer = project.handbook.explain_behaviour("When is a renewal refused?")
    assert {("library/desk.py", line) for line in (5, 6, 8, 408)} | {("library/limits.py", 1)} <= shown(answer)
    assert ("library/desk.py", 300) not in shown(answer) and len(answer.text) < 10_000
    assert not any(path.startswith("tests/") for path, _ in shown(answer))
    for one in answer["passages"]:
        lines = (project.root / one["path"]).read_text().split("\n")
        assert one["code"] == "\n".join(lines[one["start"] - 1 : one["end"]])
    assert "6     if loan.renewals >= MOST_RENEWALS:" in answer.text and "renew 4-408\n" in answer.text
    assert answer["claims"] == [] and "No written claim answers this" in answer.text


def test_claims_come_from_any_unit_and_lead_to_code_that_has_none_of_the_words(make):
    book = make(LIBRARY).handbook
    penalty = {"text": "A book that is overdue for over a month costs a penalty.", "evidence": ["fine_for"]}
    extension = {"text": "An overdue book can still be extended.", "evidence": ["library/desk.py:5-8"]}
    shelves = {"text": "There are many shelves.", "evidence": ["SHELVES"]}
    book.submit_unit("fines", "Fines", "What readers pay.", edge_cases=[penalty])
    book.submit_unit("desk", "Desk", "The front desk.", edge_cases=[extension, shelves])
    answer = book.explain_behaviour("Is there a penalty for an overdue book, and can it be extended?")
    assert {claim["text"] for claim in answer["claims"]} == {penalty["text"], extension["text"]}
    assert {(unit["id"], unit["more"]) for unit in answer["units"]} == {("fines", 0), ("desk", 1)}
    assert {("library/fines.py", 2), ("library/desk.py", 6)} <= shown(answer) and "note" not in answer


def test_a_guessed_name_is_followed_and_a_wrong_one_is_reported(make):
    answer = make(LIBRARY).handbook.explain_behaviour("What does tardiness cost?", names=["fine_for", "late_fee"])
    assert ("library/fines.py", 2) in shown(answer)
    assert "Not in the code, unless inside a longer word: late_fee." in answer["note"]


def test_what_has_no_room_is_named_and_counted(make):
    body = "".join(f"    if parcel.weight > {n}00:\n        return refuse_parcel(parcel, {n})\n" for n in range(2, 12))
    files = {f"depot/gate_{n}.py": f"def weigh_{n}(parcel):\n{body}" for n in range(200)}
    answer = make(files).handbook.explain_behaviour("When is a parcel refused for its weight?")
    assert len(answer.text) < 10_000 and answer["left_out"]
    assert not set(answer["left_out"]) & {symbol["ref"] for symbol in answer["symbols"]}
    assert "of 200 files" in answer["more"]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.go", 'package a\nfunc Admit(age int) error {\n\tif age < 18 {\n\t\treturn errors.New("minor")\n\t}\n}\n'),
        ("a.ts", "export function admit(age) {\n  note();\n  if (age < 18) {\n    throw new Error('minor');\n  }\n}\n"),
        ("A.java", "class A {\n  void admit(int age) {\n    if (age < 18) { throw new Minor(); }\n  }\n}\n"),
    ],
)
def test_other_languages(make, path, code):
    assert (path, 3) in shown(make({path: code}).handbook.explain_behaviour("At what age is a minor admitted?"))


def test_a_question_about_nothing_here_says_so(make):
    book = make(LIBRARY).handbook
    answer = book.explain_behaviour("Where do zebras graze?")
    assert answer["passages"] == [] and "No code that can be shown matches" in answer.text
    with pytest.raises(EthogramError, match="The question is empty"):
        book.explain_behaviour("  ")


def test_a_leading_function_comes_with_every_exit_its_handler_its_whole_list_and_its_caller(make):
    members = "".join(f'    "kind{n}",\n' for n in range(20))
    code = f"""\
KNOWN = [
{members}]
def stamp_passport(passport):
    if closed():
        return None
    if passport.kind in KNOWN:
        try:
            press(passport)
        except Jammed:
            raise Retry("no ink")
"""
    caller = "from border import stamp_passport\ndef arrive(one):\n    if one.is_adult:\n        stamp_passport(one)\n"
    answer = make({"border.py": code, "gate.py": caller}).handbook.explain_behaviour("When is a passport stamped?")
    assert {("border.py", line) for line in range(1, 31)} | {("gate.py", 3), ("gate.py", 4)} <= shown(answer)
    assert answer["callers"] == [{"ref": "border.py::stamp_passport", "at": ["gate.py:4"], "total": 1}]


def test_a_guard_comes_with_the_helper_that_it_asks(make):
    code = "from rules import ok\ndef board(ticket):\n    if not ok(ticket):\n        raise Denied('no boarding')\n"
    rules = 'def ok(one):\n    """Looks."""\n    return one.age < 90\n'
    answer = make({"gate.py": code, "rules.py": rules}).handbook.explain_behaviour("When is boarding denied?")
    assert ("rules.py", 3) in shown(answer) and all(one["is_whole"] for one in answer["symbols"])


def test_a_function_is_whole_only_with_the_lines_after_a_closure_and_its_inner_functions(make):
    filler = "".join(f"    tidy({n}, 'a remark that is of no account at all');\n" for n in range(300))
    code = f"export function poll() {{\n  if (idle) return;\n  function inner() {{\n{filler}  }}\n}}\n"
    code += "export function wait() {\n  later(() => {\n    poll();\n  }, 5000);\n}\n"
    answer = make({"a.ts": code}).handbook.explain_behaviour("When does it poll, and how long is the wait?")
    assert {one["ref"]: one["is_whole"] for one in answer["symbols"] if "inner" not in one["ref"]} == {
        "a.ts::poll": False,
        "a.ts::wait": True,
    }
    assert "}, 5000);" in answer.text and "# poll 1-305\n" in answer.text


def test_code_with_a_nul_in_a_string_is_read(make):
    code = "// " + "A remark. " * 30 + "\nexport function signature(a, b) {\n  return a + '\0' + b;\n}\n"
    assert ("a.ts", 3) in shown(make({"a.ts": code}).handbook.explain_behaviour("What is a signature?"))


def test_folded_ranges_can_be_opened_with_more_room(make):
    book = make(LIBRARY).handbook
    assert "more" in book.resolve_evidence(["renew"])["results"][0]
    assert "loan.renewals += 1" in book.resolve_evidence(["renew"], characters=40_000).text
    with pytest.raises(EthogramError, match="from 10,000 to 60,000"):
        book.resolve_evidence(["renew"], characters=5)


def test_an_outlined_function_is_shown_in_a_file_that_has_constants_too(make):
    code = "class Door {\n  static final int MOST_KNOCKS = 3;\n  boolean opens(int knocks) {\n"
    code += "    return knocks > MOST_KNOCKS;\n  }\n}\n"
    text = make({"Door.java": code}).handbook.explain_behaviour("After how many knocks does the door open?").text
    assert "MOST_KNOCKS = 3" in text
    assert "return knocks > MOST_KNOCKS" in text
