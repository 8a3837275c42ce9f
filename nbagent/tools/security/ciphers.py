"""Encrypting under a password, and signed tokens."""

import base64
import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.params import Text
from nbagent.core.secret import Secret
from nbagent.core.wording import one_line, shorten
from nbagent.tools.builtin import on_values

Algorithm = Literal["HS256", "HS384", "HS512", "RS256", "PS256", "ES256", "EdDSA"]

# The version of the format, which fixes all that follows.
_MARK = "nbagent1."
_SALT_BYTES, _NONCE_BYTES = 16, 12


def _cipher(password: str, salt: bytes) -> Any:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    if not password:
        raise ToolError("The password is empty.")
    return AESGCM(Scrypt(salt, 32, n=2**17, r=8, p=1).derive(password.encode()))


@on_values(
    "security", r"\bencrypt(?!ed)", idempotent=False, text="Call Ana.", password="open sesame"
)
def encrypt(text: Text, password: Secret) -> str:
    """Encrypt a text under a password."""
    salt, nonce = os.urandom(_SALT_BYTES), os.urandom(_NONCE_BYTES)
    sealed = _cipher(password, salt).encrypt(nonce, text.encode(), _MARK.encode())
    return _MARK + base64.urlsafe_b64encode(salt + nonce + sealed).decode()


@on_values(
    "security",
    r"\bdecrypt",
    text="nbagent1.ozekXp6WHNELM2qIPfKKA0g82oiBOAj5L2SNgTrA_9nJp-vs4YK1aeo2KwNMRA==",
    password="open sesame",
)
def decrypt(text: Text, password: Secret) -> str:
    """Decrypt what encrypt gave."""
    from cryptography.exceptions import InvalidTag

    if not text.strip().startswith(_MARK):
        raise ToolError(
            f"It does not start with {_MARK}, so this version's encrypt did not make it."
        )
    try:
        data = base64.urlsafe_b64decode(text.strip().removeprefix(_MARK))
        salt, rest = data[:_SALT_BYTES], data[_SALT_BYTES:]
        opened = _cipher(password, salt).decrypt(
            rest[:_NONCE_BYTES], rest[_NONCE_BYTES:], _MARK.encode()
        )
    except (InvalidTag, ValueError):
        raise ToolError("The password is wrong, or the text has been changed.") from None
    return str(opened.decode())


@contextmanager
def _explained(context: ToolContext) -> Iterator[None]:
    import jwt

    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        try:
            yield
        except (jwt.PyJWTError, ValueError, TypeError) as error:
            raise ToolError(
                f"The token or key was refused: {shorten(one_line(error), 200)}."
            ) from error
    context._notes += [str(doubt.message) for doubt in doubts]


@on_values(
    "security",
    r"(?:sign|create|make|issue|encode|generate)\b.{0,20}\b(?:jwt|web token)",
    idempotent=False,
    claims={"sub": "ada"},
    key="open sesame",
)
def jwt_encode(
    claims: dict[str, Any],
    key: Secret,
    context: ToolContext,
    algorithm: Algorithm = "HS256",
    expires_in_seconds: int | None = None,
) -> Secret:
    """Sign claims as a JSON Web Token."""
    import jwt

    expiry = {} if expires_in_seconds is None else {"exp": int(time.time()) + expires_in_seconds}
    with _explained(context):
        return Secret(jwt.encode(claims | expiry, str(key), algorithm))


@on_values(
    "security",
    r"\bjwt\b|web token|\beyJ",
    idempotent=False,
    token="eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.e30.TGmuiqpNPTlnr_WYHR23X3PgzHAFKzYe57xxWbStm7k",
    key="open sesame",
)
def jwt_decode(
    token: Secret,
    context: ToolContext,
    key: Secret | None = None,
    algorithm: Algorithm = "HS256",
    audience: str | None = None,
    verify: bool = True,
) -> dict[str, Any]:
    """Check a JSON Web Token's signature and expiry, and give its claims."""
    import jwt

    if not verify:
        context.warn("The token was not verified, so anyone may have written these claims.")
    elif key is None:
        raise ToolError("Give the key, or verify=false to read the claims unchecked.")
    with _explained(context):
        return jwt.decode(
            token.strip(),
            str(key or ""),
            [algorithm],
            {"verify_signature": verify},
            audience=audience,
        )
