"""The figure that a chart is, with fonts for its labels."""

import base64
import io
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache, cached_property

import matplotlib
from matplotlib import font_manager, ft2font
from matplotlib.figure import Figure

_NOTO = dict.fromkeys(
    ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "FULLWIDTH", "IDEOGRAPHIC"), "Sans CJK"
)
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Chart(Figure):
    """pyplot does not know of it, so that it is shown once and never piles up."""

    summary = "A chart"

    def __repr__(self) -> str:
        return self.summary

    __str__ = __repr__

    def rendered(self, file_format: str) -> bytes:
        stream = io.BytesIO()
        options = {"metadata": _UNDATED[file_format]} if file_format in _UNDATED else {}
        with warnings.catch_warnings(), matplotlib.rc_context({"svg.hashsalt": "nbagent"}):
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # said once, as drawn
            self.savefig(stream, format=file_format, **options)  # type: ignore[arg-type]
        return stream.getvalue()

    @cached_property
    def png(self) -> str:
        """In base 64, as it was first drawn."""
        return base64.b64encode(self.rendered("png")).decode()

    def _repr_png_(self) -> bytes:
        return self.rendered("png")


@cache
def _characters(path: str) -> frozenset[str]:
    try:
        return frozenset(map(chr, ft2font.FT2Font(path).get_charmap()))
    except (OSError, RuntimeError, ValueError):
        return frozenset()


def fonts_for(texts: Iterable[str]) -> tuple[list[str], str | None]:
    """The families to draw with, and a warning if some character is in none that is installed."""
    families = list(matplotlib.rcParams["font.family"])
    lacking = {c for text in texts for c in text if c.isprintable() and not c.isspace()}
    lacking -= _characters(font_manager.findfont(font_manager.FontProperties()))
    for font in (
        sorted(font_manager.fontManager.ttflist, key=lambda font: font.name) if lacking else ()
    ):
        # The last resort has a box for every character.
        usable = font.style == "normal" and not any(
            n in font.name for n in ("Last Resort", "Color")
        )
        if usable and lacking and lacking & _characters(font.fname):
            families.append(font.name)
            lacking -= _characters(font.fname)
    if not lacking:
        return families, None
    script = unicodedata.name(min(lacking), "?").split()[0].partition("-")[0]
    is_letter = unicodedata.category(min(lacking))[0] in "LM"
    font_name = _NOTO.get(script, f"Sans {script.title()}" if is_letter else "Emoji")
    return families, (
        f"No installed font has {''.join(sorted(lacking)[:8])}, so the chart shows boxes for them. "
        f"Install the font Noto {font_name}, clear Matplotlib's font cache, and restart the kernel."
    )
