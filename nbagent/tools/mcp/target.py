"""Where a server is, checked, and which of its settings are credentials."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

from nbagent.core.errors import NbagentError
from nbagent.core.secret import Secret, masked
from nbagent.core.wording import one_line, shorten

# A Secret is masked in all text, so a value such as DEBUG=1 or REGION=north must not become one.
_CREDENTIAL_NAME = re.compile(
    r"secret|passw|passphrase|token(?![a-z])|(?:key|authorization|credentials?|cookie)$"
    r"|(?<![a-z])(?:auth|bearer|dsn|jwt|pass|pat|pwd|session|sig|signature)$",
    re.IGNORECASE,
)
_SWITCH = re.compile(r"\d{0,3}|true|false|yes|no|on|off|none", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"(?:[!-~](?:[\t -~]*[!-~])?)?")


@dataclass(frozen=True, repr=False)
class Command:
    label: str
    # Holding on to a Secret is what keeps it masked.
    secrets: list[Secret]
    argv: list[str]
    env: dict[str, str]
    cwd: str


@dataclass(frozen=True, repr=False)
class Endpoint:
    label: str
    secrets: list[Secret]
    url: str
    headers: dict[str, str]


Target = Command | Endpoint


def target_of(target: object, headers: object, env: object, cwd: object) -> Target:
    if isinstance(target, str) and target.lower().startswith(("http://", "https://")):
        if env or cwd:
            raise NbagentError("env and cwd are for an MCP server's command. A URL takes headers.")
        return _endpoint(target, _texts("headers", headers))
    parts = target if isinstance(target, Sequence) and not isinstance(target, str) else ()
    if not parts or not all(isinstance(part, str | os.PathLike) for part in parts):
        raise NbagentError(
            'An MCP server is a list of texts, such as ["python", "server.py"], or an http(s) URL.'
        )
    if headers:
        raise NbagentError("headers are for an MCP server's URL. A command takes env.")
    return _command([os.fspath(part) for part in parts], _texts("env", env), cwd)


def _texts(option: str, given: object) -> dict[str, str]:
    if not isinstance(given, Mapping | None):
        raise NbagentError(f"The {option} of an MCP server must be a dict of names and texts.")
    for name, value in (given or {}).items():
        if not (isinstance(name, str) and isinstance(value, str)):
            kind = type(value).__name__
            raise NbagentError(f"{name!r} in an MCP server's {option} must be text, not {kind}.")
    return dict(given or {})


def _command(argv: list[str], env: dict[str, str], cwd: object) -> Command:
    folder = os.curdir if cwd is None else cwd
    if not (isinstance(folder, str | os.PathLike) and os.path.isdir(folder)):
        raise NbagentError(f"The cwd of an MCP server must be a folder, and {cwd} is not one.")
    flags = [
        (name, value)
        for name, value in pairwise(argv)
        if re.fullmatch(r"--[\w-]+", name) and not value.startswith("-")
    ]
    assignments = [found.groups() for part in argv if (found := re.match(r"(.+?)[=:] ?(.+)", part))]
    secrets = _secrets([*env.items(), *flags, *assignments, *(("", part) for part in argv)])
    words = (os.path.basename(part) if os.path.isabs(part) else part for part in map(masked, argv))
    label = shorten(one_line(" ".join(words)), 60)
    # Absolute, so that a restart after os.chdir finds the same files.
    return Command(f"MCP server `{label}`", secrets, argv, env, os.path.abspath(folder))


def _endpoint(url: str, headers: dict[str, str]) -> Endpoint:
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise NbagentError("An MCP server's URL needs a valid host and port.")
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            shown = re.split(r"[:\s]", name)[0]
            raise NbagentError(
                f"The header {shown} cannot be sent. Its name must be one word, and its value "
                "one line of ASCII with no space at either end."
            )
    secrets = _secrets([*headers.items(), *parse_qsl(parts.query), ("", url)])
    # Without the path, where some services put the key.
    label = f"MCP server at {parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return Endpoint(label, secrets, url, headers)


def _secrets(settings: Iterable[Sequence[str]]) -> list[Secret]:
    return [Secret(text) for name, value in settings for text in _credentials(name, value)]


def _credentials(name: str, value: str) -> Iterator[str]:
    if isinstance(value, Secret) or (
        _CREDENTIAL_NAME.search(name) and not _SWITCH.fullmatch(value)
    ):
        yield value
        if name.lower().endswith("authorization"):
            yield value.rpartition(" ")[2]  # a server may quote the token without its "Bearer"
    for password in _PASSWORD_IN_URL.findall(value):
        yield from (password, unquote(password))
