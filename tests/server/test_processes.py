"""Real server processes over stdio: sharing a repository, being killed, and being left."""

import asyncio
import os
import subprocess
import sys
import time

import mcp
import psutil
import pytest

BODY = "".join(f"def f{n}(x):\n    return g(x).h[{n}]\n" for n in range(1500))


def command(*arguments):
    return [sys.executable, "-m", "ethogram", "serve", *map(str, arguments)]


def client(*arguments, cwd=None):
    program, *rest = command(*arguments)
    return mcp.Client(mcp.StdioServerParameters(command=program, args=rest, env=dict(os.environ), cwd=cwd))


async def status(session, ref):
    while True:
        answer = (await session.call_tool("resolve_evidence", {"refs": [ref], "compact": False})).structured_content
        if answer["index_complete"]:
            return answer["results"][0]["status"]


async def test_several_servers_share_one_repository(mailer):
    async def use(number):
        async with client(cwd=mailer.root / "mailer") as session:  # it finds the git root by itself
            for turn in range(5):
                mailer.write({f"s{number}.py": f"def s{number}_{turn}(): pass\n"})
                assert await status(session, f"s{number}.py::s{number}_{turn}") == "resolved"

    await asyncio.gather(*map(use, range(3)))


@pytest.mark.skipif((os.cpu_count() or 1) < 2, reason="workers need two cores")
@pytest.mark.parametrize("ending", ["killed", "left"])
async def test_nothing_outlives_a_server_that_ends_in_mid_scan(make, ending):
    project = make({f"m{n}.py": f"def only_{n}(): pass\n{BODY}" for n in range(40)})
    server = psutil.Popen(command("--repo", project.root), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    deadline, workers = time.monotonic() + 60, []
    while not workers and time.monotonic() < deadline:
        time.sleep(0.01)
        workers = [child for child in server.children() if is_worker(child)]
    assert workers
    if ending == "killed":
        server.kill()
    server.stdin.close()
    server.wait(30)
    while any(map(is_worker, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_worker, workers))
    if ending == "killed":
        async with client("--repo", project.root) as session:
            assert await status(session, "only_39") == "resolved"


def is_worker(process):
    try:
        return "index.worker" in " ".join(process.cmdline())
    except psutil.Error:
        return False
