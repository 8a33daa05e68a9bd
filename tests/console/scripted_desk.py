"""An HTTP server whose every answer a test can script, down to the bytes."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NO_SUCH_RESOURCE = {"ok": False, "fault": "no-such-resource", "reason": "unknown template"}


def answer(body, status=200, **headers):
    """A script that sends one whole answer. `body` is bytes, or a value to send as JSON."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    lines = [f"HTTP/1.1 {status} X", f"Content-Length: {len(content)}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return lambda call: call.wfile.write("\r\n".join([*lines, "", ""]).encode() + content)


def state(**fields):
    return answer({"ok": True, "state": fields})


def raw(content, then):
    """A script that sends these bytes, and then hangs up, waits, or repeats `then` for ever."""

    def script(call):
        call.close_connection = True
        call.wfile.write(content)
        if then == "wait":
            call.rfile.read()
        while isinstance(then, bytes):
            call.wfile.write(then)

    return script


def events(*payloads, then="wait"):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: hello\r\n\r\n"
    return raw(head + "".join(f"data: {json.dumps(p)}\r\n\r\n" for p in payloads).encode(), then)


def in_turn(*scripts):
    """Each request gets the next script, and the last one stays."""
    waiting = list(scripts)
    return lambda call: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(call)


def forward_to(practice):
    def script(call):
        url = practice.address + call.path.partition("?")[0]
        reply = practice.client.request(call.command, url, content=call.content)
        answer(reply.content, reply.status_code)(call)

    return script


class _Call(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self)
        with suppress(OSError):
            super().handle()
        self.server.connections.discard(self)

    def respond(self):
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.content))
        self.server.last_headers = self.headers
        self.server.scripts.get(f"{self.command} {self.path}", self.server.otherwise)(self)

    do_GET = do_OPTIONS = do_PATCH = respond


class ScriptedDesk(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), _Call)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.connections = set()
        self.reset()

    def reset(self):
        # By method and target, such as "GET /api/meters".
        self.scripts = {}
        self.otherwise = answer(NO_SUCH_RESOURCE, 404)
        self.requests = []

    def count(self, method, target=""):
        return sum(one[0] == method and one[1].endswith(target) for one in self.requests)


@contextmanager
def scripted_desk(tls=None):
    with ScriptedDesk(tls) as desk:
        threading.Thread(target=desk.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield desk
        finally:
            desk.shutdown()
