"""The places where a value, a family or a field lives, as `find_change_sites` gives them."""

import pytest

from ethogram_core import EthogramError
from tests.handbook.small_robot import ROBOT
from tests.project import likely, whys


def gym(renewal, signup="timedelta(weeks=4)"):
    head = "from datetime import datetime, timedelta\nfrom .model import pass_for\n"
    return {
        "gym/__init__.py": "",
        "gym/model.py": """
            class Pass:
                ends_on = None
                visits = 0
            def pass_for(member) -> Pass: ...
        """,
        "gym/extension.py": f'{head}def extend(member):\n    """Extend a membership."""\n'
        f"    pass_for(member).ends_on = datetime.now() + {renewal}\n",
        "gym/desk.py": f"{head}def join(who):\n    span = {signup}\n    pass_for(who).ends_on = now() + span\n",
        "gym/door.py": f"{head}def reset(who):\n    pass_for(who).visits = 28\n",
    }


@pytest.mark.parametrize(
    ("renewal", "expected"),
    [("timedelta(days=28)", True), ("timedelta(hours=28 * 24)", True), ("timedelta(seconds=4)", False)],
)
def test_values_are_equal_by_meaning(make, renewal, expected):
    answer = make(gym(renewal)).handbook.find_change_sites("let staff pick how far an extension pushes a membership")
    assert [path for path in likely(answer) if "model" not in path] == ["gym/desk.py"] * expected + ["gym/extension.py"]
    assert ("has its own `timedelta(weeks=4)`" in whys(answer, "gym/desk.py")) == expected


FORMATS = {
    "kinds.py": "import enum\nclass Paper(enum.Enum):\n    LETTER = 1\n    LEGAL = 2\n    TABLOID = 3\n",
    "widths.py": "INCHES = {'letter': 8.5, 'legal': 8.5, 'tabloid': 11}\n",
    "menu.ts": "export const SIZES = ['letter', 'legal'];\n",
    "other.py": "KINDS = ['legal', 'moral', 'social', 'political']\n",
}


def test_a_family_is_found_from_one_member_with_what_each_list_lacks(make):
    answer = make(FORMATS).handbook.find_change_sites("offer A4 too", like="Paper")
    assert likely(answer) == ["kinds.py", "menu.ts", "widths.py"]
    assert "lacks TABLOID" in whys(answer, "menu.ts")
    assert ("Paper", "family", 3) in [(one["name"], one["kind"], one["sites"]) for one in answer["footprints"]]


def test_a_field_is_followed_to_storage_and_into_another_language(make):
    files = {
        "model.py": "class Trip:\n    start_time: int\n    rider: str\n",
        "store.py": """
            from model import Trip
            def create(db): db.execute("CREATE TABLE trips (start_time INTEGER, rider TEXT)")
            def save(db, trip: Trip): db.execute("INSERT INTO trips (start_time) VALUES (?)", [trip.start_time])
        """,
        "wire.py": "from model import Trip\ndef dump(trip: Trip):\n    return {'began': trip.start_time}\n",
        "web/trip.ts": "export interface Trip { startTime: number }\nexport const show = (t: Trip) => t.startTime;\n",
        "unrelated.py": "def start(): pass\n",
    }
    answer = make(files).handbook.find_change_sites("also keep when a trip ended", like="model.py::Trip.start_time")
    assert likely(answer) == ["model.py", "store.py", "web/trip.ts", "wire.py"]


def test_guessed_names_bring_their_footprints_in_any_spelling(make):
    handbook = make(ROBOT | {"tests/test_cli.py": "ARGS = ['--top-speed']\n"}).handbook
    answer = handbook.find_change_sites("drop the cap", names=["topSpeed", "warp_factor"])
    assert {"robot/cli.py", "robot/motor.py"} <= set(likely(answer))
    assert "robot/build.py" in [file["path"] for file in answer["files"]]  # it only relays `**options`
    assert "uses `--top-speed`" in answer.text and "13     return min(speed, self.cap)" in answer.text
    assert [test["path"] for test in answer["tests"]] == ["tests/test_cli.py"]
    assert answer["note"] == "Nowhere in the project, unless inside a longer word: warp_factor."


def test_a_guess_finds_the_tables_that_lack_it(make):
    def table(*keys):
        return "export const request = (p) => ({" + ", ".join(f"{key}: p.{key}" for key in keys) + "});\n"

    files = {
        "chat.ts": table("baseUrl", "modelId", "apiKey", "maxTokens"),
        "report.ts": table("baseUrl", "modelId", "apiKey"),
        "user.ts": table("apiKey", "email", "plan"),
    }
    answer = make(files).handbook.find_change_sites("honour the cap", names=["maxTokens"])
    lines = {file["path"]: str(file["sites"]).replace("`", "") for file in answer["files"]}
    assert "a table that lacks maxTokens" in lines["report.ts"] and "lacks" not in lines.get("user.ts", "")


def test_a_guessed_tag_is_found_among_the_alternatives_of_a_pattern(make):
    files = {"strip.py": "HIDDEN = r'<(aside|draft)>'\n", "note.py": "def draft():\n    return 'a draft'\n"}
    answer = make(files).handbook.find_change_sites("hide another tag", names=["<draft>"])
    assert likely(answer) == ["strip.py"]


def test_every_site_shows_its_line(mailer):
    for file in mailer.handbook.find_change_sites("make the follow-up gap configurable")["files"]:
        lines = (mailer.root / file["path"]).read_text("utf-8").splitlines()
        assert all(site["code"].rstrip("…") in lines[site["line"] - 1] for site in file["sites"])


@pytest.mark.parametrize("arguments", [{"names": ["x"] * 31}, {"names": ["x" * 201]}, {"like": "nothing_of_ours"}])
def test_bad_guesses_are_refused_with_a_next_step(make, arguments):
    with pytest.raises(EthogramError, match=r"Keep the likeliest|names something that exists"):
        make(ROBOT).handbook.find_change_sites("drop the cap", **arguments)
