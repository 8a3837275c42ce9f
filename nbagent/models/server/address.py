"""A server's URL with its options, and the key that goes with it."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from nbagent.core.errors import NbagentError
from nbagent.core.secret import Secret
from nbagent.core.wording import listing, shorten

CHAT = "/chat/completions"
_OPTIONS = ("model", "calls")
_FORMS = ("native", "prompt")


@dataclass(frozen=True)
class Server:
    origin: str
    path: str
    model: str | None
    calls: str | None
    # Either may hold a credential, so neither is ever shown.
    query: str = field(repr=False)
    login: tuple[str, Secret] | None = field(repr=False)

    @property
    def id(self) -> str:
        options = (f"{name}={value}" for name in _OPTIONS if (value := getattr(self, name)))
        return f"{self.origin}{self.path}#{'&'.join(options)}".removesuffix("#")

    @property
    def is_loopback(self) -> bool:
        host = urlsplit(self.origin).hostname or ""
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return host == "localhost"
        return address.is_loopback or address.is_unspecified

    @property
    def disclosure(self) -> str:
        sent = "Your prompts, column names, sample values and tool results are sent to"
        if self.is_loopback:
            return (
                f"{sent} {self.origin}, a port on this machine. "
                "They leave it only if what listens there passes them on."
            )
        manner = "" if self.origin.startswith("https:") else ", unencrypted"
        return f"{sent} {self.origin}, so they leave this machine{manner}."

    def key(self) -> Secret | None:
        key = os.environ.get("NBAGENT_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise NbagentError("NBAGENT_API_KEY has a character that no key has. Set it again.")
        return Secret(key) if key else None


def parse_url(text: str) -> Server:
    """No error quotes the URL, which may hold a password."""
    try:
        url = urlsplit(text)
        sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        sound = False
    if not sound:
        raise NbagentError("The model's URL is not valid. Write it like http://HOST:PORT/v1.")
    pairs = (option.partition("=") for option in url.fragment.split("&") if option)
    options = {name: unquote(value) for name, _, value in pairs}
    if unknown := [shorten(name, 30) for name in options if name not in _OPTIONS]:
        raise NbagentError(
            f"Unknown option {listing(unknown)} in the model's URL. "
            "End it like #model=NAME&calls=prompt."
        )
    if options.get("calls", _FORMS[0]) not in _FORMS:
        raise NbagentError("The option calls in the model's URL must be native or prompt.")
    path = url.path.rstrip("/")
    if not path.endswith(CHAT) and not re.search(r"/v\d", path):
        path += "/v1"
    user, password = unquote(url.username or ""), Secret(unquote(url.password or ""))
    return Server(
        origin=f"{url.scheme}://{url.netloc.rpartition('@')[2].lower()}",
        path=path.removesuffix(CHAT),
        model=options.get("model") or None,
        calls=options.get("calls"),
        query=url.query,
        login=(user, password) if user or password else None,
    )
