import json
import re

import mcp
import pytest

from ethogram.app import build_server
from ethogram.projects import Projects
from tests.project import likely


@pytest.mark.parametrize("mode", [{}, {"mode": "legacy"}])
async def test_the_route_from_overview_to_source(mailer, mode):
    async with mcp.Client(build_server(Projects([mailer.root])), **mode) as client:

        async def call(tool, **arguments):
            answer = (await client.call_tool(tool, arguments | {"compact": False})).structured_content
            assert answer["index_complete"] is True
            return answer

        overview = await call("get_overview")
        unit = await call("get_unit_l3", unit=overview["units"][0]["id"])
        cited = unit["success_path"][0]["evidence"][0]
        source = await call("resolve_evidence", refs=[f"{cited['path']}:{cited['start']}-{cited['end']}"])
        assert source["results"][0]["symbol"] == cited["symbol"]
        assert (await call("trace_symbol", ref="next_touch_at", relation="writers"))["total"] == 4
        assert "mailer/sender.py" in likely(await call("find_change_sites", request="change the follow-up gap"))
        assert (await call("check_change"))["files"] == []
        for uri, expected in (("handbook://overview", overview), (f"handbook://units/{unit['id']}", unit)):
            assert json.loads((await client.read_resource(uri)).contents[0].text) == expected


def strings_in(value, key=""):
    """Every string of a result, apart from the names of kinds that its text words differently."""
    if isinstance(value, dict):
        return [found for name, inner in value.items() for found in strings_in(inner, name)]
    if isinstance(value, list):
        return [found for inner in value for found in strings_in(inner, key)]
    implied = ("author", "status", "certainty", "verdict", "role", "symbol", "unit", "ref", "told", "topic", "files")
    return [line.strip() for line in value.splitlines()] if isinstance(value, str) and key not in implied else []


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("get_overview", {}),
        ("get_overview", {"topic": "settings"}),
        ("get_unit_l3", {"unit": "Sender.deliver"}),
        ("find_change_sites", {"request": "change the follow-up gap", "names": ["FOLLOWUP_GAP"]}),
        ("explain_behaviour", {"question": "When is a reminder sent?"}),
        ("check_change", {}),
        ("resolve_evidence", {"refs": ["Sender.deliver", "delivr"]}),
        ("trace_symbol", {"ref": "FOLLOWUP_GAP", "relation": "flow"}),
    ],
)
async def test_a_tool_gives_plain_text_by_default_and_it_says_all_that_the_json_does(mailer, tool, arguments):
    mailer.replace("mailer/cadence.py", "days=3", "days=4")
    async with mcp.Client(build_server(Projects([mailer.root]))) as client:
        plain = await client.call_tool(tool, arguments)
        data = (await client.call_tool(tool, arguments | {"compact": False})).structured_content
    text = plain.content[0].text
    assert plain.structured_content is None and not text.startswith("{")
    assert [said for said in strings_in(data) if said not in text] == []
    assert text == getattr(mailer.handbook, tool)(**arguments).text


async def test_the_tool_list_is_within_its_budget(mailer):
    server = build_server(Projects([mailer.root]))
    tools = await server.list_tools()
    listed = json.dumps([[tool.name, tool.description, tool.input_schema] for tool in tools])
    assert len(tools) <= 17 and len(listed) < 16_000 and "$ref" not in listed
    assert len(server.instructions) < 2000
    first = [tool for tool in tools if (tool.meta or {}).get("anthropic/alwaysLoad")]
    assert [tool.name for tool in first] == ["explain_behaviour", "find_change_sites"]
    assert len(json.dumps([[tool.name, tool.description, tool.input_schema] for tool in first])) <= 2500
    assert all(
        tool.annotations.read_only_hint for tool in tools if re.match("get|explain|find|check|resolve|trace", tool.name)
    )
    halves = [await half.list_tools() for half in (build_server(), build_server(Projects([mailer.root]), lab=False))]
    assert sorted(tool.name for half in halves for tool in half) == sorted(tool.name for tool in tools)


async def test_repo_must_be_served_or_a_worktree(mailer, make, tmp_path):
    mailer.git("worktree", "add", "-q", tmp_path / "second")
    (tmp_path / "second" / "extra.py").write_text("def extra(): pass\n")
    stranger = make({"a.py": "def extra(): pass\n"}, "stranger")
    async with mcp.Client(build_server(Projects([mailer.root]))) as client:

        async def ask(repo):
            return await client.call_tool("resolve_evidence", {"refs": ["extra"], "repo": str(repo), "compact": False})

        assert (await ask(tmp_path / "second")).structured_content["results"][0]["status"] == "resolved"
        assert (await ask(mailer.root)).structured_content["results"][0]["status"] == "missing"
        for repo in (stranger.root, "..", "no\0where"):
            assert "is not served" in (await ask(repo)).content[0].text


async def test_a_call_that_would_wait_too_long_reports_progress(make):
    project = make({f"m{n}.py": f"def f{n}(): pass\n" * 300 for n in range(60)})
    async with mcp.Client(build_server(Projects([project.root], wait=0))) as client:
        answer = (await client.call_tool("find_change_sites", {"request": "f7", "compact": False})).structured_content
        assert (answer["index_complete"], answer["files"]) == (False, [])
        assert "files_done" in answer["progress"]
        while not answer["index_complete"]:
            answer = (
                await client.call_tool("find_change_sites", {"request": "f7", "compact": False})
            ).structured_content
        assert answer["files"][0]["path"] == "m7.py"
