"""Draws the gate's training views, with what is known to be true of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from pharynx.analyses.pharyngeal_images.gate import Floats
from pharynx.analyses.pharyngeal_images.recipe import BLURS, FLAWS, Flaw
from pharynx.analyses.pharyngeal_images.views import Pixels, Window, resized
from pharynx_training.pharyngeal_images.gate import scenes
from pharynx_training.pharyngeal_images.gate.faults import FAULTS, mean_luma, spoil
from pharynx_training.pharyngeal_images.gate.plan import SIDE


@dataclass(frozen=True)
class Sample:
    view: Pixels
    flaws: Floats  # for each of FLAWS: 1, 0, or NaN if unknown
    throat: Floats  # its window, or NaN if there is none


def draw(throats: Sequence[Pixels], others: Sequence[Pixels], random: Generator) -> Sample:
    has_throat = random.random() < 0.62
    photo = scenes.pick(throats, random) if has_throat else _negative(throats, others, random)
    photo = scenes.exposed(scenes.warped(photo, random), random)
    if random.random() < 0.08:
        photo = np.ascontiguousarray(np.rot90(photo, int(random.integers(1, 4))))
    far = random.random() < (0.33 if has_throat else 0.08)
    near = random.choice([1, 1, random.uniform(0.75, 1)])
    fill = 0.14 * (0.75 / 0.14) ** random.random() if far else near
    view, place = scenes.framed(photo, fill, int(random.integers(SIDE, 290)), others, random)

    truth = dict.fromkeys(FLAWS, 0.0) if has_throat else _known_of_negative(photo)
    if random.random() < (0.42 if has_throat else 0.15):
        fault = list(FAULTS)[random.integers(len(FAULTS))]
        # Most are mild, since those settle where the line is drawn.
        spoilt = spoil(view, place, fault, random.random() ** 1.6, random)
        # A well-lit face around a dark throat is the commonest way to fail.
        only_there = far and fault == "too_dark" and random.random() < 0.5
        view = np.where(_mask(view, place), spoilt, view) if only_there else spoilt
        truth |= dict.fromkeys(() if fault in BLURS else BLURS, np.nan) | {fault: 1.0}
    if far and has_throat:
        truth = dict.fromkeys(FLAWS, np.nan)
    return Sample(
        resized(scenes.saved(view, random), SIDE, SIDE),
        np.array(list(truth.values()), np.float32),
        np.array(place if has_throat else [np.nan] * 4, np.float32),
    )


def _negative(throats: Sequence[Pixels], others: Sequence[Pixels], random: Generator) -> Pixels:
    lot = random.random()
    if lot < 0.17:
        return scenes.tongue_of(scenes.pick(throats, random), random)
    if lot < 0.23:
        return scenes.behind_the_tongue(scenes.pick(throats, random), random)
    if lot < 0.28:
        return scenes.drawing(SIDE, random)
    # The gate zooms in on whatever looks most like a throat, so every part is a negative.
    return scenes.part_of(scenes.pick(others, random), 0.22, random)


def _known_of_negative(photo: Pixels) -> dict[Flaw, float]:
    """A small part is blurred once enlarged, and any part may be dark or bright of itself."""
    sharp = 0.0 if min(photo.shape[:2]) >= 0.7 * SIDE else np.nan
    lit = 0.0 if scenes.USUAL_LUMA[0] <= mean_luma(photo) <= scenes.USUAL_LUMA[1] else np.nan
    return dict(zip(FLAWS, (1.0, sharp, sharp, lit, lit, lit), strict=True))


def _mask(view: Pixels, place: Window) -> np.ndarray:
    y, x = (np.linspace(0, 1, n) for n in view.shape[:2])
    across = (2 * x - place.left - place.right) / place.width
    down = (2 * y - place.top - place.bottom) / place.height
    return np.asarray(across**4 + down[:, None] ** 4 < 1)[..., None]
