"""`pharynx train vfss`: checks the data, and hands it to one of three designs."""

from pharynx.analyses.vfss.analysis import PACK
from pharynx.packs.card import Card
from pharynx_training.cephalogram.checks import checked
from pharynx_training.cephalogram.cohort import Case, read_cohort
from pharynx_training.marks.listing import precision_note
from pharynx_training.marks.start import Start
from pharynx_training.packing import write_pack, write_trained
from pharynx_training.request import Request
from pharynx_training.validation_report import Fault
from pharynx_training.vfss.cohort import Recording, checked_recordings, count
from pharynx_training.vfss.evaluation import interval
from pharynx_training.vfss.folds import FOLDS, judged
from pharynx_training.vfss.simulator.skulls import MEAN_SHAPE, can_lend

DESIGNS = "fast", "i3d", "simulated"
# In seconds. A guess: about the paper's mean error, since no real cohort has been measured.
ERROR_SPREAD = 0.2


def train(request: Request) -> Card | None:
    """Writes the pack and returns its card. A dry run only checks the files and labels."""
    design = request.design_among(DESIGNS)
    request.refuse(design, "encoder")
    if design == "fast":
        start = Start.of(PACK, request.initial_weights)
    if design == "simulated":
        request.refuse(design, "initial_weights")
        films = _films(request)
    else:
        recordings = _recordings(request, design)
    request.checkup.settle()
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no torch.
    from pharynx_training.vfss import designs

    if design == "simulated":
        return write_pack(request.out, lambda folder: designs.simulated(request, films, folder))
    if design == "i3d":
        return write_trained(request, lambda folder: designs.i3d(request, recordings, folder))
    return write_trained(request, lambda folder: designs.fast(request, start, recordings, folder))


def _films(request: Request) -> list[Case]:
    checkup = request.checkup
    listed = checked(read_cohort(request.manifest, checkup), request.cache, checkup)
    films = [film for film in listed if can_lend(film)]
    checkup.counts["films that lend a skull"] = len(films)
    if not any(film.split == "train" for film in films):
        message = f"The simulator needs `train` films with the landmarks {', '.join(MEAN_SHAPE)}."
        checkup.fault(Fault.SIZE, message)
    return films


def _recordings(request: Request, design: str) -> list[Recording]:
    checkup, usable = request.checkup, set()
    listed = checked_recordings(request.manifest, checkup, request.cache)
    recordings = [recording for recording in listed if recording.split == "train"]
    for recording in recordings:
        for label in recording.labels:
            if design == "i3d" and not interval(label):
                why = "a mark is missing, or the hyoid moves no later than the bolus arrives"
                checkup.leave_out(recording.rows[label], why)
            elif label.hyoid_frame is None:
                checkup.leave_out(recording.rows[label], "with no hyoid mark it is only scored")
            else:
                usable.add(recording.patient)
    count(recordings, checkup)
    if len(usable) < FOLDS:
        message = f"{FOLDS} folds need swallows that can be used from at least {FOLDS} patients."
        checkup.fault(Fault.SIZE, message)
    held_out = [recording for recording in judged(recordings) if recording.patient in usable]
    checkup.notes.append(precision_note(held_out, "the response time in seconds", ERROR_SPREAD))
    return recordings
