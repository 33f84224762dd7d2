"""Streamable HTTP, and the parts of the protocol beyond tool calls."""

import asyncio
import socket
import threading

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from mcp.types import PromptReference, ResourceTemplateReference

from ethogram.app import build_server
from ethogram.http import Access
from ethogram.projects import Projects
from ethogram.tools import calls
from ethogram_core import EthogramError
from ethogram_handbook.index.pool import Pool
from tests.project import likely
from tests.served import served

TOKEN = "a-made-up-token-for-this-test"
MODES = pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}])


async def test_a_real_server_lets_in_only_the_right_token_host_and_origin(mailer):
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    options = ("--allow-host", "dev.example", "--allow-origin", "https://app.example")
    with served(mailer.root, *options, token=TOKEN) as url:
        for headers, status in [
            ({}, 401),
            ({"Authorization": f"Bearer {TOKEN}x"}, 401),
            (bearer | {"Host": "other.example"}, 421),
            (bearer | {"Origin": "https://other.example"}, 403),
        ]:
            assert httpx2.post(url, json={}, headers=headers, trust_env=False).status_code == status
        allowed = bearer | {"Host": "dev.example:8765", "Origin": "https://app.example"}
        for mode in ({}, {"mode": "legacy"}):
            async with (
                httpx2.AsyncClient(headers=allowed, trust_env=False, timeout=60) as http,
                mcp.Client(streamable_http_client(url, http_client=http), **mode) as client,
            ):
                found = await client.call_tool(
                    "find_change_sites", {"request": "make the follow-up gap configurable", "compact": False}
                )
                assert "mailer/sender.py" in likely(found.structured_content)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        (("0.0.0.0",), "needs a bearer token"),
        (("dev.example",), "needs a bearer token"),
        (("127.0.0.1", "", ["dev.example"]), "needs a bearer token"),
        (("127.0.0.1", "short"), "16 or more"),
        (("::", TOKEN), "--allow-host"),
        (("127.0.0.1", TOKEN, ["http://dev.example"]), "is not a host"),
        (("127.0.0.1", TOKEN, [], ["*"]), "is not an origin"),
    ],
)
def test_unsafe_settings_are_refused_before_anything_listens(settings, advice):
    with pytest.raises(EthogramError, match=advice):
        Access(*settings)


def test_a_port_in_use():
    with Access("127.0.0.1").listen(0) as taken, pytest.raises(EthogramError, match="another --host or --port"):
        assert taken.family == socket.AF_INET
        Access("127.0.0.1").listen(taken.getsockname()[1])


@MODES
async def test_completions(mailer, mode):
    async with mcp.Client(build_server(Projects([mailer.root])), **mode) as client:

        async def complete(ref, name, value):
            return (await client.complete(ref, {"name": name, "value": value})).completion.values

        units = ResourceTemplateReference(uri="handbook://units/{id}")
        ids = [unit["id"] for unit in mailer.handbook.get_overview()["units"]]
        assert sorted(await complete(units, "id", "")) == sorted(ids)
        assert (await complete(units, "id", ids[0][:-1].upper()))[0] == ids[0]
        assert await complete(units, "id", "no such unit") == []
        assert await complete(PromptReference(name="write_handbook"), "scope", "st") == ["stale"]
        assert await complete(ResourceTemplateReference(uri="tom://experiments/{id}"), "id", "") == []


@pytest.fixture
def held_index(monkeypatch):
    """Holds indexing after its first file, until the event is set."""
    release, extract_all = threading.Event(), Pool.extract

    def slowly(pool, jobs):
        for batch in extract_all(pool, jobs):
            for key, facts in batch.items():
                yield {key: facts}
                release.wait(60)

    monkeypatch.setattr(Pool, "extract", slowly)
    yield release
    release.set()


@MODES
async def test_progress_arrives_while_indexing(mailer, held_index, mode):
    heard = []

    async def on_progress(done, total, message):
        heard.append((done, total, message))
        held_index.set()

    async with mcp.Client(build_server(Projects([mailer.root])), **mode) as client:
        result = await client.call_tool("get_overview", {"compact": False}, progress_callback=on_progress)
    assert result.structured_content["units"]
    assert heard[0][0] < heard[0][1]
    assert heard[0][2].startswith("Indexing")


@MODES
async def test_a_cancelled_call_writes_nothing(mailer, held_index, mode):
    waiting = asyncio.Event()

    async def on_progress(*_):
        waiting.set()

    claims = [{"text": "It sends.", "evidence": ["Sender.deliver"]}]
    unit = {"id": "sending", "title": "Sending", "summary": "Sends mail.", "success_path": claims}
    async with mcp.Client(build_server(Projects([mailer.root])), **mode) as client:
        call = asyncio.create_task(client.call_tool("submit_unit", unit, progress_callback=on_progress))
        await waiting.wait()
        workers = [thread for thread in threading.enumerate() if isinstance(thread, calls._Call)]
        call.cancel()
        async with asyncio.timeout(60):
            while not all(worker.abandoned for worker in workers):
                await asyncio.sleep(0.01)
        held_index.set()
        for worker in workers:
            worker.join()
        assert not list(mailer.root.glob(".ethogram/units/*"))
        assert (await client.call_tool("submit_unit", unit)).structured_content["accepted"] == 1
