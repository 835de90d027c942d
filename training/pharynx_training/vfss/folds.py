"""The paper's five folds, by patient."""

from collections.abc import Sequence

from pharynx_training.marks.cases import evaluation_patients
from pharynx_training.splits import folds_by_patient
from pharynx_training.vfss.cohort import Recording

FOLDS = 5


def folds(recordings: Sequence[Recording], seed: int) -> list[set[str]]:
    """The patients that each fold holds out, with its share of the swallows and of the delays."""
    patients = [recording.patient for recording in recordings]
    kinds = [bool(recording.labels) + recording.has_delay for recording in recordings]
    assigned = list(zip(patients, folds_by_patient(patients, kinds, FOLDS, seed), strict=True))
    return [{patient for patient, own in assigned if own == fold} for fold in range(FOLDS)]


def evaluation_recordings(recordings: Sequence[Recording]) -> list[Recording]:
    """Those that the figures come from. Among blind labels, confirmed proposals would flatter."""
    patients = evaluation_patients(recordings)
    return [recording for recording in recordings if recording.patient in patients]
