"""A program that runs a stdio server, and ends all its processes when it or the kernel ends.

A killed kernel can clean up nothing, and a busy server does not notice that its input has closed.
Arguments: the kernel's pid, the most bytes in a message, then the server's command. It must lead
its own process group, and it imports only the standard library.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from typing import IO

_POLL_SECONDS = 0.05
_SECONDS_TO_FINISH = 2


def _log(text: bytes) -> None:
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), text.rstrip() + b"\n")


def _end_everything(last_words: str) -> None:
    _log(last_words.encode(errors="replace"))
    os.killpg(os.getpid(), signal.SIGKILL)


def _relay(output: IO[bytes], most_bytes: int) -> None:
    """Pass messages on. What a stray print() puts before or between them goes to the log."""
    with contextlib.suppress(OSError):
        while line := output.readline(most_bytes + 1):
            if len(line) > most_bytes:
                _end_everything(f"[ended for a message of over {most_bytes // 10**6} MB]")
            stray, brace, rest = line.partition(b"{")
            if stray.strip():
                _log(stray)
            sys.stdout.buffer.write(brace + rest)
            sys.stdout.buffer.flush()


def _keep(kernel: int, most_bytes: int, argv: list[str]) -> str:
    try:
        server = subprocess.Popen(argv, stdout=subprocess.PIPE)
    except OSError as error:
        return f"[cannot run {argv[0]}: {error.strerror}]"
    relay = threading.Thread(target=_relay, args=(server.stdout, most_bytes), daemon=True)
    relay.start()
    while server.poll() is None and os.getppid() == kernel:
        time.sleep(_POLL_SECONDS)
    relay.join(_SECONDS_TO_FINISH)
    code = server.returncode or 0
    return f"[{signal.strsignal(-code)}]" if code < 0 else f"[exit code {code}]"


if __name__ == "__main__":
    _end_everything(_keep(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
