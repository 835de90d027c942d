"""Tries a score pack on another cohort, through the code and the files that would serve it."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from pharynx.analyses.pack_checks import SCORERS
from pharynx.analyses.scoring import THRESHOLD, ScoreConfig
from pharynx.errors import PharynxError
from pharynx_training.report.parts import Report
from pharynx_training.scores.cohort import Cohort, Example
from pharynx_training.scores.entries import read_entries
from pharynx_training.scores.folds import LEAST_TO_LEARN_FROM, patient_folds
from pharynx_training.scores.labels import Labels, labels_of_outcome
from pharynx_training.scores.measuring import Measure, measure_cohort
from pharynx_training.statistics import proportion
from pharynx_training.trial import Trial


def evaluate_score(trial: Trial, served: Labels, measure: Measure) -> Report:
    """`served` are the labels of the kind's own outcome."""
    if not find_spec("sklearn"):
        message = "The baseline of age and sex needs the `train` extra: pip install '.[train]'."
        raise PharynxError("no_torch", message)
    from pharynx_training.scores.appraisal import appraise, calls_of
    from pharynx_training.scores.reporting import report_of

    card = trial.pack.card
    analysis, config = SCORERS[card.name], ScoreConfig.of(card)
    assert analysis.score
    labels = labels_of_outcome(card.outcome, analysis.score.outcome, served)
    # A pack that learnt without ages has no use for them.
    person = ("age", "sex") if config.ages[1] else ()
    entries = read_entries(
        trial.manifest, analysis, labels, trial.checkup, person=person, for_test=True
    )
    cohort = measure_cohort(entries, labels, measure, trial.checkup)
    measured = cohort.examples
    _keep_scored(cohort)
    cohort.count(LEAST_TO_LEARN_FROM)
    trial.settle(cohort.sightings)

    examples = cohort.examples
    scores = np.array([example.served for example in examples])
    calls = calls_of(scores, card.thresholds.get(THRESHOLD))
    found = appraise(examples, config.classes, scores, calls, patient_folds(examples, 0), 0)
    turned_away = [
        isinstance(e.served, str) or not config.knows_device(e.entry.form.device) for e in measured
    ]
    return report_of(card, found, proportion(np.array(turned_away)), _caveats(config, examples))


def _keep_scored(cohort: Cohort) -> None:
    names = list(cohort.labels.classes)
    for example in cohort.examples:
        if isinstance(example.served, str):
            why = f"the service withholds the score, in the class {names[example.label]}"
            cohort.checkup.leave_out(example.entry.row, why, example.served)
    cohort.examples = [e for e in cohort.examples if not isinstance(e.served, str)]


def _caveats(config: ScoreConfig, examples: Sequence[Example]) -> list[str]:
    caveats = []
    if any(example.entry.row.text("evidence").lower() == "simulated" for example in examples):
        caveats.append("This cohort is simulated, and says nothing of patients.")
    if strange := sum(not config.knows_device(e.entry.form.device) for e in examples):
        caveats.append(
            f"{strange} recordings name no device that the pack knows. They count here, but the "
            "service would withhold their scores."
        )
    return caveats
