"""A score that is set against a threshold."""

from pharynx.analyses.pharyngeal_images.schema import Hypertension
from pharynx.analyses.phonation.schema import AspirationRisk
from pharynx.exports.report import Conclusion, Fact
from pharynx.exports.wording import FINDINGS, MEASURES, SCORES


def score_conclusion(kind: str, name: str, finding: str) -> Conclusion:
    label, sentence, tone = FINDINGS[kind][finding]
    return Conclusion(headline=f"{SCORES[name]}: {label.lower()}", sentence=sentence, tone=tone)


def score_facts(name: str, score: AspirationRisk | Hypertension, proposed: bool) -> list[Fact]:
    value, threshold = MEASURES["score"].beside(score.score, score.threshold)
    return [
        Fact(label=f"{SCORES[name]}, 0 to 1", value=value, proposed=proposed),
        Fact(label="Threshold", value=threshold),
    ]
