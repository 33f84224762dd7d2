"""An agent looks up its own harness before it edits it, and checks the edit afterwards.

    python clients/python/own_harness.py

The harness is a scratch copy of the example mailer. The agent is scripted: where yours would ask its model for an
edit, this one replaces a number.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import mcp

MAILER = Path(__file__).resolve().parents[2] / "examples" / "mailer"
GOAL = "wait five days instead of three before a follow-up"


async def ask(client: mcp.Client, tool: str, **arguments: Any) -> Any:
    while True:
        result = await client.call_tool(tool, arguments | {"compact": False})
        if result.is_error or result.structured_content is None:
            raise RuntimeError(result.content)
        if result.structured_content["index_complete"]:
            return result.structured_content


def likely(answer: Any) -> list[Any]:
    return [file for file in answer["files"] if file["tier"] == "likely"]


async def improve(harness: Path) -> None:
    command = ["-P", "-m", "ethogram", "serve", "--tools", "handbook", "--repo", str(harness)]
    server = mcp.StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ))
    async with mcp.Client(server) as client:
        for file in likely(await ask(client, "find_change_sites", request=GOAL)):
            path, site = harness / file["path"], file["sites"][0]
            print(f"Editing {file['path']}, {site['symbol']}: {site['why']}")
            path.write_bytes(path.read_bytes().replace(b"days=3", b"days=5"))
            missed = likely(await ask(client, "check_change", request=GOAL))
            print("  Still missed:", ", ".join(other["path"] for other in missed) or "nothing")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(MAILER, Path(scratch, "mailer"))
        git = ["git", "-c", "user.name=Example", "-c", "user.email=example@example.org", "-c", "commit.gpgsign=false"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *step], cwd=copy, check=True)
        asyncio.run(improve(copy))
