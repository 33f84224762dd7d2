"""Times the handbook through MCP, in units of P: one bare, single-process `ast.parse` pass over the same files.

    python benchmarks/speed.py [--runs 3] [--beside OTHER/bin/python] [--codegraph PATH/codegraph]
    python benchmarks/speed.py --package homeassistant==VERSION --memory

Calls come back to back, and times are by the clock, so nothing else should run. `--beside` times another installation
in turn with this one. ripgrep is timed too if it is on PATH. `--memory` only indexes the package to the end, behind a
server, and gives the peak of all its processes together.
"""

import argparse
import ast
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from corpus import package
from wire import Connection

EMPTY_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('empty').run()"
REQUESTS = [
    "make the session cookie age configurable",
    "add a flag to skip the system checks",
    "the cache key is wrong when the language changes",
    "log a warning when a connection is retried",
    "validate the uploaded file name before saving",
]
LATER_REQUESTS = [
    "escape the template variable in the error page",
    "retry sending mail when the server times out",
    "the date is parsed in the wrong time zone",
    "let the admin sort by a computed column",
    "rename the index when its table is renamed",
]
QUESTIONS = [
    "When is a password hashed again, and what happens if its hasher is gone?",
    "What stops a very large upload, and where is it kept meanwhile?",
    "Is a migration rolled back when one of its operations fails?",
    "Which requests are refused for a missing CSRF token?",
    "How long does a database connection stay open?",
]
FLOWS = ["SESSION_COOKIE_AGE", "flag:--keepdb", "DJANGO_SETTINGS_MODULE", "BaseCache.key_prefix", "flag:--noinput"]


def parse_pass(files: list[Path]) -> float:
    started = time.perf_counter()
    for file in files:
        ast.parse(file.read_bytes())
    return time.perf_counter() - started


class Memory:
    """The peak of a process and its children together."""

    def __init__(self, pid: int) -> None:
        self.peak, self._process, self._done = 0, psutil.Process(pid), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._done.wait(0.1):
            try:
                family = [self._process, *self._process.children(recursive=True)]
                self.peak = max(self.peak, sum(process.memory_info().rss for process in family))
            except psutil.Error:
                continue

    def stop(self) -> float:
        self._done.set()
        return self.peak / 1e6


