"""Nested cross-validation by patient."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pharynx.packs.card import Network
from pharynx.packs.estimates import Floats
from pharynx_training.scores.appraisal import Appraisal, appraise, calls_of
from pharynx_training.scores.cohort import Example, labels_of
from pharynx_training.scores.folds import outer_folds, parted
from pharynx_training.statistics import youden_threshold

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    """Everything in it was chosen on its own examples: features, settings and threshold."""

    features: list[str]
    # Both give a probability for each example and class.
    predict: Callable[[Sequence[Example]], Floats]
    inner_predictions: Floats
    export: Callable[[Path], dict[str, Network]]
    # What the media alone predict, where the model can say.
    predict_unaided: Callable[[Sequence[Example]], Floats] | None = None


@dataclass(frozen=True)
class Fold:
    """What a model of the other folds made of this one's examples."""

    features: list[str]
    threshold: float | None
    scores: list[list[float]]
    unaided: list[list[float]]


Learner = Callable[[Sequence[Example], int], Model]
# Gives a fold by its number: as an earlier run left it, or else freshly made.
Heartbeat = Callable[[int, Callable[[], Fold]], Fold]


@dataclass(frozen=True)
class Validation:
    appraisal: Appraisal
    threshold: float | None
    folds: NDArray[np.int_]  # by example
    features: list[list[str]]  # by fold
    unaided: Floats  # by example and class; zero where the model cannot say


def validate(
    examples: Sequence[Example],
    classes: Sequence[str],
    learn: Learner,
    seed: int,
    keep: Heartbeat = lambda _, make: make(),
) -> Validation:
    folds, labels = outer_folds(examples, seed), labels_of(examples)
    scores = np.zeros((len(examples), len(classes)))
    calls, unaided, features = np.zeros_like(labels), np.zeros_like(scores), []
    for number in range(folds.max() + 1):
        held = folds == number
        fold = keep(number, partial(_fold, learn, *parted(examples, held), seed))
        scores[held], unaided[held] = fold.scores, fold.unaided or 0
        calls[held] = calls_of(scores[held], fold.threshold)
        features.append(fold.features)
        log.info("Fold %d of %d read %s", number + 1, folds.max() + 1, ", ".join(fold.features))
    appraisal = appraise(examples, classes, scores, calls, folds, seed)
    return Validation(appraisal, _threshold(scores, labels), folds, features, unaided)


def _fold(learn: Learner, learning: list[Example], unseen: list[Example], seed: int) -> Fold:
    model = learn(learning, seed)
    return Fold(
        features=model.features,
        threshold=_threshold(model.inner_predictions, labels_of(learning)),
        scores=model.predict(unseen).tolist(),
        unaided=model.predict_unaided(unseen).tolist() if model.predict_unaided else [],
    )


def _threshold(scores: Floats, labels: NDArray[np.int_]) -> float | None:
    return youden_threshold(scores[:, 1], labels == 1) if scores.shape[1] == 2 else None
