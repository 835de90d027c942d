"""Curves of a rate against age, and how well they hold in a later survey."""

import logging
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from torch import Tensor, nn

from pharynx.analyses.scoring import SEXES
from pharynx.packs.card import Metric, Network
from pharynx.packs.estimates import Floats, auroc, bootstrap
from pharynx_training.export import export
from pharynx_training.pharyngeal_images.survey import CONFIG, Survey

log = logging.getLogger(__name__)

DEGREES = 1, 2, 3
BANDS = 16, 40, 60, 81


class Curves(nn.Module):
    """Logistic regressions on powers of age: for women, for men and for everyone."""

    def __init__(self, survey: Survey, degree: int) -> None:
        super().__init__()
        self.degree = degree
        groups = [*(survey.where(survey.sexes == sex) for sex in range(len(SEXES))), survey]
        fitted = [_regression(self._powers(_column(group.ages)).numpy(), group) for group in groups]
        self.slopes = nn.Buffer(torch.tensor(np.stack([f.coef_[0] for f in fitted], 1)).float())
        self.levels = nn.Buffer(torch.tensor([f.intercept_[0] for f in fitted]).float())

    def _powers(self, ages: Tensor) -> Tensor:
        return torch.cat([((ages - 50) / 20) ** (n + 1) for n in range(self.degree)], 1)

    def forward(self, ages: Tensor) -> tuple[Tensor]:
        return ((self._powers(ages) @ self.slopes + self.levels).sigmoid(),)

    def predict(self, survey: Survey) -> Floats:
        rates: Floats = self(_column(survey.ages))[0].double().numpy()
        return rates[np.arange(len(rates)), survey.sexes]

    def export(self, path: Path) -> Network:
        ages = _column(np.arange(CONFIG.youngest, CONFIG.oldest + 1.0))
        return export(self, ages, {"rates": 1e-4}, path)


def _column(ages: Floats) -> Tensor:
    return torch.from_numpy(ages).float()[:, None]


def _regression(table: Floats, survey: Survey) -> LogisticRegression:
    weights = survey.weights / survey.weights.mean()
    return LogisticRegression(C=1e6, tol=1e-6).fit(table, survey.told, weights)


def best_curves(survey: Survey, choosing_cycle: str) -> Curves:
    fitting, choosing = (survey.where((survey.cycles == choosing_cycle) == side) for side in (0, 1))

    def loss(degree: int) -> float:
        rates = Curves(fitting, degree).predict(choosing)
        return float(log_loss(choosing.told, rates, sample_weight=choosing.weights))

    degree = min(DEGREES, key=loss)
    log.info("The cycle %s chose a curve of degree %d", choosing_cycle, degree)
    return Curves(survey, degree)


def evaluate(curves: Curves, survey: Survey) -> dict[str, Metric]:
    """AUROC counts people alike, as the paper does. Calibration is of the weighted population."""
    rates = curves.predict(survey)

    def slope(some: Survey, predicted: Floats) -> float:
        return float(_regression(np.log(predicted / (1 - predicted))[:, None], some).coef_[0, 0])

    def brier(some: Survey, predicted: Floats) -> float:
        return float(np.average((predicted - some.told) ** 2, weights=some.weights))

    return {
        "auroc": _bootstrapped(
            lambda some, predicted: auroc(predicted, some.told == 1), survey, rates
        ),
        "calibration_slope": _bootstrapped(slope, survey, rates),
        "observed_less_predicted": _bootstrapped(_gap, survey, rates),
        "brier": _bootstrapped(brier, survey, rates),
    }


def by_band(curves: Curves, survey: Survey) -> dict[str, Metric]:
    """The observed share less the predicted one."""
    gaps = {}
    for sex, name in enumerate(SEXES):
        for low, high in pairwise(BANDS):
            band = survey.where((survey.sexes == sex) & (survey.ages >= low) & (survey.ages < high))
            gaps[f"gap_{name}_{low}_to_{high - 1}"] = _bootstrapped(
                _gap, band, curves.predict(band)
            )
    return gaps


def _gap(survey: Survey, predicted: Floats) -> float:
    return float(np.average(survey.told - predicted, weights=survey.weights))


def _bootstrapped(
    figure: Callable[[Survey, Floats], float], survey: Survey, rates: Floats
) -> Metric:
    people = [str(number) for number in range(len(rates))]
    return bootstrap(lambda rows: figure(survey.where(rows), rates[rows]), people)
