"""A scripted model on 127.0.0.1 for real coding agents: Anthropic's Messages and OpenAI's Responses, streamed.

Each turn of the agent takes the next step: a `(tool, arguments)` to call, or text to end the turn with.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedApi(ThreadingHTTPServer):
    def __init__(self, *steps):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.turns = list(steps), []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def heard(self, turn=-1):
        """The conversation that the agent sent on one turn."""
        return json.dumps(self.turns[turn].get("messages") or self.turns[turn]["input"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wire = {"/v1/messages": _messages, "/v1/responses": _responses}.get(self.path.partition("?")[0])
        if wire is None:
            return self.send_error(404)
        step = "Done."
        if body.get("tools"):  # a request with no tools is a side errand, such as naming the conversation
            self.server.turns.append(body)
            step = self.server.steps.pop(0) if self.server.steps else step
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for kind, event in wire(body, step, f"{len(self.server.turns):04}"):
            self.wfile.write(f"event: {kind}\ndata: {json.dumps({'type': kind, **event})}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _messages(body, step, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    yield "message_start", {"message": message | {"usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield (
        "message_delta",
        {"delta": {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}, "usage": usage},
    )
    yield "message_stop", {}


def _responses(body, step, number):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step[1], str):  # a tool that takes free text, such as apply_patch
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step[0], "input": step[1]}
    else:
        namespace, _, name = step[0].rpartition("__")
        item = {"type": "function_call", "call_id": f"call_{number}", "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(step[1])
    yield "response.created", {"response": {"id": f"resp_{number}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"resp_{number}"}}
