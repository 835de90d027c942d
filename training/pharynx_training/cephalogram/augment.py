"""Data augmentation, so that two devices' films generalise to others."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pharynx.analyses.cephalogram.film import Floats, Planes
from pharynx_training.distributions import log_uniform


def smooth_noise(random: Generator, size: tuple[int, int], knots: int, planes: int = 1) -> Planes:
    coarse = random.standard_normal((knots, knots, planes), np.float32)
    return np.asarray(cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC), np.float32)


def random_affine(random: Generator, amount: float) -> Floats:
    """A slight change of proportions about the origin."""
    transform = np.eye(3)
    transform[:2, :2] += random.normal(0, amount, (2, 2))
    return transform


def warp_points(points: Floats, warp: Planes) -> Floats:
    """Where points appear in a view whose pixels are displaced by `warp`."""
    moved = points
    for _ in range(6):
        at = (moved[None] - 0.5).astype(np.float32)
        shift = cv2.remap(
            warp, at[..., 0], at[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        moved = points - shift[0]
    return moved


def augment_intensity(random: Generator, grey: Planes) -> Planes:
    """Another exposure, tone curve, edge filter, sharpness and noise."""
    size = grey.shape[1], grey.shape[0]
    tone: NDArray[Any] = grey / 255
    if random.random() < 0.35:
        surround = cv2.GaussianBlur(tone, (0, 0), log_uniform(random, 1, 10))
        tone = tone + (tone - surround) * random.uniform(0.2, 2)
    if random.random() < 0.5:
        tone = tone * (1 + 0.12 * smooth_noise(random, size, 3))
    tone = np.clip(tone * random.uniform(0.85, 1.1), 0, 1) ** log_uniform(random, 0.6, 1.7)
    if random.random() < 0.4:
        curve = np.cumsum(np.r_[0, random.uniform(0.35, 1, 5)])
        tone = np.interp(tone, np.linspace(0, 1, 6), curve / curve[-1]).astype(np.float32)
    if random.random() < 0.2:
        tone = cv2.GaussianBlur(tone, (0, 0), random.uniform(0.4, 1.1))
    if random.random() < 0.35:
        tone = tone + random.standard_normal(tone.shape, np.float32) * random.uniform(0, 0.02)
    return np.asarray(np.clip(tone, 0, 1) * 255, np.float32)


def add_clutter(random: Generator, grey: Planes) -> None:
    """Rulers, ear rods, lettering and masked-out names, drawn in place."""
    height, width = grey.shape
    canvas = np.zeros(grey.shape, np.uint8)
    for _ in range(random.integers(1, 4)):
        x, y = int(random.integers(width)), int(random.integers(height))
        reach = random.uniform(0.03, 0.2, 2) * width
        corner = int(x + reach[0]), int(y + reach[1])
        match random.integers(4):
            case 0:
                cv2.rectangle(canvas, (x, y), corner, 255, cv2.FILLED)
            case 1:
                cv2.line(canvas, (x, y), (corner[0], int(random.integers(height))), 255, 1)
            case 2:
                cv2.circle(canvas, (x, y), int(reach[0] / 3), 255, 2)
            case _:
                text = str(random.integers(10**6))
                cv2.putText(canvas, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, width / 600, 255)
    grey += (random.choice([0, 255, 255]) - grey) * (canvas / 255 * random.uniform(0.5, 1))


def crop_edges(random: Generator, on_film: NDArray[np.bool_], keep: Floats) -> None:
    """Cuts the film short on random sides, in place, sparing the points in `keep`."""
    height, width = on_film.shape
    left, top = np.clip(keep.min(0), 0, None)
    right, bottom = np.minimum(keep.max(0), [width, height])
    cuts = random.random(4) * (random.random(4) < 0.5)
    on_film[:, : int(left * cuts[0])] = False
    on_film[: int(top * cuts[1])] = False
    on_film[:, int(width - (width - right) * cuts[2]) + 1 :] = False
    on_film[int(height - (height - bottom) * cuts[3]) + 1 :] = False


def add_border(random: Generator, grey: Planes, on_film: NDArray[np.bool_]) -> None:
    """Fills the space around the film, in place, as a screenshot or a scan would."""
    grey[~on_film] = random.choice([0, 0, 255, random.uniform(0, 255)])
    on_film[:] = True
