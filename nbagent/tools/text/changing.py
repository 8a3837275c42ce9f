"""One text in, one text out."""

import base64
import binascii
import html
import re
from collections.abc import Callable
from typing import Literal
from urllib.parse import quote, unquote

from nbagent.core.errors import ToolError
from nbagent.core.params import Text
from nbagent.core.wording import one_line
from nbagent.tools.builtin import on_values

Encoding = Literal["base64", "base64url", "hex", "url", "html"]
_ENCODINGS = r"base ?64|hex\b|for (?:a url|html)|html entit"
_NO_NEW_WORD = r"(?<=\w['’])(?:[STDM]|Ll|Re|Ve)\b|(?<=\d)(?:St|Nd|Rd|Th)\b"


def _words(text: str) -> list[str]:
    import regex

    spaced = regex.sub(r"(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})", " ", text)
    return list(regex.findall(r"[\p{L}\p{M}\p{N}]+", spaced.lower()))


def _ascii(text: str) -> str:
    from anyascii import anyascii

    return anyascii(text)


_OPERATIONS: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "title": lambda text: re.sub(_NO_NEW_WORD, lambda found: found[0].lower(), text.title()),
    "trim": one_line,
    "snake": lambda text: "_".join(_words(text)),
    "kebab": lambda text: "-".join(_words(text)),
    "camel": lambda text: "".join(w.capitalize() if n else w for n, w in enumerate(_words(text))),
    "reverse": lambda text: text[::-1],
    "ascii": _ascii,
}


@on_values(
    "text",
    r"(?:snake|camel|kebab|upper|lower|title).?case|\breverse|transliterat|accents|to ascii",
    text="Net Revenue",
    operation="snake",
)
def text_transform(
    text: Text,
    operation: Literal[
        "upper", "lower", "title", "trim", "snake", "kebab", "camel", "reverse", "ascii"
    ],
) -> str:
    """Change a text's letter case or style, trim it, reverse it, or spell it in ASCII."""
    return _OPERATIONS[operation](text)


@on_values("text", r"slug", text="Café au lait")
def slugify(text: Text) -> str:
    """Make a URL-safe slug of a title, in any script."""
    plain = _ascii(re.sub(r"[™®©℠'’]", "", text)).lower()
    if not (slug := "-".join(re.findall(r"[a-z0-9]+", plain))):
        raise ToolError("The text has no letter or digit to make a slug of.")
    return slug


@on_values(
    "text",
    rf"(?:\bencode|\bescape|\b(?:to|in|as))\b.{{0,60}}(?:{_ENCODINGS})|(?:url|percent|base "
    r"?64).?encode",
    text="a b",
    encoding="base64",
)
def text_encode(text: Text, encoding: Encoding) -> str:
    """Encode a text as base64 or hex, or escape it for a URL or HTML."""
    if encoding in ("url", "html"):
        return quote(text, safe="") if encoding == "url" else html.escape(text)
    encode = {"base64": base64.b64encode, "base64url": base64.urlsafe_b64encode}
    return encode.get(encoding, binascii.hexlify)(text.encode()).decode()


@on_values(
    "text",
    r"\bdecod(?!.*(?:jwt|json))|unescap|from (?:base ?64|hex)",
    text="YSBi",
    encoding="base64",
)
def text_decode(text: Text, encoding: Encoding) -> str:
    """Decode base64, hex, or a text that was escaped for a URL or HTML."""
    try:
        if encoding in ("url", "html"):
            return unquote(text, errors="strict") if encoding == "url" else html.unescape(text)
        packed = "".join(text.split()).rstrip("=")
        if encoding == "hex":
            return bytes.fromhex(packed).decode()
        return base64.b64decode(packed + "=" * (-len(packed) % 4), b"-_", validate=True).decode()
    except UnicodeDecodeError:
        raise ToolError("It decodes to bytes that are not UTF-8 text.") from None
    except ValueError as error:
        raise ToolError(f"It is not {encoding}: {error}.") from error
