"""One decoded frame of a video."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from pharynx.errors import PharynxError
from pharynx.media.limits import Limits

_BLACK, _STRETCH = 16, 255 / 219


@dataclass(frozen=True)
class Frame:
    """`stored` is grey as the file has it; `picture` gives it as a viewer shows it.

    `seconds` counts from the first frame, and is None if the file has no timing. `bookmark` is
    where to resume decoding to meet this frame again. `progress` is the share of the file read.
    """

    stored: NDArray[np.uint8]
    seconds: float | None
    bookmark: int | None
    progress: float
    pixel_aspect: float = 1
    quarter_turns: int = 0
    mirrored: bool = False
    first_field: Literal["top", "bottom"] | None = None
    studio_swing: bool = False

    def picture(self, short_side: int | None = None) -> NDArray[np.uint8]:
        """Upright, deinterlaced, with square pixels, and halved while `short_side` allows."""
        rows, columns = self.stored.shape
        # Shrinking the finer axis keeps an absurd aspect from asking for absurd memory.
        width, height = columns * min(1, 1 / self.pixel_aspect), rows * min(1, self.pixel_aspect)
        while short_side and min(width, height) >= 2 * short_side:
            width, height = width / 2, height / 2
        size = max(round(width), 1), max(round(height), 1)
        grey = self.stored
        if self.first_field and rows > 1:
            # One field is one instant, and needs no neighbour, so a seek gives the same picture.
            grey = grey[int(self.first_field == "bottom") :: 2]
        while grey.shape[0] >= 2 * size[1] and grey.shape[1] >= 2 * size[0]:
            grey = _resized(grey, (grey.shape[1] // 2, grey.shape[0] // 2))
        grey = _resized(grey, size)
        if self.studio_swing:
            grey = np.asarray(
                cv2.addWeighted(grey, _STRETCH, grey, 0, -_BLACK * _STRETCH), np.uint8
            )
        if self.quarter_turns:
            grey = np.rot90(grey, self.quarter_turns)
        return np.ascontiguousarray(grey[:, ::-1] if self.mirrored else grey)


def _resized(grey: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    return grey if grey.shape[::-1] == size else np.asarray(cv2.resize(grey, size), np.uint8)


def check_size(width: int, height: int, limits: Limits) -> None:
    if max(width, height) > limits.video_side_px:
        raise PharynxError(
            "too_many_pixels",
            f"The video is {width} x {height} pixels, over the limit of {limits.video_side_px} "
            "a side. Export it at a smaller size.",
        )


def check_length(seconds: float, limits: Limits) -> None:
    if seconds > limits.video_seconds:
        raise PharynxError(
            "too_long",
            f"The video is over the limit of {limits.video_seconds:g} seconds. Send it in parts.",
        )