def timed(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def wait_until_stored(pid: int) -> None:
    """A server's background process links the rest of the graph, and then ends."""
    time.sleep(0.2)
    while psutil.Process(pid).children():
        time.sleep(0.02)


def listing_time(command: list[str], env: dict[str, str]) -> float:
    started = time.perf_counter()
    with Connection(command, env) as server:
        server.request("tools/list")
        return time.perf_counter() - started


def one_run(python: str, repo: Path, files: list[Path], home: Path, args: argparse.Namespace) -> dict[str, float]:
    program = [python, "-m", "ethogram"]
    serve = [*program, "serve", "--repo", str(repo)]
    env = os.environ | {"ETHOGRAM_HOME": str(home / "served")}
    alone = os.environ | {"ETHOGRAM_HOME": str(home / "indexed")}

    def command(*words: str) -> float:
        return timed(lambda: subprocess.run([*program, *words], cwd=repo, env=alone, check=True, capture_output=True))

    unit = min(parse_pass(files) for _ in range(3))  # a slow pass would flatter us
    seconds = {"whole index stored": command("index")}
    seconds["trace in a new process"] = median(command("trace", args.trace) for _ in range(3))
    started = time.perf_counter()
    with Connection(serve, env, on_start=Memory) as server:
        server.complete("find_change_sites", request=REQUESTS[0])
        seconds["first answer, cold"] = time.perf_counter() - started
        seconds["a new request while the rest is stored"] = median(ask_each(server, REQUESTS[1:]))
        wait_until_stored(server.process.pid)
        cold_memory = server.watcher.stop()
    with Connection(serve, alone, on_start=Memory) as server:
        server.complete("find_change_sites", request=REQUESTS[0])
        seconds["a new request"] = median(ask_each(server, REQUESTS[1:] + LATER_REQUESTS))
        if "explain_behaviour" in str(server.request("tools/list")):
            asked = (partial(server.complete, "explain_behaviour", question=question) for question in QUESTIONS)
            seconds["a new question"] = median(map(timed, asked))
        seconds |= after_edits(server, repo)
        if args.flow:
            flows = ({"ref": ref, "relation": "flow"} for ref in args.flow)
            seconds["a flow"] = median(timed(partial(server.complete, "trace_symbol", **flow)) for flow in flows)
        memory = server.watcher.stop()
    if shutil.which("rg"):
        word = args.trace.rpartition(".")[2]
        seconds["rg -w"] = timed(lambda: subprocess.run(["rg", "-w", word, "."], cwd=repo, capture_output=True))
    empty = min(listing_time([python, "-c", EMPTY_SERVER], alone) for _ in range(3))
    return {
        "P, seconds": unit,
        **{f"{name}, P": value / unit for name, value in seconds.items()},
        "peak from cold with the workers, MB": cold_memory,
        "peak on a stored index, MB": memory,
        "tools listed, times an empty server": min(listing_time(serve, alone) for _ in range(3)) / empty,
    }


def ask_each(server: Connection, requests: list[str]) -> list[float]:
    return [timed(partial(server.complete, "find_change_sites", request=request)) for request in requests]


def after_edits(server: Connection, repo: Path) -> dict[str, float]:
    body, added = [], []
    for number, request in enumerate(REQUESTS):
        # The worst file to edit is the one that the answer is about.
        path = repo / server.complete("find_change_sites", request=request)["files"][0]["path"]
        before = path.read_bytes()
        path.write_bytes(b"# An edit.\n" + before)
        body += ask_each(server, [request])
        path.write_bytes(before + f"\n\ndef added_{number}(value):\n    return value\n".encode())
        added += ask_each(server, [request])
        assert server.complete("resolve_evidence", refs=[f"added_{number}"])["results"][0]["status"] == "resolved"
        path.write_bytes(before)
    return {"after a small edit": median(body), "after adding a function": median(added)}


def lines_in(repo: Path) -> int:
    """Also those of files whose syntax is too new for the parse pass, since they are indexed too."""
    return sum(file.read_bytes().count(b"\n") for file in repo.rglob("*.py"))


def codegraph_run(program: str, repo: Path, files: list[Path], home: Path, trace: str) -> dict[str, float]:
    """It writes its index into the project, so it gets a copy."""
    copy, env = shutil.copytree(repo, home / "repo"), os.environ | {"HOME": str(home), "DO_NOT_TRACK": "1"}

    def command(*words: str) -> float:
        options = {"cwd": copy, "env": env, "stdin": subprocess.DEVNULL, "capture_output": True}
        return timed(lambda: subprocess.run([program, *words], check=True, **options))

    unit, seconds = min(parse_pass(files) for _ in range(3)), {"whole index stored": command("init")}
    seconds["trace in a new process"] = median(command("callers", trace) for _ in range(3))
    return {"P, seconds": unit, **{f"{name}, P": value / unit for name, value in seconds.items()}}


def memory_run(python: str, repo: Path, home: Path) -> dict[str, float]:
    serve, started = [python, "-m", "ethogram", "serve", "--repo", str(repo)], time.perf_counter()
    with Connection(serve, os.environ | {"ETHOGRAM_HOME": str(home)}, on_start=Memory) as server:
        server.complete("find_change_sites", request=REQUESTS[0])
        first = time.perf_counter() - started
        ask_each(server, REQUESTS[1:])
        wait_until_stored(server.process.pid)
        return {
            "first answer, seconds": first,
            "whole index stored, seconds": time.perf_counter() - started,
            "peak of all processes, MB": server.watcher.stop(),
        }


def checkout(requirement: str, scratch: Path) -> Path:
    repo = Path(shutil.copytree(package(requirement), scratch / "repo"))
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Sources"]):
        subprocess.run(["git", *identity, *step], cwd=repo, check=True)
    return repo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--package", default="Django==5.2")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--trace", default="QuerySet.filter", help="a method of the package")
    parser.add_argument("--flow", nargs="*", default=FLOWS, help="settings of the package")
    parser.add_argument("--beside", help="the Python of another installation, to compare with")
    parser.add_argument("--codegraph", help="the program of @colbymchenry/codegraph, from npm")
    parser.add_argument("--memory", action="store_true")
    args = parser.parse_args()
    pythons = {"this": sys.executable, **({"beside": args.beside} if args.beside else {})}
    runs: dict[str, list[dict[str, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        repo = checkout(args.package, Path(scratch))
        files = [] if args.memory else [file for file in sorted(repo.rglob("*.py")) if parses(file)]
        for number in range(1 if args.memory else args.runs):
            for name, python in pythons.items():
                home = Path(scratch) / f"{name}{number}"
                runs[name].append(
                    memory_run(python, repo, home) if args.memory else one_run(python, repo, files, home, args)
                )
            if args.codegraph and files:
                home = Path(scratch) / f"codegraph{number}"
                runs["codegraph"].append(codegraph_run(args.codegraph, repo, files, home, args.trace))
        print(f"{args.package}: {lines_in(repo):,} lines of Python; medians of {len(runs['this'])} runs")
    print(" " * 44 + "".join(f"{name:>11}" for name in runs))
    for row in runs["this"][0]:
        cells = (f"{median(run[row] for run in each):.3f}" if row in each[0] else "" for each in runs.values())
        print(f"{row:<44}" + "".join(f"{cell:>11}" for cell in cells))


def parses(file: Path) -> bool:
    try:
        ast.parse(file.read_bytes())
    except SyntaxError:
        return False
    return True


if __name__ == "__main__":
    main()
