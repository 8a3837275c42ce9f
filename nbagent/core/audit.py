"""The audit file: JSON Lines, appended to and never rewritten."""

import json
import os
import shutil
import stat
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbagent.core.bounds import OWN_FILES
from nbagent.core.errors import NbagentError
from nbagent.core.path_rules import real

_files: dict[Path, "AuditFile"] = {}


def audit_file(name: object) -> "AuditFile":
    """One for each path in the process, so that lines which are still owed outlive their agent."""
    if not isinstance(name, str | os.PathLike) or not os.fspath(name) or "\0" in os.fspath(name):
        raise NbagentError(f"audit must be the path of a file, not {name!r}.")
    path = real(name)
    OWN_FILES.add(path)
    return _files.setdefault(path, AuditFile(path))


class AuditFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._owed: deque[bytes] = deque()
        self._lock = threading.Lock()

    def require_writable(self) -> None:
        """Raises an OSError unless earlier lines are on file, and there is room for another."""
        with self._opened() as descriptor:
            os.write(descriptor, b"")
            self._pay(descriptor)
        disk = shutil.disk_usage(self.path)
        if disk.total and not disk.free:
            raise OSError(None, "The disk is full")

    def append(self, line: Mapping[str, Any]) -> None:
        """After an OSError the line is kept, and goes out before any other."""
        self._owed.append(json.dumps(line, allow_nan=False).encode() + b"\n")
        with self._opened() as descriptor:
            self._pay(descriptor)

    @contextmanager
    def _opened(self) -> Iterator[int]:
        # Anew each time, since the file may have been rotated. A pipe must not hang the kernel.
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0)
        with self._lock:
            if not self.path.parent.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.path, flags, 0o666)
            try:
                if sys.platform != "win32":
                    import fcntl

                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                yield descriptor
            finally:
                os.close(descriptor)

    def _pay(self, descriptor: int) -> None:
        while self._owed:
            data, facts = self._owed[0], os.fstat(descriptor)
            if facts.st_size and stat.S_ISREG(facts.st_mode):
                os.lseek(descriptor, -1, os.SEEK_END)
                if os.read(descriptor, 1) != b"\n":
                    data = b"\n" + data  # a killed kernel's half line must not spoil this one
            if os.write(descriptor, data) < len(data):
                os.ftruncate(descriptor, facts.st_size)
                raise OSError(None, "The disk is full")
            self._owed.popleft()
