"""The designs `cascade` and `headnet`, which fit every network on the listed films alone."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pharynx.analyses.cephalogram.config import InferenceConfig
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.packs.card import Network
from pharynx_training.cephalogram import calibration, card, designs, evaluation
from pharynx_training.cephalogram.cohort import label_origins
from pharynx_training.cephalogram.orientation import upright_examples
from pharynx_training.cephalogram.report import WORDING
from pharynx_training.cephalogram.samples import Example, mean_shape
from pharynx_training.cephalogram.split import FROM_SCRATCH, Split, checked_split
from pharynx_training.marks.cases import hashes_of
from pharynx_training.marks.report import report_of
from pharynx_training.pack_writer import TrainedPack, imagenet_weights
from pharynx_training.request import TrainingRequest
from pharynx_training.training_index import TrainingIndex


@dataclass(frozen=True)
class Prepared:
    design: str
    split: Split
    examples: list[Example]
    config: InferenceConfig


def prepare(request: TrainingRequest, design: str) -> Prepared:
    split = checked_split(request, FROM_SCRATCH)
    request.validation.raise_if_invalid()
    examples = upright_examples(split.training)
    everyones = label_origins(split.cases)
    origins = {name: everyones[name] for name in label_origins(split.training)}
    template = {
        name: (round(x, 3), round(y, 3))
        for name, (x, y) in zip(LANDMARKS, mean_shape(examples), strict=True)
        if name in origins
    }
    config = InferenceConfig(
        template=template,
        training_labels=origins,
        locator_file=f"{designs.LOCATOR.name}.onnx",
        locator_side=designs.LOCATOR.side,
        stages=[stage for _, stage in designs.stages_of(design, template)],
    )
    return Prepared(design, split, examples, config)


def build(request: TrainingRequest, prepared: Prepared, folder: Path) -> TrainedPack:
    split, config = prepared.split, prepared.config
    files = _fit_and_export(request, prepared, folder)
    predictions = calibration.predict(
        split.reserved, calibration.detector_of(config, folder, files)
    )
    calibrate = partial(calibration.calibrate, config=config)
    config = config.model_copy(update={"calibration": calibrate(predictions)})
    films = calibration.cross_calibrated(predictions, config, calibrate, request.seed)
    results = evaluation.results_of(films)
    level = card.evidence_of(split, results, None)
    guess = np.nanmedian([evaluation.labelled_ratio(one.points) for one in prepared.examples])
    plans = [plan for plan, _ in designs.DESIGNS[prepared.design]]
    encoders = {designs.LOCATOR.encoder, *(plan.encoder for plan in plans if plan.encoder)}
    described = card.describe(
        split,
        config,
        files,
        level,
        [imagenet_weights(encoder) for encoder in sorted(encoders)],
        results.metrics,
        evaluation.constant_baseline(float(guess), films),
        request.command("cephalogram", prepared.design),
    )
    report = report_of(WORDING, results, level)
    return TrainedPack(described, report, card.BASIS, TrainingIndex.of(hashes_of(split.cases)))


def _fit_and_export(
    request: TrainingRequest, prepared: Prepared, folder: Path
) -> dict[str, Network]:
    # Imported here so that a dry run needs no torch.
    from pharynx_training.cephalogram.fitting import Trainer
    from pharynx_training.export import export

    config, locator = prepared.config, designs.LOCATOR
    trainer = Trainer(
        prepared.examples,
        designs.template_rows(config.template),
        request.seed,
        request.effort,
        request.cache,
        prepared.split.cache_key(),
    )
    fitted = {locator.name: trainer.locator(locator, len(config.template))}
    for plan, stage in designs.stages_of(prepared.design, config.template):
        fitted[plan.name] = trainer.stage(plan, stage)
    return {
        f"{name}.onnx": export(
            part.network,
            part.samples,
            designs.PARITY | ({"poses": 0.001} if name == locator.name else {}),
            folder / f"{name}.onnx",
        )
        for name, part in fitted.items()
    }
