"""Views for the locator: heads, and as negatives wrongly oriented heads and other things."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from pharynx.analyses.vfss.config import Floats
from pharynx.analyses.vfss.views import LOCATOR_SIDE, Grey, Grid, Pose, equalisation_lut, head_grid
from pharynx_training.distributions import log_uniform
from pharynx_training.vfss.simulator.canvas import (
    SHAPE,
    blank,
    clouds,
    oval,
    paint,
    scatter,
)
from pharynx_training.vfss.simulator.device import Field, Recorder
from pharynx_training.vfss.simulator.scenario import draw_delay, draw_swallow
from pharynx_training.vfss.simulator.skulls import Skull
from pharynx_training.vfss.simulator.study import Study

SIDE = 176


@dataclass(frozen=True)
class Still:
    """A whole frame. `pose` is in its pixels, and None if it shows no head from the side."""

    picture: Grey
    pose: Pose | None


def pose_on(grid: Grid, pose: Pose) -> Pose:
    return Pose((pose.origin - grid.corner) / grid.step, pose.forward / grid.step)


def draw_still(rng: Generator, skulls: Sequence[Skull]) -> Still:
    swallow = draw_swallow(rng, 0, draw_delay(rng))
    study = Study(rng, skulls, [swallow], np.array([swallow.hyoid_s + rng.normal(0, 1.5)]))
    width = 2 * study.field.radius * rng.uniform(0.8, 1.25)
    grid = Grid.around(study.field.centre, width / SIDE, SIDE, SIDE)
    return Still(next(study.film(grid)).picture, pose_on(grid, study.pose(0)))


def draw_negative(rng: Generator) -> Still:
    """Organs, ribs and vessels under a fluoroscope, or the bars and blocks of a test card."""
    centre, layer = -10 + 20j, blank()
    layer += rng.uniform(0, 1.2) + rng.uniform(0, 0.4) * clouds(rng, log_uniform(rng, 4, 90))
    for _ in range(rng.integers(8)):
        outline = centre + scatter(rng, 50) + scatter(rng, rng.uniform(10, 70), 5)
        paint(layer, outline, rng.uniform(-0.6, 1), log_uniform(rng, 0.5, 12))
    for _ in range(rng.integers(12)):
        course = centre + scatter(rng, 40) + scatter(rng, 25, 6).cumsum()
        paint(layer, course, rng.uniform(0.1, 1.2), 1, line=log_uniform(rng, 1.5, 12))
    for _ in range(rng.integers(60) * (rng.random() < 0.4)):
        at, (width, height) = centre + scatter(rng, 60)[0], rng.uniform(4, 60, 2)
        lump = oval(at, width, height, rng.uniform(0, 3))
        paint(layer, lump, rng.normal(0, 0.4), rng.uniform(0, 2))
    grid = Grid.around(centre, 1.4, SIDE, SIDE)
    recorder = Recorder(rng, Field(rng), grid, np.zeros(1))
    top, left = ((side - SIDE) // 2 for side in SHAPE)
    picture = recorder.record(layer[top : top + SIDE, left : left + SIDE].copy(), 0, [])
    for _ in range(rng.integers(25) * (rng.random() < 0.3)):
        corners = rng.integers(-20, SIDE + 20, (2, 2)).tolist()
        cv2.rectangle(picture, corners[0], corners[1], int(rng.integers(256)), -1)
    return Still(picture, None)


def draw_view(rng: Generator, still: Still) -> tuple[Floats, Pose | None]:
    """Either of the two crops that the service uses: the whole frame, or close up."""
    picture, pose = still.picture, still.pose
    if pose and rng.random() < 0.55:
        rough = pose.perturbed(scatter(rng, 8)[0], complex(scatter(rng, 0.13)[0]))
        grid = head_grid(rough)
    else:
        step = SIDE / LOCATOR_SIDE * log_uniform(rng, 0.8, 1.6) * cmath.exp(rng.normal(0, 0.1) * 1j)
        centre = (0.5 + 0.5j + scatter(rng, 0.08)[0]) * SIDE
        grid = Grid.around(centre, step, LOCATOR_SIDE, LOCATOR_SIDE)
    view = _augmented(rng, grid.sample(picture))
    pose = pose and pose_on(grid, pose)
    if rng.random() < (0.3 if pose else 0.7):
        view, pose = _wrong_orientation(rng, view), None
    return equalisation_lut(view)[view], pose


def _augmented(rng: Generator, view: Grey) -> Grey:
    """Shading, texture and masks that the simulator does not draw."""
    shade = view.astype(np.float32) / 255
    shade **= np.exp(rng.normal(0, 0.3))
    texture = rng.uniform(0, 0.2) * clouds(rng, 30, view.shape)
    texture += rng.uniform(0, 0.1) * clouds(rng, rng.uniform(2, 8), view.shape)
    shade *= np.exp(texture * (1 - shade))
    if rng.random() < 0.25:
        top, left = rng.integers(-20, LOCATOR_SIDE, 2)
        height, width = rng.integers(21, 36, 2)
        shade[max(top, 0) : top + height, max(left, 0) : left + width] = rng.random() ** 2
    return np.asarray(shade.clip(0, 1) * 255 + 0.5, np.uint8)


def _wrong_orientation(rng: Generator, view: Grey) -> Grey:
    kind = rng.choice(5, p=[0.3, 0.25, 0.2, 0.12, 0.13])
    if kind == 3:
        return np.rot90(view[:, :: rng.choice([-1, 1])], int(rng.integers(1, 4)))
    if kind == 4:
        # Two like halves stand in for a view from the front.
        fold = rng.integers(25, 70)
        half = view[:, fold:] if rng.random() < 0.5 else view[:, fold::-1]
        half = np.pad(half, ((0, 0), (0, LOCATOR_SIDE)), "edge")[:, : LOCATOR_SIDE // 2]
        return np.hstack([half[:, ::-1], half])
    mirrored = view[:, ::-1] if kind in (0, 2) else view
    return ~mirrored if kind in (1, 2) else mirrored
