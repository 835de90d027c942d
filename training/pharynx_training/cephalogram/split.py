"""Which films a run learns from, and which it reserves to calibrate and to measure."""

from dataclasses import dataclass

from pharynx_training.cephalogram.checks import checked, count
from pharynx_training.cephalogram.cohort import Case, read_cohort
from pharynx_training.marks.listing import fit_to_judge, precision_note
from pharynx_training.request import Request
from pharynx_training.splits import reserve_patients
from pharynx_training.validation_report import Fault

# That of the shipped pack's A/N errors on its reserved films.
ERROR_SPREAD = 0.08


@dataclass(frozen=True)
class Needs:
    landmarks: int  # on each film
    patients: int  # with the four points of the ratio
    reserved_share: float


# With fewer than 9 reserved, no rank of their errors bounds 90% of new ones.
FROM_SCRATCH = Needs(landmarks=3, patients=60, reserved_share=0.15)
# Tuning needs few films to learn from, and its intervals start from those of its starting pack.
FROM_A_PACK = Needs(landmarks=1, patients=10, reserved_share=0.3)


@dataclass(frozen=True)
class Split:
    learning: list[Case]
    reserved: list[Case]

    @property
    def cases(self) -> list[Case]:
        return self.learning + self.reserved

    @property
    def judged(self) -> list[Case]:
        """The reserved films that test the ratio."""
        return [case for case in self.reserved if case.has_ratio]

    def facts(self) -> object:
        """All that a network learns from."""
        return [case.facts for case in self.learning]


def split_train(cohort: list[Case], seed: int, needs: Needs = FROM_SCRATCH) -> Split:
    cases = [c for c in cohort if c.split == "train" and len(c.ratings) >= needs.landmarks]
    # Apart, so that a few fully labelled patients among many still give their share.
    complete = {case.patient for case in cases if case.has_ratio}
    partial, share = {case.patient for case in cases} - complete, needs.reserved_share
    held_back = reserve_patients(partial, share, seed)
    if judges := fit_to_judge([case for case in cases if case.has_ratio]):
        held_back |= reserve_patients(judges, share * (len(complete) / len(judges)), seed)
    learning = [case for case in cases if case.patient not in held_back]
    return Split(learning, [case for case in cases if case.patient in held_back])


def checked_split(request: Request, needs: Needs) -> Split:
    """It leaves the checkup for the caller to settle."""
    checkup = request.checkup
    cohort = checked(read_cohort(request.manifest, checkup), request.cache, checkup)
    for case in cohort:
        if case.split == "train" and len(case.ratings) < needs.landmarks:
            checkup.leave_out(case.row, "too few landmarks are labelled")
    split = split_train(cohort, request.seed, needs)
    count(split.cases, checkup)
    checkup.counts["films to learn from"] = len(split.learning)
    checkup.counts["films reserved"] = len(split.reserved)
    if len({case.patient for case in split.cases if case.has_ratio}) < needs.patients:
        checkup.fault(
            Fault.SIZE, f"Label Ba, Ar, PNS and Ad on at least {needs.patients} patients."
        )
    checkup.notes.append(precision_note(split.judged, "the A/N ratio", ERROR_SPREAD))
    return split
