"""Evaluates a score pack on an external cohort, with the code and files that would serve it."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np

from pharynx.analyses.pack_checks import SCORERS
from pharynx.analyses.scoring import THRESHOLD, ScoreConfig
from pharynx.errors import PharynxError
from pharynx_training.evaluation_request import EvaluationRequest
from pharynx_training.report.parts import Report
from pharynx_training.scores.cohort import Example
from pharynx_training.scores.entries import read_entries
from pharynx_training.scores.extraction import Extractor, extract_cohort
from pharynx_training.scores.folds import MIN_TRAINING_PATIENTS, patient_folds
from pharynx_training.scores.labels import Labels, labels_of_outcome
from pharynx_training.statistics import proportion


def require_baseline() -> None:
    if not find_spec("sklearn"):
        message = "The baseline of age and sex needs the `train` extra: pip install '.[train]'."
        raise PharynxError("no_torch", message)


def evaluate_score(request: EvaluationRequest, served: Labels, extract: Extractor) -> Report:
    """`served` are the labels of the kind's own outcome."""
    require_baseline()
    from pharynx_training.scores.reporting import report_of
    from pharynx_training.scores.results import evaluate_scores, predicted_classes

    card = request.pack.card
    analysis, config = SCORERS[card.name], ScoreConfig.of(card)
    assert analysis.score
    labels = labels_of_outcome(card.outcome, analysis.score.outcome, served)
    # A pack that learnt without ages has no use for them.
    demographics = ("age", "sex") if config.ages[1] else ()
    entries = read_entries(
        request.manifest,
        analysis,
        labels,
        request.validation,
        demographics=demographics,
        for_test=True,
    )
    cohort = extract_cohort(entries, labels, extract, request.validation)
    measured = cohort.examples
    cohort.keep_scored()
    cohort.count(MIN_TRAINING_PATIENTS)
    request.raise_if_invalid(cohort.case_hashes)

    examples = cohort.examples
    scores = np.array([example.served for example in examples])
    predictions = predicted_classes(scores, card.thresholds.get(THRESHOLD))
    results = evaluate_scores(
        examples, config.classes, scores, predictions, patient_folds(examples, 0), 0
    )
    is_withheld = [
        isinstance(e.served, str) or not config.knows_device(e.entry.form.device) for e in measured
    ]
    return report_of(card, results, proportion(np.array(is_withheld)), _caveats(config, examples))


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
