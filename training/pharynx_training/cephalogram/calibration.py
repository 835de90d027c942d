"""Fits the uncertainties, the ratio's interval and the refusal limits on reserved patients."""

from collections.abc import Sequence

import numpy as np

from pharynx.analyses.cephalogram.finder import Sighting
from pharynx.analyses.cephalogram.landmarks import LANDMARKS, RATIO_LANDMARKS
from pharynx.analyses.cephalogram.measures import ratio_spread
from pharynx.analyses.cephalogram.proposal import marks_from
from pharynx.analyses.cephalogram.recipe import Calibration, Recipe
from pharynx.errors import PharynxError
from pharynx.media.picture import Picture
from pharynx_training.cephalogram.cohort import Case
from pharynx_training.cephalogram.evaluation import Comparison
from pharynx_training.statistics import tolerance_bound

COVERAGE = 0.9
# Few patients are reserved, and they also choose the design, so the interval errs on the wide side.
INTERVAL_CONFIDENCE = 0.8
# Room above the vaguest reserved film, for devices that training never saw.
MARGIN = 1.6
MIN_FILMS = 5

Seen = tuple[Case, Picture, Sighting | None]


def compare(reserved: Sequence[Seen], recipe: Recipe) -> list[Comparison]:
    return [Comparison(case, marks_from(picture, seen, recipe)) for case, picture, seen in reserved]


def calibrate(reserved: Sequence[Seen], recipe: Recipe) -> Calibration:
    """`recipe` must still be uncalibrated, so that a point's radius is its raw spread."""
    films = compare(reserved, recipe)
    if sum(not np.isnan(film.raw_ratio + film.labelled_ratio) for film in films) < MIN_FILMS:
        raise PharynxError(
            "too_weak",
            f"The model found the nasopharynx on fewer than {MIN_FILMS} reserved films, so it "
            "cannot be calibrated. Train for longer or on more films.",
        )
    sightings = [seen for *_, seen in reserved if seen and np.isfinite(seen.typical_spread())]
    widest = dict(
        zip(recipe.template, np.max([seen.spreads for seen in sightings], 0), strict=True)
    )
    scores = np.array([film.errors_px / film.radii_px for film in films])
    calibration = Calibration(
        max_typical_spread=MARGIN * max(seen.typical_spread() for seen in sightings),
        max_spread={name: MARGIN * widest[name] for name in RATIO_LANDMARKS},
    )
    for name in recipe.template:
        own = scores[:, LANDMARKS.index(name)]
        sample = own if np.isfinite(own).sum() >= MIN_FILMS else scores
        calibration.radius_per_spread[name] = tolerance_bound(
            sample[np.isfinite(sample)], COVERAGE, 0.5
        )

    films = compare(reserved, recipe.model_copy(update={"calibration": calibration}))
    misses = [
        abs(film.raw_ratio - film.labelled_ratio) / ratio_spread(film.marks)
        for film in films
        if not np.isnan(film.raw_ratio + film.labelled_ratio)
    ]
    calibration.interval_factor = tolerance_bound(np.array(misses), COVERAGE, INTERVAL_CONFIDENCE)
    return calibration
