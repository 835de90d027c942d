"""`pharynx evaluate` for a pack of voices."""

from pharynx.analyses.phonation.definition import SEVERITY
from pharynx_training.evaluation_request import EvaluationRequest
from pharynx_training.phonation.severity import evaluate_number
from pharynx_training.phonation.train import PAS, features_of
from pharynx_training.report.parts import Report
from pharynx_training.scores.external_validation import evaluate_score
from pharynx_training.scores.serving import Scorer
from pharynx_training.scores.sounds import SoundExtractor


def evaluate(request: EvaluationRequest) -> Report:
    if request.pack.card.name == SEVERITY.pack:
        return evaluate_number(request)
    extract = SoundExtractor(
        request.pack.card.name, features_of, request.cache, Scorer(request.folder)
    )
    return evaluate_score(request, PAS, extract)
