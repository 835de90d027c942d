"""Tone-maps the HDR video that phones record by default to SDR."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

Transfer = Literal["hlg", "pq"]

# The light of diffuse white (ITU-R BT.2408).
_WHITE_NITS = 203
# ITU-R BT.2407.
_WIDE_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def to_sdr(pixels: NDArray[np.uint8], transfer: Transfer) -> NDArray[np.uint8]:
    """Whatever is brighter than diffuse white is clipped."""
    light = (_nits(np.arange(256) / 255, transfer) / _WHITE_NITS).astype(np.float32)[pixels]
    narrowed = np.asarray(cv2.transform(light, _WIDE_TO_SRGB), np.float32).clip(0, 1)
    return np.asarray(narrowed ** np.float32(1 / 2.4) * 255 + 0.5, np.uint8)


def _nits(signal: NDArray[np.float64], transfer: Transfer) -> NDArray[np.float64]:
    """ITU-R BT.2100, tables 4 and 5, on a display of 1,000 nits and for each colour apart."""
    if transfer == "pq":
        root = signal ** (1 / 78.84375)
        ratio = (root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)
        return np.asarray(10_000 * ratio ** (1 / 0.1593017578125))
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.asarray(1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2)
