"""The design `tuned`, which adapts a pack to a site's labels and keeps what they leave out."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pharynx.analyses.cephalogram.config import InferenceConfig
from pharynx.analyses.cephalogram.film import Film, apply, fit_similarity
from pharynx.analyses.cephalogram.finder import LandmarkDetector
from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS, LabelOrigin, LandmarkName
from pharynx.analyses.cephalogram.schema import PACK
from pharynx.packs.card import Network
from pharynx_training.cephalogram import calibration, card, forgetting, rules
from pharynx_training.cephalogram.cohort import Case, label_origins
from pharynx_training.cephalogram.designs import template_rows
from pharynx_training.cephalogram.evaluation import Comparison, results_of
from pharynx_training.cephalogram.report import WORDING
from pharynx_training.cephalogram.samples import Example
from pharynx_training.cephalogram.split import FROM_A_PACK, Split, checked_split
from pharynx_training.marks.cases import hashes_of, weakest
from pharynx_training.marks.evidence import EvidenceLevel
from pharynx_training.marks.report import describe_change, error_change, report_of
from pharynx_training.marks.starting_pack import StartingPack
from pharynx_training.pack_writer import TrainedPack
from pharynx_training.request import TrainingRequest
from pharynx_training.training_index import TrainingIndex
from pharynx_training.validation_report import Fault, ValidationReport

DESIGN = "tuned"
# In template units. The locator errs by a few, so labels this far off are in other coordinates.
MAX_LABEL_DISTANCE = 20
MIN_EXAMPLES = 5


@dataclass(frozen=True)
class Prepared:
    start: StartingPack
    config: InferenceConfig
    split: Split
    examples: list[Example]


def prepare(request: TrainingRequest) -> Prepared:
    start, validation = StartingPack.of(PACK, request.initial_weights), request.validation
    config = InferenceConfig.of(start.pack.card)
    split = rules.split_by_served_rule(checked_split(request, FROM_A_PACK), config)
    located = {case.path: _example(case, config, start, validation) for case in split.training}
    examples = [example for example in located.values() if example]
    validation.counts["films to learn from"] = len(examples)
    if len(examples) < min(MIN_EXAMPLES, len(split.training)):
        validation.fault(Fault.SIZE, f"Fewer than {MIN_EXAMPLES} films are left to learn from.")
    if unknown := [name for name in label_origins(split.cases) if name not in config.template]:
        validation.notes.append(
            f"The starting pack has no {', '.join(unknown)}, so they are not used."
        )
    validation.raise_if_invalid()
    training = [case for case in split.training if located[case.path]]
    return Prepared(start, config, Split(training, split.reserved), examples)


def _example(
    case: Case, config: InferenceConfig, start: StartingPack, validation: ValidationReport
) -> Example | None:
    """The film as the locator, which is not tuned, will hand it to the stages."""
    locator = LandmarkDetector(config.model_copy(update={"stages": []}), start.pack.networks.run)
    if (detection := locator.find(Film.of(case.picture()))) is None:
        validation.leave_out(case.row, "the starting pack sees no lateral skull")
        return None
    template = np.array(list(config.template.values()))
    placement = fit_similarity(template, detection.points, 1 / detection.spreads**2)
    points = apply(np.linalg.inv(detection.film.to_upload), case.points)
    away = np.hypot(*(apply(np.linalg.inv(placement), points) - template_rows(config.template)).T)
    if np.isnan(away).all() or np.nanmedian(away) > MAX_LABEL_DISTANCE:
        validation.leave_out(case.row, "the labels lie far from the skull that the pack sees")
        return None
    return Example(detection.film, points, placement)


def build(request: TrainingRequest, prepared: Prepared, folder: Path) -> TrainedPack:
    start, split = prepared.start, prepared.split
    files = _tuned_files(request, prepared, folder)
    detector = calibration.detector_of(prepared.config, folder, files)
    predictions = calibration.predict(split.reserved, detector)
    earlier = {c.path: Comparison.of(c, start.pack, request.cache) for c in split.reserved}
    calibrate = partial(calibration.recalibrate, start=prepared.config, before=earlier)
    config = prepared.config.model_copy(update={"calibration": calibrate(predictions)})
    films = calibration.cross_calibrated(predictions, config, calibrate, request.seed)
    results, before = results_of(films), results_of(list(earlier.values()))

    change = results.metrics["an_ratio_error_change"] = error_change(results, before)
    shift = forgetting.check_landmarks(films, earlier, label_origins(split.training))
    results.metrics["kept_landmarks_shift_percent"] = shift
    detectors = detector, LandmarkDetector(prepared.config, start.pack.networks.run)
    refused = forgetting.check_refusals(predictions, config, detectors, request.seed)
    results.metrics["wrong_input_refused"], before.metrics["wrong_input_refused"] = refused

    level = card.evidence_of(split, results, start)
    config.training_labels = _training_labels(prepared, level)
    command = request.command(PACK, DESIGN)
    described = card.describe(
        split, config, files, level, start.sources(), results.metrics, before.metrics, command
    )
    described.limitations.insert(1, describe_change(change, WORDING.measure))
    return TrainedPack(
        described,
        report_of(WORDING, results, level, before),
        card.BASIS,
        TrainingIndex.of(hashes_of(split.cases), TrainingIndex.read(start.folder)),
    )


def _tuned_files(request: TrainingRequest, prepared: Prepared, folder: Path) -> dict[str, Network]:
    # Imported here so that a dry run needs no torch.
    from pharynx_training.cephalogram.tuning import FineTuner

    start, config = prepared.start, prepared.config
    template = template_rows(config.template)
    tuner = FineTuner(request, start, prepared.examples, template, prepared.split.cache_key())
    labelled = label_origins(prepared.split.training).keys()
    files = {config.locator_file: start.copy_network(config.locator_file, folder)}
    for stage in config.stages:
        is_labelled = labelled & set(stage.landmarks)
        files[stage.file] = (
            tuner.tuned(stage, folder) if is_labelled else start.copy_network(stage.file, folder)
        )
    return files


def _training_labels(prepared: Prepared, level: EvidenceLevel) -> dict[LandmarkName, LabelOrigin]:
    """A landmark owes something to its first labels, until the floor shows that it has moved on."""
    own = label_origins(prepared.split.cases)
    return {
        name: own[name]
        if level.evidence == "clinical" and name in RATIO_LANDMARKS
        else weakest([origin, own.get(name, origin)])
        for name, origin in prepared.config.training_labels.items()
    }
