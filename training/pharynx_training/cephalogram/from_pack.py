"""The design `tuned`, which adapts a pack to a site's labels and keeps what they leave out."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from pharynx.analyses.cephalogram.analysis import PACK
from pharynx.analyses.cephalogram.config import InferenceConfig
from pharynx.analyses.cephalogram.film import Film, apply, fit_similarity
from pharynx.analyses.cephalogram.finder import Finder
from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS, LabelOrigin, LandmarkName
from pharynx.packs.card import Network
from pharynx_training.cephalogram import calibration, card, retention
from pharynx_training.cephalogram.cohort import Case, label_origins
from pharynx_training.cephalogram.designs import template_rows
from pharynx_training.cephalogram.evaluation import Comparison, results_of
from pharynx_training.cephalogram.report import WORDING
from pharynx_training.cephalogram.samples import Example
from pharynx_training.cephalogram.split import FROM_A_PACK, Split, checked_split
from pharynx_training.marks.evidence import Standing
from pharynx_training.marks.listing import sightings_of, weakest
from pharynx_training.marks.report import change_in_words, error_change, report_of
from pharynx_training.marks.start import Start
from pharynx_training.packing import Trained
from pharynx_training.request import Request
from pharynx_training.seen import Seen
from pharynx_training.validation_report import Fault, ValidationReport

DESIGN = "tuned"
# In template units. The locator errs by a few, so labels this far off are in other coordinates.
FURTHEST_LABELS = 20
FEWEST_EXAMPLES = 5


@dataclass(frozen=True)
class Prepared:
    start: Start
    config: InferenceConfig
    split: Split
    examples: list[Example]


def prepare(request: Request) -> Prepared:
    start, checkup = Start.of(PACK, request.initial_weights), request.checkup
    config = InferenceConfig.model_validate(start.pack.card.preprocessing)
    split = checked_split(request, FROM_A_PACK)
    located = {case.path: _example(case, config, start, checkup) for case in split.learning}
    examples = [example for example in located.values() if example]
    checkup.counts["films to learn from"] = len(examples)
    if len(examples) < min(FEWEST_EXAMPLES, len(split.learning)):
        checkup.fault(Fault.SIZE, f"Fewer than {FEWEST_EXAMPLES} films are left to learn from.")
    if unknown := [name for name in label_origins(split.cases) if name not in config.template]:
        checkup.notes.append(
            f"The starting pack has no {', '.join(unknown)}, so they are not used."
        )
    checkup.settle()
    learning = [case for case in split.learning if located[case.path]]
    return Prepared(start, config, Split(learning, split.reserved), examples)


def _example(
    case: Case, config: InferenceConfig, start: Start, checkup: ValidationReport
) -> Example | None:
    """The film as the locator, which is not tuned, will hand it to the stages."""
    locator = Finder(config.model_copy(update={"stages": []}), start.pack.networks.run)
    if (seen := locator.find(Film.of(case.picture()))) is None:
        checkup.leave_out(case.row, "the starting pack sees no lateral skull")
        return None
    template = np.array(list(config.template.values()))
    placement = fit_similarity(template, seen.points, 1 / seen.spreads**2)
    points = apply(np.linalg.inv(seen.film.to_upload), case.points)
    away = np.hypot(*(apply(np.linalg.inv(placement), points) - template_rows(config.template)).T)
    if np.isnan(away).all() or np.nanmedian(away) > FURTHEST_LABELS:
        checkup.leave_out(case.row, "the labels lie far from the skull that the pack sees")
        return None
    return Example(seen.film, points, placement)


def build(request: Request, prepared: Prepared, folder: Path) -> Trained:
    start, split = prepared.start, prepared.split
    files = _tuned_files(request, prepared, folder)
    finder = calibration.finder_of(prepared.config, folder, files)
    looks = calibration.look_at(split.reserved, finder)
    earlier = {c.path: Comparison.of(c, start.pack, request.cache) for c in split.reserved}
    calibrate = partial(calibration.recalibrate, start=prepared.config, before=earlier)
    config = prepared.config.model_copy(update={"calibration": calibrate(looks)})
    films = calibration.cross_calibrated(looks, config, calibrate, request.seed)
    results, before = results_of(films), results_of(list(earlier.values()))

    change = results.metrics["an_ratio_error_change"] = error_change(results, before)
    shift = retention.check_landmarks(films, earlier, label_origins(split.learning))
    results.metrics["kept_landmarks_shift_percent"] = shift
    finders = finder, Finder(prepared.config, start.pack.networks.run)
    refused = retention.check_refusals(looks, config, finders, request.seed)
    results.metrics["wrong_input_refused"], before.metrics["wrong_input_refused"] = refused

    standing = card.standing_of(split, results, start)
    config.training_labels = _training_labels(prepared, standing)
    command = request.command(PACK, DESIGN)
    described = card.describe(
        split, config, files, standing, start.sources(), results.metrics, before.metrics, command
    )
    described.limitations.insert(1, change_in_words(change, WORDING.measure))
    return Trained(
        described,
        report_of(WORDING, results, standing, before),
        card.BASIS,
        Seen.of(sightings_of(split.cases), Seen.read(start.folder)),
    )


def _tuned_files(request: Request, prepared: Prepared, folder: Path) -> dict[str, Network]:
    # Imported here so that a dry run needs no torch.
    from pharynx_training.cephalogram.tuning import Tuner

    start, config = prepared.start, prepared.config
    template = template_rows(config.template)
    tuner = Tuner(request, start, prepared.examples, template, prepared.split.facts())
    labelled = label_origins(prepared.split.learning).keys()
    files = {config.locator_file: start.kept(config.locator_file, folder)}
    for stage in config.stages:
        is_taught = labelled & set(stage.landmarks)
        files[stage.file] = (
            tuner.tuned(stage, folder) if is_taught else start.kept(stage.file, folder)
        )
    return files


def _training_labels(prepared: Prepared, standing: Standing) -> dict[LandmarkName, LabelOrigin]:
    """A landmark owes something to its first labels, until the floor shows that it has moved on."""
    own = label_origins(prepared.split.cases)
    return {
        name: own[name]
        if standing.evidence == "clinical" and name in RATIO_LANDMARKS
        else weakest([origin, own.get(name, origin)])
        for name, origin in prepared.config.training_labels.items()
    }
