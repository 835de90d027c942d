"""What a clinician found, from the outcomes that reviews recorded."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pharynx.analyses.vfss.schema import ASPIRATION_PAS, PENETRATION_PAS
from pharynx.exports.wording.findings import Verdict

# By question, then by answer.
OBSERVED = {
    "airway": {
        "aspiration": Verdict("Aspiration", "Material passed below the vocal folds.", "alert"),
        "penetration": Verdict(
            "Penetration", "Material entered the airway, but not below the vocal folds.", "caution"
        ),
        "clear": Verdict("No penetration or aspiration seen", "Nothing entered the airway."),
        "no_aspiration": Verdict("No aspiration seen", "Nothing passed below the vocal folds."),
    },
    "adenoid": {
        "yes": Verdict("Adenoid hypertrophy at endoscopy", "The adenoid is enlarged.", "alert"),
        "no": Verdict("No adenoid hypertrophy at endoscopy", "The adenoid is not enlarged."),
    },
    "hyodo": {
        "normal": Verdict("No dysphagia at endoscopy", "The Hyodo score is 0."),
        "mild": Verdict("Mild dysphagia at endoscopy", "The Hyodo score is 1 to 4.", "caution"),
        "moderate": Verdict(
            "Moderate dysphagia at endoscopy", "The Hyodo score is 5 to 9.", "alert"
        ),
        "severe": Verdict("Severe dysphagia at endoscopy", "The Hyodo score is 10 to 12.", "alert"),
    },
    "hypertension": {
        "yes": Verdict("Known hypertension", "It is in the history, or is treated.", "caution"),
        "no": Verdict("No known hypertension", "The blood pressure may still be raised."),
    },
}
SCALE_NAMES = {"pas": "PAS", "hyodo": "Hyodo"}
_HYODO_FROM = {"severe": 10, "moderate": 5, "mild": 1, "normal": 0}


class Observed(NamedTuple):
    question: str
    answer: str


def observed(outcomes: Mapping[str, Any]) -> Observed | None:
    """Each kind's outcomes answer one question. Where two disagree, the worse one counts."""
    pas, hyodo = outcomes.get("pas") or 0, outcomes.get("hyodo")
    if outcomes.get("aspiration") or pas >= ASPIRATION_PAS:
        return Observed("airway", "aspiration")
    if pas:
        return Observed("airway", "penetration" if pas >= PENETRATION_PAS else "clear")
    if outcomes.get("aspiration") is False:
        return Observed("airway", "no_aspiration")
    if hyodo is not None:
        return Observed("hyodo", next(name for name, low in _HYODO_FROM.items() if hyodo >= low))
    for question, name in ("adenoid", "adenoid_hypertrophy"), ("hypertension", "hypertension"):
        if outcomes.get(name) is not None:
            return Observed(question, "yes" if outcomes[name] else "no")
    return None
