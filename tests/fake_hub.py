"""A model hub on loopback, with just the two routes that nbagent uses."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.claims, self.offsets = {}, {}, []
        # While set to a number, a download stalls after that many bytes.
        self.stall_at = None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def listing(self, repo):
        entries = []
        for name, data in self.repos[repo].items():
            lfs = {"size": len(data), "oid": hashlib.sha256(data).hexdigest(), "pointerSize": 1}
            lfs |= self.claims
            entries.append(
                {"type": "file", "path": name, "oid": "0", "size": lfs["size"], "lfs": lfs}
            )
        return json.dumps(entries).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        tree = re.match(r"/api/models/(.+?)/tree/", self.path)
        file = re.match(r"/(.+?)/resolve/main/(.+)", self.path)
        if (tree or file)[1] not in hub.repos:
            self._send(403, b"")
        elif tree:
            self._send(200, hub.listing(tree[1]))
        else:
            offset = int(re.search(r"\d+", self.headers.get("Range", "0"))[0])
            hub.offsets.append(offset)
            self._send(206 if offset else 200, hub.repos[file[1]][file[2]][offset:], hub.stall_at)

    def _send(self, status, body, stall_at=None):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:stall_at])
        if stall_at:
            self.server.closing.wait()

    def log_message(self, *details):
        pass
