"""One decoded frame of a video."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from pharynx.errors import PharynxError
from pharynx.media.hdr import Transfer, to_sdr
from pharynx.media.limits import Limits

_BLACK, _STRETCH = 16, 255 / 219
# A phone's slow motion.
_MAX_FPS = 240


@dataclass(frozen=True)
class Frame:
    """`stored` is grey as the file has it; `picture` gives it as a viewer shows it.

    `seconds` counts from the first frame, and is None if the file has no timing. `seek_point` is
    where to resume decoding to meet this frame again. `progress` is the share of the file read.
    """

    stored: NDArray[np.uint8]
    seconds: float | None
    seek_point: int | None
    progress: float
    pixel_aspect: float = 1
    quarter_turns: int = 0
    mirrored: bool = False
    first_field: Literal["top", "bottom"] | None = None
    studio_swing: bool = False
    # The stored frame in RGB. Few frames are wanted so, and converting costs more than decoding.
    colour: Callable[[], NDArray[np.uint8]] | None = None
    hdr: Transfer | None = None
    # The camera's frames a second, where the file says that it plays at another speed.
    captured_fps: float | None = None
    # Whether `seconds` is from the X-ray device's clock, and not a recorder's.
    timed_at_exposure: bool = False

    def in_colour(self, short_side: int | None = None) -> NDArray[np.uint8]:
        """`picture`, in RGB."""
        if self.colour is None:
            return np.dstack([self.picture(short_side)] * 3)
        pixels = replace(self, stored=self.colour(), studio_swing=False).picture(short_side)
        return to_sdr(pixels, self.hdr) if self.hdr else pixels

    def picture(self, short_side: int | None = None) -> NDArray[np.uint8]:
        """Upright, deinterlaced, with square pixels, and halved while `short_side` allows."""
        rows, columns = self.stored.shape[:2]
        # Shrinking the finer axis keeps an absurd aspect from asking for absurd memory.
        width, height = columns * min(1, 1 / self.pixel_aspect), rows * min(1, self.pixel_aspect)
        while short_side and min(width, height) >= 2 * short_side:
            width, height = width / 2, height / 2
        size = max(round(width), 1), max(round(height), 1)
        pixels = self.stored
        if self.first_field and rows > 1:
            # One field is one instant, and needs no neighbour, so a seek gives the same picture.
            pixels = pixels[int(self.first_field == "bottom") :: 2]
        while pixels.shape[0] >= 2 * size[1] and pixels.shape[1] >= 2 * size[0]:
            pixels = _resized(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
        pixels = _resized(pixels, size)
        if self.studio_swing:
            pixels = np.asarray(
                cv2.addWeighted(pixels, _STRETCH, pixels, 0, -_BLACK * _STRETCH), np.uint8
            )
        if self.quarter_turns:
            pixels = np.rot90(pixels, self.quarter_turns)
        return np.ascontiguousarray(pixels[:, ::-1] if self.mirrored else pixels)


def _resized(pixels: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    return pixels if pixels.shape[1::-1] == size else np.asarray(cv2.resize(pixels, size), np.uint8)


def check_size(width: int, height: int, limits: Limits) -> None:
    if max(width, height) > limits.video_side_px:
        raise PharynxError(
            "too_many_pixels",
            f"The video is {width} x {height} pixels, over the limit of {limits.video_side_px} "
            "a side. Export it at a smaller size.",
        )


def check_count(frames: int, limits: Limits) -> None:
    if frames > (most := round(limits.video_seconds * _MAX_FPS)):
        message = f"The video is over the limit of {most} frames. Send it in parts."
        raise PharynxError("too_long", message)


def check_length(seconds: float, limits: Limits) -> None:
    if seconds > limits.video_seconds:
        raise PharynxError(
            "too_long",
            f"The video is over the limit of {limits.video_seconds:g} seconds. Send it in parts.",
        )
