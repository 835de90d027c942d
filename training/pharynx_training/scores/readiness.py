"""The last checks of a cohort, which end a dry run and begin a real one."""

from pharynx_training.scores.cohort import Cohort
from pharynx_training.scores.folds import check_clinics
from pharynx_training.scores.power import power_note
from pharynx_training.validation_report import Fault


def check_ready(cohort: Cohort, seed: int) -> None:
    if cohort.count():
        with cohort.validation.catching(Fault.SIZE):
            check_clinics(cohort.examples, seed)
        cohort.validation.notes.append(power_note(cohort.examples))
    cohort.validation.raise_if_invalid()
