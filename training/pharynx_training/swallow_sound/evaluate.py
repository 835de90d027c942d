"""`pharynx evaluate` for a pack of swallow sounds."""

from pharynx.analyses.scoring import ScoreConfig
from pharynx_training.evaluation_request import EvaluationRequest
from pharynx_training.report.parts import Report
from pharynx_training.scores.external_validation import evaluate_score
from pharynx_training.scores.serving import Scorer
from pharynx_training.scores.sounds import SoundExtractor
from pharynx_training.swallow_sound.train import DESIGNS, features_of


def evaluate(request: EvaluationRequest) -> Report:
    card = request.pack.card
    design = "two-class" if len(ScoreConfig.of(card).classes) == 2 else "four-class"
    extract = SoundExtractor(card.name, features_of, request.cache, Scorer(request.folder))
    return evaluate_score(request, DESIGNS[design], extract)
