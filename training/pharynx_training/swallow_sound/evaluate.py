"""`pharynx evaluate` for a pack of swallow sounds."""

from pharynx.analyses.scoring import ScoreConfig
from pharynx_training.report.parts import Report
from pharynx_training.scores.outside import evaluate_score
from pharynx_training.scores.serving import Scorer
from pharynx_training.scores.sounds import SoundMeasure
from pharynx_training.swallow_sound.train import DESIGNS, features_of
from pharynx_training.trial import Trial


def evaluate(trial: Trial) -> Report:
    card = trial.pack.card
    design = "two-class" if len(ScoreConfig.of(card).classes) == 2 else "four-class"
    measure = SoundMeasure(card.name, features_of, trial.cache, Scorer(trial.folder))
    return evaluate_score(trial, DESIGNS[design], measure)
