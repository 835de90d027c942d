"""Words for each finding, and for a score that is not given."""

from typing import Literal, NamedTuple

from pharynx.analyses.registry import ANALYSES
from pharynx.exports.wording.general import plain

Tone = Literal["neutral", "pending", "caution", "alert"]


class Verdict(NamedTuple):
    label: str
    sentence: str
    tone: Tone = "neutral"


SCORES = {
    "aspiration_risk": "Aspiration risk score",
    "dysphagia": "Dysphagia grade",
    "hypertension": "Hypertension score",
}


def _awaiting(marks: str) -> Verdict:
    return Verdict(
        "Needs review", f"There is no finding until a clinician confirms {marks}.", "pending"
    )


def _graded(label: str, scores: str, tone: Tone) -> Verdict:
    return Verdict(label, f"The sounds are most like those with a Hyodo score of {scores}.", tone)


# By kind, then by the result's `finding`.
FINDINGS = {
    "cephalogram": {
        "needs_review": _awaiting("Ba, Ar, PNS and Ad"),
        "normal": Verdict("Not enlarged", "The ratio is not above the cut-off."),
        "borderline": Verdict(
            "Borderline", "The ratio is too near the cut-off to tell.", "caution"
        ),
        "hypertrophy": Verdict("Adenoid hypertrophy", "The ratio is above the cut-off.", "alert"),
    },
    "vfss": {
        "needs_review": _awaiting("both frames"),
        "within_reference": Verdict("Within reference", "The time is under the upper limit."),
        "borderline": Verdict(
            "Borderline", "The time is not clearly under or over the limit.", "caution"
        ),
        "delayed": Verdict("Delayed", "The time is over the upper limit.", "alert"),
        "no_reference": Verdict("No reference", "There are no reference values for children."),
        "not_measurable": Verdict(
            "Not measurable",
            "One of the two moments cannot be seen, or the video pauses or is slowed between them.",
            "caution",
        ),
        "implausible": Verdict(
            "Implausible", "The hyoid moves long before the bolus. Check both frames.", "caution"
        ),
    },
    "phonation": {
        "above_threshold": Verdict(
            "Above the threshold", "Consider a swallowing assessment.", "alert"
        ),
        "below_threshold": Verdict("Not above the threshold", "This does not rule out aspiration."),
    },
    "swallow-sound": {
        "needs_review": _awaiting("that each marked sound is a swallow"),
        "normal": Verdict(
            "Normal range",
            "The sounds are most like those with a Hyodo score of 0. This does not rule out "
            "dysphagia.",
        ),
        "dysphagic": Verdict(
            "Dysphagic", "The probability of a Hyodo score above 0 is over the threshold.", "alert"
        ),
        "mild": _graded("Mild", "1 to 4", "caution"),
        "moderate": _graded("Moderate", "5 to 9", "alert"),
        "severe": _graded("Severe", "10 to 12", "alert"),
    },
    "pharyngeal-images": {
        "needs_review": _awaiting("the photos"),
        "above_threshold": Verdict("Above the threshold", "Measure the blood pressure.", "alert"),
        "below_threshold": Verdict(
            "Not above the threshold", "This does not rule out hypertension."
        ),
    },
}


def unrecognised(what: str) -> Verdict:
    return Verdict(
        f"No {what} was recognised",
        "A reviewer overruled the software. Check that this is the right examination.",
        "caution",
    )


def missing_score(kind: str, name: str, reason: str) -> str:
    """For an entry of a record's `unavailable`."""
    score = ANALYSES[kind].score
    if score and reason == score.how_to_get(kind):
        reason = "No model trained on patients' outcomes was installed."
    return f"No {SCORES[name].lower()} is given. {plain(reason)}"
