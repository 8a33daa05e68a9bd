"""Stands in for a model's API: it asks for a script's calls, and records what it is sent."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Conversation:
    """`script` yields each call as (tool, arguments), and is sent the text of its result."""

    def __init__(self, script):
        self._script = script
        self._call = None
        self.first_request = None
        self.results = []

    def next_call(self, request, output):
        """None when the script has ended."""
        text = None
        if self.first_request is None:
            self.first_request = request
        else:
            blocks = [{"text": output}] if isinstance(output, str) else output
            text = "\n".join(block.get("text", "") for block in blocks)
            pictures = [block for block in blocks if "image" in block.get("type", "")]
            self.results.append({"tool": self._call[0], "text": text, "pictures": pictures})
        try:
            self._call = self._script.send(text)
        except StopIteration:
            return None
        return self._call


def anthropic_events(conversation, request):
    call = None
    # Requests without tools are the client's own, as for a title.
    if request.get("tools"):
        lists = (
            each["content"] for each in request["messages"] if isinstance(each["content"], list)
        )
        outputs = [x["content"] for blocks in lists for x in blocks if x["type"] == "tool_result"]
        call = conversation.next_call(request, outputs[-1] if outputs else "")
    number = len(conversation.results)
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        name = f"mcp__backline__{call[0]}"
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
    yield "message_start", {"message": {**message, "model": request["model"], "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield "message_delta", {"delta": stop, "usage": usage}
    yield "message_stop", {}


# Codex's models call tools from JavaScript, and see what that prints.
SCRIPT = """// @exec: {"yield_time_ms": 120000}
const result = await tools.mcp__backline__%s(%s);
for (const block of result.content) {
  if (block.type === "text") text(block.text);
  if (block.type === "image") image(block);
}"""


def openai_events(conversation, request):
    outputs = [each["output"] for each in request["input"] if "output" in each]
    call = conversation.next_call(request, outputs[-1] if outputs else "")
    number = len(conversation.results)
    words = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "role": "assistant", "id": "msg", "content": words}
    if call:
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": "exec"}
        item["input"] = SCRIPT % (call[0], json.dumps(call[1]))
    yield "response.created", {"response": {"id": f"resp_{number}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"resp_{number}"}}


@contextmanager
def model_api(conversation):
    """Yields its URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            dialects = {"/v1/messages": anthropic_events, "/v1/responses": openai_events}
            if not (events := dialects.get(self.path.partition("?")[0])):
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for kind, data in events(conversation, json.loads(body)):
                data = json.dumps({"type": kind, **data})
                self.wfile.write(f"event: {kind}\ndata: {data}\n\n".encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
