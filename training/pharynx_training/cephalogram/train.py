"""`pharynx train cephalogram`: from labelled films to a calibrated pack."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pharynx.analyses.cephalogram.film import Film
from pharynx.analyses.cephalogram.finder import Finder
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.analyses.cephalogram.recipe import Recipe
from pharynx.errors import PharynxError
from pharynx.packs.card import Card, Network
from pharynx.packs.networks import Networks
from pharynx.settings import usable_cpus
from pharynx_training.cephalogram import calibration, evaluation
from pharynx_training.cephalogram.card import describe
from pharynx_training.cephalogram.cohort import Case, label_origins, read_cohort
from pharynx_training.cephalogram.designs import DESIGNS, LOCATOR, stages_of
from pharynx_training.cephalogram.samples import Example, mean_shape
from pharynx_training.cephalogram.upright import upright_examples
from pharynx_training.packing import write_pack
from pharynx_training.request import Request
from pharynx_training.splits import reserve_patients

log = logging.getLogger(__name__)

RESERVED_SHARE = 0.15
# With fewer, no rank of the reserved errors bounds 90% of new ones.
MIN_RESERVED = 9
# In pixels of a network's view.
PARITY = {"points": 0.05, "spreads": 0.05}


@dataclass(frozen=True)
class Prepared:
    learning: list[Case]
    reserved: list[Case]
    examples: list[Example]
    recipe: Recipe


def train(request: Request) -> Card | None:
    """Writes the pack and returns its card. A dry run only checks the films and labels."""
    design = request.design_among(DESIGNS)
    request.refuse(design, "encoder", "initial_weights")
    prepared = prepare(request, design)
    if request.dry_run:
        return None

    def build(folder: Path) -> Card:
        files = _fit_and_export(prepared, request, design, folder)
        return _calibrate_and_describe(prepared, request, design, folder, files)

    return write_pack(request.out, build)


def split_train(cohort: list[Case], seed: int) -> tuple[list[Case], list[Case]]:
    """The `train` films to learn from, and those reserved."""
    listed = [case for case in cohort if case.split == "train"]
    cases = [case for case in listed if len(case.ratings) >= 3]
    for case in listed:
        if len(case.ratings) < 3:
            log.warning("%s: left out, as it has fewer than three landmarks", case.row.place)
    # Apart, so that a few fully labelled patients among many still give their share.
    complete = {case.patient for case in cases if case.has_ratio}
    groups = complete, {case.patient for case in cases} - complete
    held_back = {p for group in groups for p in reserve_patients(group, RESERVED_SHARE, seed)}
    learning = [case for case in cases if case.patient not in held_back]
    reserved = [case for case in cases if case.patient in held_back]
    return learning, reserved


def prepare(request: Request, design: str) -> Prepared:
    learning, reserved = split_train(read_cohort(request.manifest), request.seed)
    for name, group in ("training", learning), ("calibration", reserved):
        if sum(case.has_ratio for case in group) < MIN_RESERVED:
            raise PharynxError(
                "too_few_films",
                f"Fewer than {MIN_RESERVED} films with Ba, Ar, PNS and Ad are left for {name}. "
                f"Label at least {MIN_RESERVED / RESERVED_SHARE:.0f} patients.",
            )
    for case in reserved:
        case.picture()
    examples = upright_examples(learning)
    learnt = label_origins(learning)
    everyones = label_origins(learning + reserved)
    origins = {name: everyones[name] for name in learnt}
    template = {
        name: (round(x, 3), round(y, 3))
        for name, (x, y) in zip(LANDMARKS, mean_shape(examples), strict=True)
        if name in origins
    }
    log.info("%d films to learn from and %d reserved", len(learning), len(reserved))
    log.info("Labels: %s", ", ".join(f"{name} ({origin})" for name, origin in origins.items()))
    recipe = Recipe(
        template=template,
        training_labels=origins,
        locator_file=f"{LOCATOR.name}.onnx",
        locator_side=LOCATOR.side,
        stages=[stage for _, stage in stages_of(design, template)],
    )
    return Prepared(learning, reserved, examples, recipe)


def _fit_and_export(
    prepared: Prepared, request: Request, design: str, folder: Path
) -> dict[str, Network]:
    # Imported here so that a dry run needs no torch.
    from pharynx_training.cephalogram.fitting import Fitter
    from pharynx_training.export import export

    recipe = prepared.recipe
    template = np.array([recipe.template.get(name, (np.nan, np.nan)) for name in LANDMARKS])
    fitter = Fitter(prepared.examples, template, request.seed, request.effort, request.checkpoints)
    fitted = {LOCATOR.name: fitter.locator(LOCATOR, len(recipe.template))}
    for plan, stage in stages_of(design, recipe.template):
        fitted[plan.name] = fitter.stage(plan, stage)
    return {
        f"{name}.onnx": export(
            part.network,
            part.samples,
            PARITY | ({"poses": 0.001} if name == LOCATOR.name else {}),
            folder / f"{name}.onnx",
        )
        for name, part in fitted.items()
    }


def _calibrate_and_describe(
    prepared: Prepared, request: Request, design: str, folder: Path, files: dict[str, Network]
) -> Card:
    """Measures the exported files through the service's own code."""
    recipe = prepared.recipe
    finder = Finder(recipe, Networks(folder, files, usable_cpus()).run)
    pictures = ((case, case.picture()) for case in prepared.reserved)
    seen = [(case, picture, finder.find(Film.of(picture))) for case, picture in pictures]
    recipe = recipe.model_copy(update={"calibration": calibration.calibrate(seen, recipe)})
    films = calibration.compare(seen, recipe)
    guess = np.nanmedian(
        [evaluation.labelled_ratio(example.points) for example in prepared.examples]
    )
    return describe(
        prepared.learning + prepared.reserved,
        recipe,
        files,
        {LOCATOR.encoder, *(plan.encoder for plan, _ in DESIGNS[design] if plan.encoder)},
        evaluation.evaluate(films),
        evaluation.constant_baseline(float(guess), films),
        request.command("cephalogram", design),
    )
