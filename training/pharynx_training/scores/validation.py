"""Nested cross-validation by patient, and the gain over a baseline."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pharynx.packs.card import Metric, Network
from pharynx_training.scores.cohort import Example
from pharynx_training.scores.folds import outer_folds, patient_folds
from pharynx_training.statistics import Flags, Floats, bootstrap, macro_auroc, youden_threshold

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


Learner = Callable[[Sequence[Example], int], Model]
# Learns from some examples, and predicts others: by example, baseline and class.
# The first baseline is too plain to overfit.
Baselines = Callable[[Sequence[Example], Sequence[Example], int], Floats]


@dataclass(frozen=True)
class Validation:
    metrics: dict[str, Metric]
    baseline: dict[str, Metric]
    gain: Metric
    threshold: float | None
    # Out of fold, by example and class.
    scores: Floats
    unaided: Floats
    age_and_sex: Floats


def labels_of(examples: Sequence[Example]) -> NDArray[np.int_]:
    return np.array([example.label for example in examples])


def parted(examples: Sequence[Example], held: Flags) -> tuple[list[Example], list[Example]]:
    """Those to learn from, and those held out."""
    return list(compress(examples, ~held)), list(compress(examples, held))


def validate(
    examples: Sequence[Example],
    classes: Sequence[str],
    learn: Learner,
    baselines: Baselines,
    seed: int,
) -> Validation:
    folds, labels = outer_folds(examples, seed), labels_of(examples)
    scores = np.zeros((len(examples), len(classes)))
    calls, unaided = np.zeros_like(labels), np.zeros_like(scores)
    for fold in range(folds.max() + 1):
        held = folds == fold
        learning, unseen = parted(examples, held)
        model = learn(learning, seed)
        scores[held] = model.predict(unseen)
        if model.predict_unaided:
            unaided[held] = model.predict_unaided(unseen)
        threshold = _threshold(model.inner_predictions, labels[~held])
        calls[held] = scores[held].argmax(1) if threshold is None else scores[held, 1] > threshold
        log.info("Fold %d of %d read %s", fold + 1, folds.max() + 1, ", ".join(model.features))

    guesses = _guesses(examples, folds, baselines, seed)
    if not np.array_equal(folds, mixed := patient_folds(examples, seed)):
        # A score may know a held-out clinic by its likeness to others, so a baseline must know it.
        guesses = np.concatenate([guesses, _guesses(examples, mixed, baselines, seed)], axis=1)
    # In a small cohort an unlucky split sinks every baseline, and a seed could be picked for it.
    unsplit = baselines(examples, examples, seed)[:, 0]
    best = max([*guesses.swapaxes(0, 1), unsplit], key=lambda guess: macro_auroc(guess, labels))

    def measured(statistic: Callable[[NDArray[Any]], float]) -> Metric:
        return bootstrap(statistic, [example.patient for example in examples])

    def area(of: Floats, rows: NDArray[Any]) -> float:
        return macro_auroc(of[rows], labels[rows])

    def recall(label: int) -> Metric:
        hits = calls[labels == label] == label
        patients = [example.patient for example in examples if example.label == label]
        return bootstrap(lambda rows: float(hits[rows].mean()), patients)

    names = (
        ["specificity", "sensitivity"] if len(classes) == 2 else [f"recall_{c}" for c in classes]
    )
    errors = np.square(scores - np.eye(len(classes))[labels]).sum(1) / 2
    return Validation(
        metrics={
            "auroc": measured(lambda rows: area(scores, rows)),
            **{name: recall(label) for label, name in enumerate(names)},
            "brier": measured(lambda rows: float(errors[rows].mean())),
        },
        baseline={"auroc": measured(lambda rows: area(best, rows))},
        # A baseline that does worse than a coin in a resampling gives no gain.
        gain=measured(lambda rows: area(scores, rows) - max(area(best, rows), 0.5)),
        threshold=_threshold(scores, labels),
        scores=scores,
        unaided=unaided,
        age_and_sex=guesses[:, 0],
    )


def _guesses(
    examples: Sequence[Example], folds: NDArray[np.int_], baselines: Baselines, seed: int
) -> Floats:
    guessed = [baselines(*parted(examples, folds == fold), seed) for fold in np.unique(folds)]
    return np.concatenate(guessed)[np.argsort(np.argsort(folds, kind="stable"))]


def _threshold(scores: Floats, labels: NDArray[np.int_]) -> float | None:
    return youden_threshold(scores[:, 1], labels == 1) if scores.shape[1] == 2 else None
