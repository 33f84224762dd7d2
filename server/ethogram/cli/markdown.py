"""The answer of `check_change` as a short review for a pull request. Nothing from the project is read as markup."""

import re
from collections.abc import Iterator
from itertools import groupby

from ethogram.cli.options import Answer

_HEADINGS = {
    "broken": "the change breaks some code",
    "missed": "the change has probably missed something",
    "incomplete": "the check is incomplete",
    "clear": "no miss was found",
}
_MORE = ("more_behaviour", "more_stale_claims", "more_untested", "more_unchecked")


def review_lines(answer: Answer, *, with_possible: bool = False) -> Iterator[str]:
    yield f"### Ethogram: {_HEADINGS[answer['verdict']]}"
    yield from _section("Broken or missed", list(_misses(answer, "likely")))
    yield from _behaviour(answer)
    yield from _section("Possibly missed", list(_misses(answer, "possible")) if with_possible else [])
    yield from _section("Claims", list(map(_claim, answer["stale_claims"])))
    yield from _section(
        "Not checked", [f"- {_code(one['path'])}: {_prose(one['reason'])}" for one in answer["unchecked"]]
    )
    yield from _section("Tests", list(_tests(answer)))
    remarks = (answer[key].partition(": any limit")[0].rstrip(".") + "." for key in _MORE if key in answer)
    yield from ("", _prose(" ".join([*remarks, answer.get("note", answer["checked"])])))


def _section(heading: str, lines: list[str]) -> list[str]:
    return ["", f"**{heading}**", *lines] if lines else []


def _misses(answer: Answer, tier: str) -> Iterator[str]:
    for file in answer["files"]:
        for site in (site for site in file["sites"] if site["tier"] == tier):
            place = _code(f"{file['path']}:{site['line']}")
            yield f"- {place} {_prose(site['why'])} ({_code(site['id'])})"
        if tier == "likely" and ("total" in file or not file["sites"]):
            yield f"- {_code(file['path'])}{' has more' * bool(file['sites'])}"
    yield from (f"- {_code(path)}" for path in answer.get("more_likely", ()) if tier == "likely")


def _behaviour(answer: Answer) -> Iterator[str]:
    if answer["files_changed"] and not answer["behaviour"]:
        yield from ("", "No change of behaviour was found.")
    for (title, path), changes in groupby(answer["behaviour"], key=lambda one: (one.get("title"), one["path"])):
        yield from ("", f"**{_prose(title)}** in {_code(path)}" if title else _code(path))
        symbols: dict[str, list[Answer]] = {}
        for change in changes:
            symbols.setdefault(_forms(change), []).append(change)
        for forms, alike in symbols.items():
            names = [
                _code(one["symbol"]) for one in alike if not (one["after"] or one["before"]).startswith(one["symbol"])
            ]
            times = sum(one.get("times", 1) for one in alike)
            yield f"- {', '.join(names)}{' ' * bool(names)}{forms}" + f" ({times} times)" * (times > 1)


def _forms(change: Answer) -> str:
    label = ", ".join(filter(None, (change["kind"], change.get("note"), change.get("permission") and "**permission**")))
    before, after = change["before"], change["after"]
    if before and after:
        return f"{label}: {_code(before)} → {_code(after)}"
    return f"new {label}: {_code(after)}" if after else f"removed {label}: {_code(before)}"


def _claim(claim: Answer) -> str:
    return f"- {claim['status'].capitalize()} ({claim['field']}): {_prose(claim['text'])} — {_prose(claim['reason'])}"


def _tests(answer: Answer) -> Iterator[str]:
    commands = answer["test_commands"] or [test["path"] for test in answer["tests"]]
    yield from (f"- {_code(command)}" for command in commands)
    if untested := [_code(one["symbol"] or one["path"]) for one in answer["untested"]]:
        yield f"- No test reaches {', '.join(untested)}"


def _code(text: str) -> str:
    line = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", " ", text).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _prose(text: str) -> str:
    """Names in backticks stay code. A mention, a reference and an address become code too, so that none is a link."""
    pieces = re.split(r"(`[^`]+`|\S*(?:[@#]\w|://|www\.)[^\s`]*)", re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text))
    return "".join(
        f"{_code(piece.strip('`'))}{' ' * (not pieces[at + 1] and at + 2 < len(pieces))}"
        if at % 2
        else re.sub(r"[\\`*\[\]<>&#~$|_]", r"\\\g<0>", piece)
        for at, piece in enumerate(pieces)
    )
