"""Drawn throats of simulated patients. Illness shows as more vessels on the back wall."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from pharynx.analyses.pharyngeal_images.gate import Floats
from pharynx.analyses.pharyngeal_images.views import Pixels
from pharynx_training.pharyngeal_images.gate.faults import as_pixels, blurred, smooth_noise
from pharynx_training.pharyngeal_images.train import HISTORY
from pharynx_training.scores.simulation import Patient, Simulator

WIDTH, HEIGHT = 560, 480


def draw_throat(patient: Patient, random: Generator) -> Pixels:
    y, x = np.mgrid[0 : 1 : HEIGHT * 1j, -0.5 : 0.5 : WIDTH * 1j].astype(np.float32)
    x += random.normal(0, 0.02) + 0.012 * smooth_noise(x.shape, 5, random)[..., 0]
    y += random.normal(0, 0.02) + 0.012 * smooth_noise(x.shape, 5, random)[..., 0]
    flesh = (np.array([205, 112, 108]) + random.normal(0, 6, 3)).astype(np.float32)

    # Each shape is a distance: below zero inside it.
    def arch(half_width: float, top: float) -> Floats:
        distance = (np.hypot(x / half_width, (y - 0.78) / (0.78 - top)) - 1) * half_width
        return np.asarray(distance, np.float32)

    tip, girth = random.uniform(0.42, 0.52), random.uniform(0.045, 0.06)
    uvula = np.hypot(x, (y - tip + girth).clip(0)) - girth - 2.2 * (tip - 0.08 - y).clip(0) ** 2
    front, back = arch(random.uniform(0.36, 0.42), 0.2), arch(random.uniform(0.23, 0.29), 0.26)
    tongue = random.uniform(0.72, 0.8) + 0.9 * (np.abs(x) - 0.1) ** 2 - y
    count = 6 + (patient.age - 20) / 10 + 30 * patient.evident_illness
    picture = flesh * 0.68 * (1 - _vessels(random.poisson(count), random) * [0.15, 0.65, 0.55])
    for shape, colour in (
        (np.minimum(-back, uvula), flesh * [0.88, 0.72, 0.74]),
        (np.minimum(-front, uvula), flesh),
        (tongue, flesh * [1.05, 1.3, 1.35]),
    ):
        picture = _in_front(picture.astype(np.float32), shape, colour)
    for cells, depth in (6, 0.07), (40, 0.025), (200, 0.025):
        picture *= 1 + depth * smooth_noise(x.shape, cells, random)
    glints = smooth_noise(x.shape, 150, random) + 0.25 * smooth_noise(x.shape, 7, random) - 1.25
    lamp = 1.05 - 0.7 * (x**2 + (y - 0.55) ** 2)
    return as_pixels(picture * lamp[..., None] + 900 * glints.clip(0))


def _in_front(picture: Floats, shape: Floats, colour: Floats) -> Floats:
    """Rounded at its edge, and casting a shadow on what lies behind."""
    distance = shape[..., None]
    shadow = 1 - 0.6 * np.exp(-distance.clip(0) / 0.03)
    surface = colour * (1 - 0.25 * np.exp(distance.clip(None, 0) / 0.025))
    cover = (0.5 - distance / 0.006).clip(0, 1)
    return np.asarray(cover * surface + (1 - cover) * picture * shadow, np.float32)


def _vessels(count: int, random: Generator) -> Floats:
    lines = np.zeros((HEIGHT, WIDTH), np.uint8)
    for _ in range(count):
        heading = np.pi / 2 + random.normal(0, 0.6) + random.normal(0, 0.45, 30).cumsum()
        start = random.uniform([0.28, 0.25], [0.72, 0.65]) * [WIDTH, HEIGHT]
        path = start + 4 * np.stack([np.cos(heading), np.sin(heading)], 1).cumsum(0)
        cv2.polylines(lines, [path.astype(np.int32)], False, [255], 2, cv2.LINE_AA)
    return blurred(np.divide(lines, 255, dtype=np.float32), 1)[..., None]


def _write(stem: Path, patient: Patient, random: Generator) -> list[Path]:
    paths = [stem.with_name(f"{stem.name}-{n + 1}.jpg") for n in range(random.integers(1, 4))]
    for path in paths:
        path.write_bytes(cv2.imencode(".jpg", draw_throat(patient, random)[..., ::-1])[1].tobytes())
    return paths


# The gate may rightly refuse a drawing, so the manifest accepts each as a reviewer would.
SIMULATOR = Simulator(HISTORY, _write, {"accepted": "yes"})
