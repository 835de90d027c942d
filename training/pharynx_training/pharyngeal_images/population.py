"""The paper's age-and-sex comparator, fitted on NHANES and tested on its latest cycle."""

from pathlib import Path

import numpy as np

from pharynx.analyses.pharyngeal_images.config import POPULATION_PACK
from pharynx.analyses.pharyngeal_images.definition import PharyngealImages
from pharynx.analyses.scoring import MODEL_FILE
from pharynx.packs.card import Card, DataSource, Metric
from pharynx_training.pack_writer import version_of, write_pack
from pharynx_training.pharyngeal_images.survey import CONFIG, read_survey
from pharynx_training.request import TrainingRequest

NHANES = DataSource(
    name="NHANES",
    credit="National Health and Nutrition Examination Survey, US Centers for Disease Control and "
    "Prevention.",
    terms="public, for statistical use",
)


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
