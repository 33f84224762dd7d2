"""The answer of `check_change` as SARIF 2.1.0, which code scanning and editors read."""

import re
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from ethogram.cli.options import Answer

Json = dict[str, Any]


def sarif_log(answer: Answer, folder: PurePosixPath) -> Json:
    """What is broken is an error, and what is probably missed a warning. `folder` is the project's, from the git root.

    What is possible or dismissed is left out, since GitHub would keep a suppressed result open.
    """
    sites = ((file, site) for file in answer["files"] for site in file["sites"] if site["tier"] == "likely")
    results = [_result(file, site, folder) for file, site in sites]
    rules = sorted({result["ruleId"] for result in results})
    notifications = [
        {
            "level": "warning",
            "message": _message(f"Not checked: {entry['reason']}"),
            "locations": [_location(folder / entry["path"])],
        }
        for entry in answer["unchecked"]
    ]
    driver = {
        "name": "Ethogram",
        "version": version("ethogram"),
        "rules": [{"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}} for rule in rules],
    }
    # An incomplete check still ran. To call it unsuccessful would void the upload of what it found.
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": notifications}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}]}


def _result(file: Answer, site: Answer, folder: PurePosixPath) -> Json:
    """It stands on the line of the diff, as a pull request shows no others, and links to the line that was left."""
    left = _location(folder / file["path"], site["line"])
    related = [left | {"message": _message(f"Left as it was: {site['code']}")}]
    if sibling := site.get("sibling"):
        related.append(_cited(sibling, folder) | {"message": _message(f"The pattern: {sibling['code']}")})
    place, why = (_message(text)["text"] for text in (f"{folder / file['path']}:{site['line']}", site["why"]))
    is_file_gone = site["changed"].get("removed") and "now" not in site["changed"]
    return {
        "ruleId": site["rule"],
        "level": "error" if file.get("broken") else "warning",
        "message": {"text": f"[{place}](1) {why}"},
        "locations": [left if is_file_gone else _cited(site["changed"], folder)],
        "relatedLocations": [location | {"id": number} for number, location in enumerate(related, 1)],
        "partialFingerprints": {"ethogramFinding/v1": site["id"]},
    }


def _cited(cited: Answer, folder: PurePosixPath) -> Json:
    path, _, line = cited["at"].rpartition(":")
    return _location(folder / path, cited.get("now", int(line)))


def _message(text: str) -> Json:
    """In a message, braces would be placeholders and brackets would be links."""
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _location(path: PurePosixPath, line: int | None = None) -> Json:
    physical: Json = {"artifactLocation": {"uri": quote(str(path), errors="replace"), "uriBaseId": "%SRCROOT%"}}
    if line:
        physical["region"] = {"startLine": line}
    return {"physicalLocation": physical}
