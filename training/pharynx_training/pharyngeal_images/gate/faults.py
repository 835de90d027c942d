"""Degrades a good photo in each of the ways that the gate must notice."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from pharynx.analyses.pharyngeal_images.config import Flaw
from pharynx.analyses.pharyngeal_images.gate import Floats
from pharynx.analyses.pharyngeal_images.views import Pixels, Window, crop

LUMA = np.array([0.299, 0.587, 0.114], np.float32)

# From the mildest fault to the worst. Lengths are shares of the throat's size.
DEFOCUS_SIGMA = 0.01, 0.04
MOTION_LENGTH = 0.07, 0.2
DARK_LUMA = 33, 6
BRIGHT_LUMA = 207, 248
FOG_OPACITY = 0.45, 0.85


def degrade(
    pixels: Pixels, throat: Window, fault: Flaw, severity: float, random: Generator
) -> Pixels:
    """`severity` runs from 0 to 1. It holds within `throat`, whatever lies around."""
    return as_pixels(FAULTS[fault](pixels.astype(np.float32), throat, severity, random))


def as_pixels(values: Floats) -> Pixels:
    return (values + 0.5).clip(0, 255).astype(np.uint8)


def blurred(values: Floats, sigma: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)


def smooth_noise(shape: tuple[int, ...], cells: int, random: Generator) -> Floats:
    """About -1 to 1, with one channel."""
    coarse = random.uniform(-1, 1, (cells, cells)).astype(np.float32)
    fine = cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.asarray(fine, np.float32)[..., None]


def mean_luma(values: Floats | Pixels) -> float:
    return float(values[::4, ::4].reshape(-1, 3).mean(0) @ LUMA)


def _between(ends: tuple[float, float], severity: float) -> float:
    return float(ends[0] * (ends[1] / ends[0]) ** severity)


def _size(values: Floats, throat: Window) -> float:
    return float(np.sqrt(throat.area * values.shape[0] * values.shape[1]))


def _convolved(values: Floats, kernel: Floats) -> Floats:
    return np.asarray(cv2.filter2D(values, -1, kernel / kernel.sum()), np.float32)


def _defocus(values: Floats, throat: Window, severity: float, random: Generator) -> Floats:
    sigma = _between(DEFOCUS_SIGMA, severity) * _size(values, throat)
    if random.random() < 0.5:
        return blurred(values, sigma)
    # A lens spreads a point into a disc, here one with the same variance.
    steps = np.arange(-round(2 * sigma) - 1, round(2 * sigma) + 2, dtype=np.float32)
    return _convolved(values, (2 * sigma + 0.5 - np.hypot(steps, steps[:, None])).clip(0, 1))


def _motion(values: Floats, throat: Window, severity: float, random: Generator) -> Floats:
    length = _between(MOTION_LENGTH, severity) * _size(values, throat)
    along, radius = np.linspace(-0.5, 0.5, 200), int(0.7 * length) + 2
    path = (along + 1j * random.choice([0, random.uniform(-0.6, 0.6)]) * along**2) * length
    path = path * np.exp(1j * random.uniform(0, 2 * np.pi))
    edges = np.arange(-radius - 0.5, radius + 1)
    return _convolved(values, np.histogram2d(path.imag, path.real, edges)[0].astype(np.float32))


def _dark(values: Floats, throat: Window, severity: float, random: Generator) -> Floats:
    gamma = float(random.choice([1, random.uniform(1, 1.8)]))
    curved = np.asarray(255 * (values / 255) ** gamma, np.float32)
    gain = _between(DARK_LUMA, severity) / max(mean_luma(crop(as_pixels(curved), throat)), 1)
    grain = random.standard_normal(values.shape, np.float32) * float(random.choice([0, 1, 3]))
    return np.asarray(curved * min(gain, 1) + grain, np.float32)


def _bright(values: Floats, throat: Window, severity: float, random: Generator) -> Floats:
    wanted, flare = _between(BRIGHT_LUMA, severity), float(random.choice([2, 20, 80]))
    sample = crop(as_pixels(values), throat)[::8, ::8].reshape(-1, 3) + np.float32(flare)
    gains = np.geomspace(1, 40, 80, dtype=np.float32)
    lumas = (sample * gains[:, None, None]).clip(0, 255).mean(1) @ LUMA
    return (values + flare) * float(np.interp(wanted, lumas, gains))


def _fog(values: Floats, throat: Window, severity: float, random: Generator) -> Floats:
    patchy = float(random.choice([0, 0.12])) * smooth_noise(values.shape, 4, random)
    opacity = (_between(FOG_OPACITY, severity) + patchy).clip(0, 1)
    veil = (random.uniform(170, 255) + random.uniform(-10, 10, 3)).astype(np.float32)
    if random.random() < 0.6:
        glow = blurred(values, random.uniform(0.003, 0.02) * _size(values, throat))
        values = values + (glow - values) * random.uniform(0.3, 1)
    return np.asarray(values + (veil - values) * opacity, np.float32)


FAULTS: dict[Flaw, Callable[[Floats, Window, float, Generator], Floats]] = {
    "out_of_focus": _defocus,
    "motion_blur": _motion,
    "too_dark": _dark,
    "too_bright": _bright,
    "fog": _fog,
}
