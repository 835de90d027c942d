"""`pharynx evaluate` for a cephalogram pack."""

from pharynx_training.cephalogram.checks import checked, count
from pharynx_training.cephalogram.cohort import label_origins, read_cohort
from pharynx_training.cephalogram.evaluation import Comparison, results_of
from pharynx_training.cephalogram.report import WORDING
from pharynx_training.marks.listing import for_evaluation, labels_in_words, sightings_of
from pharynx_training.marks.report import report_of
from pharynx_training.report.parts import Report
from pharynx_training.trial import Trial
from pharynx_training.validation_report import Fault


def evaluate(trial: Trial) -> Report:
    checkup, cases = trial.checkup, []
    for case in for_evaluation(checked(read_cohort(trial.manifest, checkup), trial.cache, checkup)):
        if case.ratings:
            cases.append(case)
        else:
            checkup.leave_out(case.row, "no landmark is labelled")
    count(cases, checkup)
    if not any(case.has_ratio for case in cases):
        checkup.fault(Fault.SIZE, "No film has labels of Ba, Ar, PNS and Ad.")
    trial.settle(sightings_of(cases))
    films = [Comparison.of(case, trial.pack, trial.cache) for case in cases]
    labels = labels_in_words(set(label_origins(cases).values()), cases)
    return report_of(WORDING, results_of(films), labels)
