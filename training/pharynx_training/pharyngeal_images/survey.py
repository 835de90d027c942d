"""Reads the NHANES answers that the population rate is fitted on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pharynx.analyses.pharyngeal_images.config import PopulationConfig
from pharynx.analyses.scoring import SEXES
from pharynx.cohorts.cells import sex_of, yes_no_of
from pharynx.errors import PharynxError
from pharynx.media.table import Row, read_table
from pharynx.packs.estimates import Floats

CONFIG = PopulationConfig(country="the US", youngest=16, oldest=80)
LABEL_COLUMN = "hypertension"


@dataclass(frozen=True)
class Survey:
    cycles: NDArray[np.str_]
    ages: Floats
    sexes: NDArray[np.int_]  # places in SEXES
    told: Floats
    weights: Floats

    def where(self, rows: NDArray[np.bool_] | NDArray[np.int_]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))


def read_survey(path: Path) -> Survey:
    rows = read_table(path, ["cycle", "age", "sex", LABEL_COLUMN, "weight_interview"])
    answers = [_answer(row) for row in rows if yes_no_of(row, LABEL_COLUMN) is not None]
    if len({cycle for cycle, *_ in answers}) < 3:
        message = "It takes three cycles: to fit, to choose the curve and to test."
        raise PharynxError("too_few_patients", message)
    return Survey(*map(np.array, zip(*answers, strict=True)))


def _answer(row: Row) -> tuple[str, float, int, float, float]:
    age, sex, weight = row.number("age"), sex_of(row), row.number("weight_interview")
    if age is None or not CONFIG.youngest <= age <= CONFIG.oldest:
        raise row.error(f"`age` must be from {CONFIG.youngest} to {CONFIG.oldest}.")
    if sex not in SEXES or weight is None or weight < 0:
        raise row.error("it needs `sex` as female or male, and its `weight_interview`.")
    cycle = row.text("cycle", required=True)
    return cycle, age, SEXES.index(sex), float(yes_no_of(row, LABEL_COLUMN) or 0), weight
