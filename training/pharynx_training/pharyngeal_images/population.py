"""The paper's age-and-sex comparator, fitted on NHANES and tested on its latest cycle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pharynx.analyses.pharyngeal_images.analysis import PharyngealImages
from pharynx.analyses.pharyngeal_images.config import POPULATION_PACK, PopulationConfig
from pharynx.analyses.scoring import MODEL_FILE, SEXES
from pharynx.cohorts.cells import sex_of, yes_no_of
from pharynx.errors import PharynxError
from pharynx.media.table import Row, read_table
from pharynx.packs.card import Card, DataSource, Metric
from pharynx.packs.estimates import Floats
from pharynx_training.pack_writer import version_of, write_pack
from pharynx_training.request import TrainingRequest

CONFIG = PopulationConfig(country="the US", youngest=16, oldest=80)
LABEL_COLUMN = "hypertension"
NHANES = DataSource(
    name="NHANES",
    credit="National Health and Nutrition Examination Survey, US Centers for Disease Control and "
    "Prevention.",
    terms="public, for statistical use",
)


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


def train(request: TrainingRequest, design: str) -> Card | None:
    survey = read_survey(request.manifest)
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no torch.
    from pharynx_training.pharyngeal_images import rates

    *earlier, latest = np.unique(survey.cycles)
    training, test = survey.where(survey.cycles != latest), survey.where(survey.cycles == latest)
    curves = rates.best_curves(training, earlier[-1])

    def build(folder: Path) -> Card:
        files = {MODEL_FILE: curves.export(folder / MODEL_FILE)}
        metrics: dict[str, Metric] = rates.evaluate(curves, test)
        return Card(
            name=POPULATION_PACK,
            version=version_of(files),
            outcome="population_rate",
            evidence="clinical",
            intended_use="Context beside throat photos: the share of people of an age and sex in "
            "the US who have been told that they have hypertension. Never a patient's result.",
            population=f"{len(training.ages)} people of the cycles {earlier[0]} to {earlier[-1]}, "
            f"weighted to the US population. Tested on {len(test.ages)} of {latest}.",
            limitations=[
                "People said themselves what they had been told; undiagnosed cases are missed.",
                "Other countries have other rates.",
                f"Everyone over {CONFIG.oldest} counts as {CONFIG.oldest}.",
                "The intervals resample people, and ignore the survey's clusters.",
            ],
            training_data=[NHANES],
            metrics={latest: metrics, f"{latest}, by band": rates.by_band(curves, test)},
            baseline={},
            thresholds={},
            preprocessing=CONFIG.model_dump(mode="json"),
            files=files,
            command=request.command(PharyngealImages.kind, design),
        )

    return write_pack(request.out, build)
