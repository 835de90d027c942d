"""`pharynx train vfss`: checks the data, and hands it to one of three designs."""

import logging

from pharynx.errors import PharynxError
from pharynx.packs.card import Card
from pharynx_training.cephalogram.cohort import Case, read_cohort
from pharynx_training.packing import write_pack
from pharynx_training.request import Request
from pharynx_training.vfss.cohort import Recording, folds, read_recordings
from pharynx_training.vfss.evaluation import interval
from pharynx_training.vfss.simulator.skulls import MEAN_SHAPE, can_lend

log = logging.getLogger(__name__)

DESIGNS = "fast", "i3d", "simulated"


def train(request: Request) -> Card | None:
    """Writes the pack and returns its card. A dry run only checks the files and labels."""
    design = request.design_among(DESIGNS)
    request.refuse(design, "encoder")
    if request.checkpoints and design != "simulated":
        raise PharynxError("invalid_request", "Only the design `simulated` keeps checkpoints.")
    if design == "simulated":
        if request.initial_weights:
            raise PharynxError("bad_weights", "The design `simulated` takes no initial weights.")
        films = _films(request)
    else:
        recordings = _recordings(request, design)
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no torch.
    from pharynx_training.vfss import designs

    if design == "simulated":
        return write_pack(request.out, lambda folder: designs.simulated(request, films, folder))
    build = designs.fast if design == "fast" else designs.i3d
    return write_pack(request.out, lambda folder: build(request, recordings, folder))


def _films(request: Request) -> list[Case]:
    films = [film for film in read_cohort(request.manifest) if can_lend(film)]
    if not any(film.split == "train" for film in films):
        message = f"The simulator needs `train` films with the landmarks {', '.join(MEAN_SHAPE)}."
        raise PharynxError("too_few_films", message)
    for film in films:
        film.picture()
    return films


def _recordings(request: Request, design: str) -> list[Recording]:
    recordings = read_recordings(request.manifest)
    labels = [(recording, label) for recording in recordings for label in recording.labels]
    if design == "i3d":
        usable = [recording for recording, label in labels if interval(label)]
        why = "a mark is missing, or the hyoid moves no later than the bolus reaches the ramus"
    else:
        usable = [recording for recording, label in labels if label.hyoid_frame is not None]
        why = "they have no hyoid mark"
    if left_out := len(labels) - len(usable):
        log.warning("%d of %d swallows are left out of training: %s", left_out, len(labels), why)
    folds(usable, request.seed)
    return recordings
