"""Typesets reports. It decodes media, so it lives in a child process."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import typst
from pydantic import BaseModel

from pharynx.analyses.case import Case
from pharynx.analyses.registry import ANALYSES
from pharynx.exports.fonts import Fonts
from pharynx.exports.pictures import frame_picture, sound_picture
from pharynx.exports.report import Figure, Report
from pharynx.media.audio_reading import read_audio
from pharynx.media.limits import Limits

LAYOUT = Path(__file__).with_name("layout")


class Printer:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._fonts = Fonts()
        self._typst = typst.Compiler(
            LAYOUT / "report.typ", root=LAYOUT, font_paths=self._fonts.for_typst
        )

    def pdf(
        self,
        report: Report,
        kind: str,
        marks: BaseModel | None,
        files: Sequence[Path],
        folder: Path,
    ) -> bytes:
        case = Case(ANALYSES[kind].form(), files, limits=self._limits, folder=folder)
        figures = report.section.figures
        shown = {figure.frame for figure in figures if figure.frame is not None}
        frames = {number: ANALYSES[kind].frame(marks, case, number) for number in shown}
        return self.typeset(report, [self._picture(figure, frames, case) for figure in figures])

    def typeset(self, report: Report, pictures: Sequence[bytes]) -> bytes:
        """All goes in as data: no text can become markup, and no picture is written to disk."""
        inputs = {
            "report": self._fonts.legible(report.model_dump_json()),
            "pictures": json.dumps([list(picture) for picture in pictures]),
        }
        return cast(bytes, self._typst.compile(format="pdf", sys_inputs=inputs))

    def _picture(self, figure: Figure, frames: dict[int, bytes], case: Case[Any]) -> bytes:
        if figure.frame is None:
            return sound_picture(read_audio(case.files[0], self._limits), figure.aspect)
        return frame_picture(frames[figure.frame], figure)
