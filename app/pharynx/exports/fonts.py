"""The fonts of the PDF. They come from pip, so a report is the same on every machine."""

import re
from importlib.resources import files

import typst
from fontTools.ttLib import TTFont

PACKAGES = "manimgx_fonts", "manimgx_fonts_cjk"
# Joiners, direction marks and variation selectors steer the shaping, and need no glyph.
_NEEDS_GLYPH = re.compile(r"[^\s\u200b-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef]")


class Fonts:
    def __init__(self) -> None:
        self.for_typst = typst.Fonts(
            include_system_fonts=False,
            include_embedded_fonts=False,
            font_paths=[str(files(name)) for name in PACKAGES],
        )
        self._drawable: set[int] = set()
        for path in {font.path for font in self.for_typst.fonts()}:
            with TTFont(path, fontNumber=0, lazy=True) as font:
                self._drawable.update(font.getBestCmap())

    def legible(self, text: str) -> str:
        """Names a character that no font has, since a blank box could be any patient's."""

        def drawn(match: re.Match[str]) -> str:
            code = ord(match[0])
            return match[0] if code in self._drawable else f"[U+{code:04X}]"

        return _NEEDS_GLYPH.sub(drawn, text)
