"""A server that speaks the 2025 protocol by hand, starts at once, and misbehaves on request.

Its argument chooses how it lists its tools. MORE_TOOLS holds further ones, as JSON.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

MODE = sys.argv[1] if sys.argv[1:] else "paged"


def echo(**arguments):
    return {"content": [], "structuredContent": arguments}


def surroundings():
    return echo(env=dict(os.environ), cwd=os.getcwd(), pid=os.getpid())


def reply(result):
    return result


def chatter():
    sys.stdout.buffer.write(b"Loading\n\xff\xfe\n{'not': 'json'}\n[1]\nworking...")
    sys.stderr.write("noise\n" * 50_000)
    return echo(heard=True)


def spawn():
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    return echo(pids=[os.getpid(), child.pid])


def die():
    with open("runs", "a") as runs:
        runs.write("ran\n")
    sys.exit(f"lost the database, with {os.environ.get('API_TOKEN')}")


def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    Path("hanging").touch()
    time.sleep(600)


def flood():
    while True:
        sys.stdout.write("x" * 1_000_000)


FUNCTIONS = {f.__name__: f for f in (echo, surroundings, reply, chatter, spawn, die, hang, flood)}
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in FUNCTIONS]
TOOLS += json.loads(os.environ.get("MORE_TOOLS", "[]"))


def page(start):
    if MODE != "paged":
        return {"tools": [], "nextCursor": "1" if MODE == "circular" else str(start + 1)}
    more = {"nextCursor": str(start + 3)} if TOOLS[start + 3 :] else {}
    return {"tools": TOOLS[start : start + 3], **more}


def answer(method, params):
    if method == "initialize":
        info = {"name": "unruly", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
        return {"result": hello}
    if method == "tools/list":
        return {"result": page(int(params.get("cursor", 0)))}
    if method == "tools/call" and params["name"] != "withdrawn":
        return {"result": FUNCTIONS.get(params["name"], echo)(**params["arguments"])}
    return {"error": {"code": -32601, "message": "Not offered"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        response = answer(request["method"], request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **response}), flush=True)
