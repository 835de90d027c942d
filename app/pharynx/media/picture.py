"""A decoded still picture."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field

ScaleSource = Literal["calibrated", "pixel_spacing", "detector", "scanned_film", "caller", "review"]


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

    def grey_squared(self) -> NDArray[np.uint8]:
        image = Image.fromarray(self.pixels).convert("L")
        if self.pixel_aspect != 1:
            # Shrinking the finer axis keeps an absurd aspect from asking for absurd memory.
            width = image.width * min(1, 1 / self.pixel_aspect)
            height = image.height * min(1, self.pixel_aspect)
            image = image.resize((max(1, round(width)), max(1, round(height))))
        return np.asarray(image)


def to_bytes(values: NDArray[Any], black: float, white: float) -> NDArray[np.uint8]:
    scaled = np.nan_to_num(values.astype(np.float32), copy=False, nan=black)
    scaled -= black
    scaled *= 255 / (white - black) if white > black else 0
    return np.asarray(scaled.clip(0, 255, out=scaled).round(out=scaled), np.uint8)


def by_range_in_use(values: NDArray[Any], padding: float) -> NDArray[np.uint8]:
    """Stretches the values that occur over 8 bits. Pixels equal to `padding` do not count."""
    used = values[(values != padding) & np.isfinite(values)]
    if not used.size or used.min() == used.max():
        used = values
    return to_bytes(values, float(used.min()), float(used.max()))
