"""The plain words that all analyses share, for the reports and the web pages alike."""

from datetime import date, datetime
from typing import NamedTuple

from pharynx.analyses.registry import ANALYSES


class Term(NamedTuple):
    label: str
    sentence: str


NOT_A_DEVICE = (
    "Pharynx is not a certified medical device. Its results do not replace a clinician's judgement."
)
DEMO_STAMP = "DEMO: not for patient care"
PROPOSED = "that rests on what the software proposed, and that no clinician has confirmed"
UNPROVEN = "It was not shown to predict better than age and sex alone."

KINDS = {kind: Term(analysis.title, analysis.description) for kind, analysis in ANALYSES.items()}

STATUSES = {
    "queued": Term("Waiting", "The analysis has not started, so there is no result yet."),
    "running": Term("Analysing", "The analysis has not finished, so there is no result yet."),
    "done": Term("Measured", "The analysis has finished."),
    "not_assessable": Term(
        "Not assessable", "Nothing was measured, so nothing is known either way."
    ),
    "failed": Term("Failed", "The file could not be analysed, so there is no result."),
}

REVIEW_STATUSES = {
    "preliminary": Term("Preliminary", "No clinician has signed this result."),
    "final": Term("Final", "A clinician has signed this result."),
    "amended": Term("Amended", "This result replaces one that was signed earlier."),
    "entered_in_error": Term(
        "Withdrawn", "A clinician withdrew this record as entered in error. Do not use it."
    ),
}

EVIDENCE = {
    "clinical": Term(
        "Clinical", "It was trained and tested on real people, with labels that no model made."
    ),
    "model-labelled": Term(
        "Model-labelled",
        "It learnt from real patients, but a model made some of the labels, or it is not yet "
        "proven against clinicians' own.",
    ),
    "simulated": Term(
        "Simulated", "It learnt from simulation, wholly or in part, and is not proven on patients."
    ),
}

SEXES = {"female": "Female", "male": "Male", "other": "Other", "unknown": "Unknown"}

DETAILS = {
    "patient_id": "Patient ID",
    "accession": "Accession",
    "age": "Age",
    "sex": "Sex",
    "taken_on": "Taken on",
}

OUTCOMES = {
    "adenoid_hypertrophy": "Adenoid hypertrophy at endoscopy",
    "aspiration": "Aspiration seen in the study",
    "pas": "Penetration-Aspiration Scale (1 to 8)",
    "capev_severity": "CAPE-V overall severity (0 to 100)",
    "capev_roughness": "CAPE-V roughness (0 to 100)",
    "capev_breathiness": "CAPE-V breathiness (0 to 100)",
    "capev_strain": "CAPE-V strain (0 to 100)",
    "grbas_g": "GRBAS grade (0 to 3)",
    "grbas_r": "GRBAS roughness (0 to 3)",
    "grbas_b": "GRBAS breathiness (0 to 3)",
    "grbas_a": "GRBAS asthenia (0 to 3)",
    "grbas_s": "GRBAS strain (0 to 3)",
    "hyodo": "Hyodo score (0 to 12)",
    "hypertension": "Known hypertension",
}


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(time: datetime) -> str:
    """In the server's time zone, which it names."""
    local = time.astimezone()
    return f"{day(local)}, {local:%H:%M %Z}"


def outcome(value: bool | float | None) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "Withdrawn" if value is None else f"{round(value, 2):g}"
