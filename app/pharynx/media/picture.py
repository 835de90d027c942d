"""A decoded still picture."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field

ScaleSource = Literal[
    "calibrated", "pixel_spacing", "detector", "scanned_film", "caller", "review", "ruler"
]


class Scale(BaseModel):
    mm_per_px: float = Field(description="The width of one pixel.")
    source: ScaleSource


@dataclass(frozen=True)
class Picture:
    """Upright, 8-bit grey or RGB, as a viewer shows it.

    `width` and `height` are the frame that marks refer to. `pixels` covers that whole frame but
    may be smaller. `pixel_aspect` is a frame pixel's height over its width.
    """

    pixels: NDArray[np.uint8]
    width: int
    height: int
    pixel_aspect: float = 1
    scale: Scale | None = None
    colour_profile: bytes | None = None

    def grey_squared(self) -> NDArray[np.uint8]:
        image = Image.fromarray(self.pixels).convert("L")
        if self.pixel_aspect != 1:
            # Shrinking the finer axis keeps an absurd aspect from asking for absurd memory.
            width = image.width * min(1, 1 / self.pixel_aspect)
            height = image.height * min(1, self.pixel_aspect)
            image = image.resize((max(1, round(width)), max(1, round(height))))
        return np.asarray(image)


def to_uint8(values: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    scaled = np.nan_to_num(values.astype(np.float32), copy=False, nan=black)
    scaled -= black
    scaled *= 255 / (white - black) if white > black else 0
    return np.asarray(scaled.clip(0, 255, out=scaled).round(out=scaled), np.uint8)


def scale_by_bit_depth(values: NDArray[Any]) -> NDArray[np.uint8]:
    """White is that of 16 bits, or of 12 if no value needs more."""
    return to_uint8(values, 0, 2**16 - 1 if values.max() >= 2**12 else 2**12 - 1)


def stretch_contrast(values: NDArray[Any], padding: float = math.nan) -> NDArray[np.uint8]:
    """Stretches the values that the picture uses over 8 bits. `padding` is not one of them."""
    stride = max(1, max(values.shape) // 1000)
    levels = np.unique(values[::stride, ::stride]).astype(float)
    levels = levels[np.isfinite(levels) & (levels != padding)]
    if len(levels) < 2:
        return to_uint8(values, float(values.min()), float(values.max()))
    # Lettering, borders and hot pixels lie beyond a wide gap, and would crush the rest.
    while len(levels) > 16:
        gaps = np.diff(levels)
        if gaps.max() < (levels[-1] - levels[0]) / 3:
            break
        levels = max(np.split(levels, [gaps.argmax() + 1]), key=len)
    return to_uint8(values, levels[0], levels[-1])
