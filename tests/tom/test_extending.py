"""The guide's examples, installed with its own snippets."""

import asyncio
import re
import runpy
import tomllib
from functools import partial
from pathlib import Path

from aiohttp.test_utils import TestServer

from ethogram_core.config import config_path
from ethogram_tom import Lab, Sampling, check_environment, load_spec
from ethogram_tom.envs import load_environment
from tests.tom.support import rows

ROOT = Path(__file__).parents[2]


async def test_the_guides_environment_is_played_through_its_provider(tmp_path, monkeypatch, no_plots):
    _, package, config = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/lab-extending.md").read_text("utf-8"), re.S)
    ((group, points),) = tomllib.loads(package)["project"]["entry-points"].items()
    (info := tmp_path / "auction-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: auction\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nauction = {points['auction']}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples/lab")
    assert [finding for finding in check_environment(partial(load_environment, "auction")) if finding.problem] == []

    lab = Lab()
    async with TestServer(runpy.run_path(str(ROOT / "examples/lab/adapter.py"))["application"]()) as server:
        config_path().parent.mkdir(parents=True, exist_ok=True)
        config_path().write_text(config.replace("8099", str(server.port)))
        assert (await asyncio.to_thread(lab.onboard, "mine", Sampling())).failures == []
        id = lab.submit(load_spec({"preset": "smoke", "targets": "mine", "environments": "auction"}))
        assert (await asyncio.to_thread(lab.run, id))["state"] == "done"
    assert {row["action"] for row in rows(lab.folder(id) / "draws.csv")} == {"bid_low", "bid_middle", "bid_high"}
