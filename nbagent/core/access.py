"""What tools may reach: files, hosts and programs."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from nbagent.core.addresses import host_rule
from nbagent.core.errors import NbagentError

PathName = str | os.PathLike[str]

_SCHEME = re.compile(r"[a-z][a-z\d+.-]*")
_VARIABLE = re.compile(r"[^=\s]+")
_PROGRAM = re.compile(r"[^*?]+")


class Access:
    """Bounds on the paths, URLs and programs in a call's arguments. An empty list means none.

    Args:
        read: Folders and files that may be read. Hidden ones have to be named.
        write: Folders and files that may be written.
        delete: Whether files under `write` may be deleted.
        blocked: Patterns such as "*.key" or "private", out of reach wherever they match.
        max_file_size: The most bytes in a file that is read or written, or None for any.
        hosts: Names, globs, addresses or networks, each with an optional port. "*" is any public
            host; loopback and private addresses have to be named.
        blocked_hosts: The same forms. A name covers its subdomains.
        schemes: The schemes that a URL may have.
        timeout: Seconds for a request or a program, from start to end.
        max_response_size: The most bytes in a response, after decompression.
        commands: Programs that may be run, by name or by path.
        env: Names or globs of the environment variables that a program is given.
    """

    def __init__(
        self,
        read: Iterable[PathName] = (".",),
        write: Iterable[PathName] = (".",),
        delete: bool = False,
        blocked: Iterable[PathName] = (),
        max_file_size: int | None = None,
        hosts: Iterable[str] = ("*",),
        blocked_hosts: Iterable[str] = (),
        schemes: Iterable[str] = ("http", "https", "ftp", "ftps"),
        timeout: float = 60,
        max_response_size: int = 10_000_000,
        commands: Iterable[PathName] = (),
        env: Iterable[str] = (),
    ) -> None:
        if not isinstance(delete, bool):
            raise NbagentError(f"Access: delete must be True or False, not {delete!r}.")
        if not _is_number(timeout) or not 0 < timeout < 1e8:
            raise NbagentError(f"Access: timeout must be seconds above 0, not {timeout!r}.")
        self.read, self.write = _texts("read", read), _texts("write", write)
        self.delete = delete
        self.blocked = _texts("blocked", blocked)
        self.max_file_size = (
            None if max_file_size is None else _size("max_file_size", max_file_size)
        )
        self.hosts = _hosts("hosts", hosts)
        self.blocked_hosts = _hosts("blocked_hosts", blocked_hosts)
        lowered = [scheme.lower() for scheme in _texts("schemes", schemes)]
        self.schemes = _shaped("schemes", lowered, _SCHEME, 'names such as "https"')
        self.timeout = timeout
        self.max_response_size = _size("max_response_size", max_response_size)
        self.commands = _shaped("commands", commands, _PROGRAM, "programs one by one")
        self.env = _shaped("env", env, _VARIABLE, "the names of variables, without values")

    def __repr__(self) -> str:
        usual = vars(Access())
        changed = (f"{name}={v!r}" for name, v in vars(self).items() if v != usual.get(name))
        return f"Access({', '.join(changed)})"


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _size(label: str, value: float) -> int:
    if not _is_number(value) or value < 0 or value % 1 != 0:
        raise NbagentError(f"Access: {label} must be a whole number of bytes, not {value!r}.")
    return int(value)


def _texts(label: str, entries: object) -> tuple[str, ...]:
    if isinstance(entries, str | os.PathLike):
        entries = [entries]
    if not isinstance(entries, Iterable) or isinstance(entries, Mapping | bytes):
        # Not shown, since a mapping given as `env` may hold keys.
        raise NbagentError(
            f"Access: {label} must be a list, not {type(entries).__name__}. [] means none."
        )
    texts = [os.fspath(entry) if isinstance(entry, os.PathLike) else entry for entry in entries]
    for text in texts:
        if not isinstance(text, str) or not text.strip() or "\0" in text:
            raise NbagentError(f"Access: each entry of {label} must be some text, not {text!r}.")
    return tuple(texts)


def _shaped(label: str, entries: object, shape: re.Pattern[str], wanted: str) -> tuple[str, ...]:
    texts = _texts(label, entries)
    for text in texts:
        if not shape.fullmatch(text):
            raise NbagentError(f"Access: {label} lists {wanted}, not {text.partition('=')[0]!r}.")
    return texts


def _hosts(label: str, entries: object) -> tuple[str, ...]:
    texts = _texts(label, entries)
    for text in texts:
        try:
            host_rule(text)
        except ValueError:
            raise NbagentError(
                f'Access: {label} lists hosts such as "example.com", "*.example.com", '
                f'"localhost:8080" or "10.0.0.0/8", not {text!r}.'
            ) from None
    return texts


def display_path(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
