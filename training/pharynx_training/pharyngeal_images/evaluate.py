"""`pharynx evaluate` for a score from photos."""

from pharynx.analyses.pharyngeal_images.definition import PharyngealImages
from pharynx.errors import PharynxError
from pharynx_training.evaluation_request import EvaluationRequest
from pharynx_training.pharyngeal_images.cohort import VisitExtractor
from pharynx_training.pharyngeal_images.train import HISTORY
from pharynx_training.report.parts import Report
from pharynx_training.scores.external_validation import evaluate_score
from pharynx_training.scores.serving import Scorer


def evaluate(request: EvaluationRequest) -> Report:
    if (name := request.pack.card.name) != PharyngealImages.kind:
        message = f"The {name} pack has no evaluation on other cohorts. Its card has its figures."
        raise PharynxError("invalid_request", message)
    return evaluate_score(request, HISTORY, VisitExtractor(request.cache, Scorer(request.folder)))
