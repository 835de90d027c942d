"""Draws the gate's training views, with what is known to be true of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pharynx.analyses.pharyngeal_images.config import BLURS, FLAWS, Flaw
from pharynx.analyses.pharyngeal_images.gate import Floats
from pharynx.analyses.pharyngeal_images.views import Pixels, resized
from pharynx_training.pharyngeal_images.gate import scenes
from pharynx_training.pharyngeal_images.gate.faults import FAULTS, degrade, mean_luma
from pharynx_training.pharyngeal_images.gate.hyperparameters import SIDE

# Focus is the hardest to judge.
DRAWN_FAULTS: list[Flaw] = [*FAULTS, "out_of_focus"]


@dataclass(frozen=True)
class Sample:
    view: Pixels
    flaws: Floats  # for each of FLAWS: 1, 0, or NaN if unknown
    throat: Floats  # its window, or NaN if there is none


def draw(throats: Sequence[Pixels], others: Sequence[Pixels], random: Generator) -> Sample:
    has_throat = random.random() < 0.62
    photo = scenes.pick(throats, random) if has_throat else _negative(throats, others, random)
    photo = scenes.colour_jitter(scenes.warped(photo, random), random)
    if random.random() < 0.08:
        photo = np.ascontiguousarray(np.rot90(photo, int(random.integers(1, 4))))
    far = random.random() < (0.33 if has_throat else 0.08)
    near = random.choice([1, 1, random.uniform(0.75, 1)])
    fill = 0.14 * (0.75 / 0.14) ** random.random() if far else near
    view, place = scenes.framed(photo, fill, int(random.integers(SIDE, 290)), others, random)

    truth = dict.fromkeys(FLAWS, 0.0) if has_throat else _known_of_negative(photo)
    roll = random.random()
    if roll < (0.46 if has_throat else 0.15):
        fault = DRAWN_FAULTS[random.integers(len(DRAWN_FAULTS))]
        # Most are mild, since those settle where the line is drawn.
        degraded = degrade(view, place, fault, random.random() ** 1.6, random)
        # A phone focuses on the teeth and exposes for the face, more readily than for the throat.
        only_there = fault in ("out_of_focus", "too_dark") and random.random() < 0.45
        extent = random.uniform(0.8 if fault == "out_of_focus" else 1, 1.2)
        view = scenes.blended(degraded, view, place.grown(extent)) if only_there else degraded
        truth |= dict.fromkeys(() if fault in BLURS else BLURS, np.nan) | {fault: 1.0}
    elif has_throat and roll > 0.92:
        soft = degrade(view, place, "out_of_focus", random.random(), random)
        view = scenes.blended(view, soft, place.grown(random.uniform(0.8, 1.1)))
    if far and has_throat:
        truth = dict.fromkeys(FLAWS, np.nan)
    return Sample(
        resized(scenes.camera_artefacts(view, random), SIDE, SIDE),
        np.array(list(truth.values()), np.float32),
        np.array(place if has_throat else [np.nan] * 4, np.float32),
    )


def _negative(throats: Sequence[Pixels], others: Sequence[Pixels], random: Generator) -> Pixels:
    roll = random.random()
    if roll < 0.17:
        return scenes.tongue_of(scenes.pick(throats, random), random)
    if roll < 0.23:
        return scenes.behind_the_tongue(scenes.pick(throats, random), random)
    if roll < 0.28:
        return scenes.drawing(SIDE, random)
    # The gate zooms in on whatever looks most like a throat, so every part is a negative.
    return scenes.random_crop(scenes.pick(others, random), 0.22, random)


def _known_of_negative(photo: Pixels) -> dict[Flaw, float]:
    """A small part is blurred once enlarged, and any part may be dark or bright of itself."""
    sharp = 0.0 if min(photo.shape[:2]) >= 0.7 * SIDE else np.nan
    lit = 0.0 if scenes.USUAL_LUMA[0] <= mean_luma(photo) <= scenes.USUAL_LUMA[1] else np.nan
    return dict(zip(FLAWS, (1.0, sharp, sharp, lit, lit, lit), strict=True))
