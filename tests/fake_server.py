"""A chat server on loopback that plays a script, for the faults that a real one seldom shows."""

import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {
    "prompt_tokens": 30,
    "completion_tokens": 7,
    "prompt_tokens_details": {"cached_tokens": 20},
}


class FakeServer(ThreadingHTTPServer):
    """Each item of `script` answers one chat request, and the last answers all later ones."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pages = {"/v1/models": {"data": [{"id": "only"}]}}
        self.script, self.bodies, self.headers, self.paths = [], [], [], []
        self.stalled, self.dropped = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def play(self, *script):
        self.script = list(script)


def stream(*deltas, finish="stop"):
    """A text is sent as content. With no `finish`, the stream just ends."""

    def answer(handler):
        handler.begin(200, "text/event-stream")
        for delta in deltas:
            if callable(delta):
                return delta(handler)
            delta = {"content": delta} if isinstance(delta, str) else delta
            handler.event({"choices": [{"delta": delta}]})
        if finish:
            handler.event({"choices": [{"delta": {}, "finish_reason": finish}]})
            handler.event({"choices": [], "usage": USAGE})
            handler.wfile.write(b"data: [DONE]\n\n")
        return None

    return answer


def call(name, arguments, index=0):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": text}
    return {"tool_calls": [{"index": index, "function": function}]}


def plain(status, body):
    def answer(handler):
        handler.begin(status, "application/json")
        handler.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    return answer


def refuse(status, message):
    return plain(status, {"error": {"message": message}})


def stall(handler):
    """Say nothing until the client hangs up."""
    handler.server.stalled.set()
    if select.select([handler.connection], [], [], 60)[0]:
        handler.server.dropped.set()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        plain(200 if page else 404, page or "Not found")(self)

    def do_POST(self):
        server = self.server
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.bodies.append(self.body)
        server.headers.append(self.headers)
        server.paths.append(self.path)
        try:
            (server.script.pop(0) if len(server.script) > 1 else server.script[0])(self)
        except ConnectionError:
            server.dropped.set()

    def begin(self, status, kind):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *details):
        pass
