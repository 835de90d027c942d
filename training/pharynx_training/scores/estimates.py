"""Held-out estimates of a number, with their metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from pharynx.packs.card import Metric
from pharynx.packs.estimates import Flags, Floats, bootstrap
from pharynx_training.scores.baseline import baseline_numbers
from pharynx_training.scores.cohort import Example
from pharynx_training.scores.folds import OUTER_FOLDS
from pharynx_training.scores.numbers import folds_by_value
from pharynx_training.statistics import mean, proportion


@dataclass(frozen=True)
class Estimates:
    """Of the recordings that the service would score, by example."""

    examples: Sequence[Example]
    truth: Floats
    scores: Floats
    intervals: Floats
    baseline: Floats
    # With those that were refused, or whose score is withheld.
    labelled: int

    def among(self, chosen: Flags, labelled: int | None = None) -> "Estimates":
        arrays = self.truth, self.scores, self.intervals, self.baseline
        truth, scores, intervals, baseline = (values[chosen] for values in arrays)
        examples = list(compress(self.examples, chosen))
        return Estimates(examples, truth, scores, intervals, baseline, labelled or len(examples))

    @property
    def patients(self) -> list[str]:
        return [example.patient for example in self.examples]

    @property
    def is_covered(self) -> Flags:
        return (self.intervals[:, 0] <= self.truth) & (self.truth <= self.intervals[:, 1])

    def metrics(self) -> dict[str, Metric]:
        return self.accuracy(self.scores) | {
            "interval_coverage": mean(self.is_covered.astype(float), self.patients),
            "interval_width": mean(np.diff(self.intervals)[:, 0], self.patients),
            "scored": proportion(np.arange(self.labelled) < len(self.examples)),
        }

    def baseline_metrics(self) -> dict[str, Metric]:
        return self.accuracy(self.baseline)

    def accuracy(self, scores: Floats) -> dict[str, Metric]:
        def correlation(rows: NDArray[np.int_]) -> float:
            one, other = (values[rows] - values[rows].mean() for values in (self.truth, scores))
            return float(one @ other / (np.linalg.norm(one) * np.linalg.norm(other) or np.inf))

        errors = scores - self.truth
        return {
            "r": bootstrap(correlation, self.patients),
            "rmse": bootstrap(lambda rows: rmse(errors[rows]), self.patients),
            "mae": bootstrap(lambda rows: float(np.abs(errors[rows]).mean()), self.patients),
        }

    def gain(self) -> Metric:
        """By how much the score's RMSE is below the baseline's, paired."""
        ours, theirs = self.scores - self.truth, self.baseline - self.truth
        return bootstrap(lambda rows: rmse(theirs[rows]) - rmse(ours[rows]), self.patients)


def rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def baseline_of(examples: Sequence[Example], truth: Floats, seed: int) -> Floats:
    return baseline_numbers(examples, truth, folds_by_value(examples, truth, OUTER_FOLDS, seed))
