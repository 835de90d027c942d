"""`pharynx evaluate` for a cephalogram pack."""

from pharynx.analyses.cephalogram.config import InferenceConfig
from pharynx_training.cephalogram.checks import count, validate_films
from pharynx_training.cephalogram.cohort import label_origins, read_cohort
from pharynx_training.cephalogram.evaluation import Comparison, results_of
from pharynx_training.cephalogram.report import WORDING
from pharynx_training.cephalogram.rules import by_served_rule
from pharynx_training.evaluation_request import EvaluationRequest
from pharynx_training.marks.cases import describe_labels, for_evaluation, hashes_of
from pharynx_training.marks.report import report_of
from pharynx_training.report.parts import Report
from pharynx_training.validation_report import Fault


def evaluate(request: EvaluationRequest) -> Report:
    validation, cases = request.validation, []
    for case in for_evaluation(
        validate_films(read_cohort(request.manifest, validation), request.cache, validation)
    ):
        if case.ratings:
            cases.append(case)
        else:
            validation.leave_out(case.row, "no landmark is labelled")
    count(cases, validation)
    if not any(case.has_ratio for case in cases):
        validation.fault(Fault.SIZE, "No film has labels of Ba, Ar, PNS and Ad.")
    request.raise_if_invalid(hashes_of(cases))
    config = InferenceConfig.of(request.pack.card)
    films = [Comparison.of(by_served_rule(c, config), request.pack, request.cache) for c in cases]
    labels = describe_labels(set(label_origins(cases).values()), cases)
    return report_of(WORDING, results_of(films), labels)
