"""The SDK's server, with the conventions that every Ethogram tool shares."""

import asyncio
import functools
import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import (
    CallToolResult,
    Completion,
    CompletionArgument,
    InputRequiredResult,
    PromptReference,
    ResourceTemplateReference,
    TextContent,
    Tool,
    ToolAnnotations,
)
from pydantic import AnyUrl

from ethogram.tools.calls import in_thread
from ethogram.tools.roots import open_folders
from ethogram_core import EthogramError

Progress = tuple[int, int, str]
"""How much is done, out of how much, and of what."""
_PROGRESS_SECONDS = 0.25


class ToolServer(MCPServer[None]):
    """Tools are plain functions that return plain text or a JSON mapping, or raise `EthogramError`."""

    def __init__(self, instructions: str) -> None:
        super().__init__("ethogram", version=version("ethogram"), instructions=instructions, log_level="WARNING")
        self.always_loaded: set[str] = set()
        """The tools to show from the start. Claude Code hides the rest until they are searched for."""
        self.arguments: dict[str, list[str]] = {}
        self.on_listed: Callable[[], object] = lambda: None
        self.adopt_roots: Callable[[Sequence[Path]], bool] | None = None
        """If set, it is given the client's open folders before each request, until it accepts some."""
        self.tree_at: Callable[[str], str | None] = lambda folder: None
        """The served worktree that holds a folder. The client's hooks add the agent's `cwd` to a call's arguments."""
        self.gauges: dict[str, Callable[[Mapping[str, Any]], Progress | None]] = {}
        """For a tool, how far a call with these arguments has got."""
        self.choices: dict[str, Callable[[str], Iterable[str]]] = {}
        """For a prompt or a resource template, the values of its argument, given what has been typed."""
        self.completion()(self._complete)  # type: ignore[no-untyped-call]

    def offer(
        self, function: Callable[..., Mapping[str, Any] | str], *, read_only: bool, open_world: bool = False
    ) -> None:
        """Add a tool, named and described by the function.

        Every tool that writes can replace or remove something, or spend money, so a client should ask before it runs.
        """

        @functools.wraps(function)
        async def tool(**arguments: Any) -> CallToolResult:
            try:
                result = await in_thread(function, **arguments)
            except EthogramError as error:
                raise ToolError(str(error)) from error
            if isinstance(result, str):  # a client that is given both views shows the model only the JSON
                return CallToolResult(content=[TextContent(type="text", text=result)])
            text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
            return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=dict(result))

        hints = ToolAnnotations(read_only_hint=read_only, destructive_hint=not read_only, open_world_hint=open_world)
        self.add_tool(
            tool, description=" ".join((function.__doc__ or "").split()), annotations=hints, structured_output=False
        )
        self.arguments[function.__name__] = list(inspect.signature(function).parameters)

    def publish(self, uri: str, function: Callable[..., str], *, mime_type: str) -> None:
        """Add a resource, or a template of resources when the URI has `{fields}`."""

        @functools.wraps(function)
        async def read(**fields: Any) -> str:
            try:
                return await in_thread(function, **fields)
            except EthogramError as error:
                raise ResourceError(str(error)) from error

        self.resource(uri, mime_type=mime_type)(read)

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = _inlined(tool.input_schema, tool.input_schema.get("$defs", {}))
            if tool.name in self.always_loaded:
                tool.meta = {"anthropic/alwaysLoad": True}
        self.on_listed()
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        # The SDK drops unknown arguments, so a misspelt one would silently change the answer.
        known, arguments = self.arguments.get(name), dict(arguments)
        folder = arguments.pop("cwd", None)
        if known is not None and (unknown := sorted(arguments.keys() - set(known))):
            raise ToolError(f"{name} has no argument {', '.join(unknown)}. It takes: {', '.join(known) or 'nothing'}.")
        if question := await self._ask_for_roots(context):
            return question
        if folder and "repo" in (known or ()) and not arguments.get("repo"):
            arguments["repo"] = await in_thread(self.tree_at, str(folder))
        if context is None or name not in self.gauges:
            return await super().call_tool(name, arguments, context)
        reporter = asyncio.create_task(_report(context, lambda: self.gauges[name](arguments)))
        try:
            return await super().call_tool(name, arguments, context)
        finally:
            reporter.cancel()

    async def read_resource(
        self, uri: AnyUrl | str, context: Context[None, Any] | None = None
    ) -> Iterable[ReadResourceContents] | InputRequiredResult:
        return await self._ask_for_roots(context) or await super().read_resource(uri, context)

    async def _ask_for_roots(self, context: Context[None, Any] | None) -> InputRequiredResult | None:
        if (adopt := self.adopt_roots) and context is not None:
            folders = await open_folders(context)
            if isinstance(folders, InputRequiredResult):
                return folders
            if await in_thread(adopt, folders):
                self.adopt_roots = None
        return None

    async def _complete(
        self, ref: PromptReference | ResourceTemplateReference, argument: CompletionArgument, context: object
    ) -> Completion:
        values: Iterable[str] = ()
        typed = argument.value.strip().lower()
        if choices := self.choices.get(ref.name if isinstance(ref, PromptReference) else ref.uri):
            with suppress(EthogramError):  # a menu is no place for an error
                values = await in_thread(choices, typed)
        matching = (value for value in values if typed in value.lower())
        return Completion(values=sorted(matching, key=lambda value: not value.lower().startswith(typed)))


async def _report(context: Context[None, Any], gauge: Callable[[], Progress | None]) -> None:
    """Send progress until cancelled. It may only rise, so a phase that counts from zero starts where the last ended."""
    sent, before, last_phase = -1, 0, ""
    with suppress(EthogramError):  # the call itself meets the same error, and reports it
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            if progress := await in_thread(gauge):
                done, total, phase = progress
                if phase != last_phase:
                    before, last_phase = sent + 1, phase
                if total and before + done > sent:
                    sent = before + done
                    await context.report_progress(sent, before + total, f"{phase}: {done:,} of {total:,}")


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """The schema with every `$ref` written out, because some clients do not follow them.

    An optional argument is shown by its own type alone, which takes less room. It may still be sent as null.
    """
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        named = definitions[schema["$ref"].rpartition("/")[2]]
        schema = {key: value for key, value in named.items() if key != "title"} | schema
    if schema.get("default", ...) is None and schema.get("anyOf", [])[1:] == [{"type": "null"}]:
        own = {key: value for key, value in schema.items() if key not in ("anyOf", "default")}
        return _inlined(schema["anyOf"][0] | own, definitions)
    return {key: _inlined(value, definitions) for key, value in schema.items() if key not in ("$ref", "$defs")}
