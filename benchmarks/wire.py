"""Speaks MCP over stdio with nothing but the standard library, so that the client adds no time of its own."""

import json
import subprocess


class Connection:
    def __init__(self, command: list[str], env: dict[str, str], on_start=None) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, encoding="utf-8")
        self.watcher = on_start(self.process.pid) if on_start else None
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self._sent, self._two_views = 0, None
        self.request("initialize", hello)
        print(
            json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=self.process.stdin, flush=True
        )

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_) -> None:
        self.process.communicate(timeout=30)

    def request(self, method: str, params: dict | None = None) -> dict:
        self._sent += 1
        message = {"jsonrpc": "2.0", "id": self._sent, "method": method, "params": params or {}}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self._sent:
            pass
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(reply)
        return reply["result"]

    def complete(self, tool: str, **arguments) -> dict:
        """A tool's answer, asked for until the index is complete."""
        if self._two_views is None:
            tools = self.request("tools/list")["tools"]
            self._two_views = {one["name"] for one in tools if "compact" in one["inputSchema"].get("properties", {})}
        view = {"compact": False} if tool in self._two_views else {}
        while True:
            answer = self.request("tools/call", {"name": tool, "arguments": arguments | view})["structuredContent"]
            if answer["index_complete"]:
                return answer
