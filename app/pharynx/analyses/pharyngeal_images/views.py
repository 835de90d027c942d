"""Crops a network's input from a photo, for training and serving alike."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]


class Window(NamedTuple):
    """A part of a picture, in shares of its width and height."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    def within(self, outer: "Window") -> "Window":
        """From shares of `outer` to shares of the picture."""
        left, right = (outer.left + x * outer.width for x in (self.left, self.right))
        top, bottom = (outer.top + y * outer.height for y in (self.top, self.bottom))
        return Window(left, top, right, bottom)

    def grown(self, factor: float) -> "Window":
        margin = (factor - 1) / 2
        return Window(-margin, -margin, 1 + margin, 1 + margin).within(self)

    def clipped(self) -> "Window":
        return Window(*(min(max(float(edge), 0), 1) for edge in self))


WHOLE = Window()


def crop(pixels: Pixels, window: Window) -> Pixels:
    """Never empty."""
    rows, columns = pixels.shape[:2]
    top, left = (
        min(round(window.top * rows), rows - 1),
        min(round(window.left * columns), columns - 1),
    )
    bottom, right = round(window.bottom * rows), round(window.right * columns)
    return pixels[top : max(bottom, top + 1), left : max(right, left + 1)]


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    # Halving first has a fast path, and an exact average over a large area has none.
    while pixels.shape[1] >= 4 * width and pixels.shape[0] >= 4 * height:
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = _resized(pixels[: 2 * rows, : 2 * columns], columns, rows, cv2.INTER_AREA)
    shrunk = min(width, pixels.shape[1]), min(height, pixels.shape[0])
    return _resized(_resized(pixels, *shrunk, cv2.INTER_AREA), width, height, cv2.INTER_CUBIC)


def _resized(pixels: Pixels, width: int, height: int, method: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def view_of(pixels: Pixels, window: Window, side: int) -> Pixels:
    """Squeezed into a square."""
    return resized(crop(pixels, window), side, side)


def network_input(view: Pixels) -> NDArray[np.float32]:
    """RGB from 0 to 1. Each network does its own normalising."""
    return np.ascontiguousarray(view.transpose(2, 0, 1)[None], np.float32) / np.float32(255)
