"""Short names for what is done again and again to Arrow arrays of text."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Array: TypeAlias = Any
Mask: TypeAlias = NDArray[np.bool_]


def mask(flags: Array) -> Mask:
    return np.asarray(flags.fill_null(False), dtype=bool)


def fits(texts: Array, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def where(keep: Mask, values: Array) -> Array:
    return pc.if_else(pa.array(keep), values, None)


def without(texts: Array, pattern: str) -> Array:
    return pc.replace_substring_regex(texts, pattern, "")


def groups(texts: Array, pattern: str) -> dict[str, Array]:
    """Each named group, missing where the text does not fit."""
    found = pc.extract_regex(texts, f"^(?:{pattern})$")
    return {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}


def tidied(texts: Array) -> Array:
    """With plain single spaces, and full-width digits as plain ones."""
    # Normalising would also make 102 of 10².
    wide = fits(texts, r"[^\p{No}]*[！-～][^\p{No}]*")
    if wide.any():
        texts = pc.if_else(pa.array(wide), pc.utf8_normalize(texts, "NFKC"), texts)
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(texts, r"[\s\pZ]+", " "))


def first(texts: Array, chosen: Mask) -> str:
    return str(texts[int(chosen.argmax())].as_py())
