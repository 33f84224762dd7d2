"""Draws per second against the ideal, at 200 ms latency with 64 in flight: python benchmarks/lab_throughput.py

The time is a whole run's, from its first rollout to its last stored draw. The server has a process of its own.
"""

import asyncio
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path

import anthropic  # noqa: F401 - loaded on first use, which is start-up and not throughput
import openai  # noqa: F401

from ethogram_core.config import load_config
from ethogram_tom import Lab, load_spec
from ethogram_tom.run import runner
from ethogram_tom.store import Store

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.loopback import Loopback, write_config

LATENCY, IN_FLIGHT = 0.2, 64


def serve(pipe: Connection, wire: str) -> None:
    with Loopback(lambda call: "note: a reason\naction: work\nsay: hello", latency=LATENCY) as server:
        pipe.send(server.model(wire, concurrency=IN_FLIGHT, price={"input": 1, "output": 1}))
        pipe.recv()
        pipe.send((len(server.calls), server.most_in_flight))


def measure(wire: str) -> float:
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=(theirs, wire), daemon=True)
    server.start()
    with tempfile.TemporaryDirectory() as home:
        os.environ["ETHOGRAM_HOME"] = home
        write_config(1000, m=ours.recv())
        lab = Lab(Path(home) / "lab.sqlite")
        spec = {"targets": ["m"], "override_gate": ["m"], "episodes": 64, "snapshots_per_episode": 2}
        id = lab.submit(load_spec(spec))
        with closing(Store(lab.path)) as store:
            start, cpu = time.perf_counter(), time.process_time()
            asyncio.run(runner.run(store, store.experiment(id), load_config()))
            seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    ours.send("count")
    calls, most = ours.recv()
    server.join()
    share = calls / seconds / (IN_FLIGHT / LATENCY)
    print(f"{wire}: {calls} calls in {seconds:.1f} s, at most {most} in flight: {share:.1%} of the ideal")
    print(f"{wire}: {1000 * cpu / calls:.2f} ms of CPU time for each call")
    return share


if __name__ == "__main__":
    sys.exit(min(measure(wire) for wire in sys.argv[1:] or ("openai", "anthropic")) < 0.85)
