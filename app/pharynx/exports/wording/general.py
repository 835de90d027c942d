"""Words for kinds, statuses, marks, evidence and outcomes."""

import re
from datetime import date, datetime
from typing import NamedTuple


class Term(NamedTuple):
    label: str
    sentence: str


NOT_A_DEVICE = (
    "Pharynx is not a certified medical device. Its results do not replace a clinician's judgement."
)
DEMO_STAMP = "DEMO: not for patient care"
PROPOSED = "that rests on what the software proposed, and that no clinician has confirmed"
UNPROVEN = "It was not shown to predict better than age and sex alone."

KINDS = {
    "cephalogram": Term(
        "Cephalogram",
        "The size of the adenoid on a lateral skull X-ray, by the A/N ratio in Zhao's "
        "four-point form.",
    ),
    "vfss": Term(
        "Swallow X-ray video", "The response time of the swallowing reflex on videofluoroscopy."
    ),
    "swallow-sound": Term("Swallow sound", "The swallows in a recording from the neck."),
    "phonation": Term("Voice", "Acoustic measures of a sustained “ee”."),
    "pharyngeal-images": Term("Throat photos", "Photos of the throat, checked for quality."),
}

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

MARK_STATES = {
    "proposed": Term("Proposed", "The software put it here, and no clinician has confirmed it."),
    "confirmed": Term("Confirmed", "A clinician confirmed what the software proposed."),
    "placed": Term("Placed", "A clinician put it here."),
    "changed": Term("Changed", "A clinician changed what the software proposed."),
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

_ENLARGED = "Magnification is uncorrected, so lengths read larger than they are in the patient."
# By a scale's `source`.
SCALES = {
    "review": Term(
        "set by a reviewer",
        "Magnification is uncorrected unless the known length lay in the patient's midline.",
    ),
    "caller": Term(
        "given with the upload", "Magnification is uncorrected unless the sender allowed for it."
    ),
    "calibrated": Term("taken from the file's calibration", "Magnification is corrected."),
    "detector": Term("taken from the detector's pixel size", _ENLARGED),
    "scanned_film": Term("taken from the scanner's pixel size", _ENLARGED),
    "pixel_spacing": Term(
        "taken from the file's pixel spacing",
        "Magnification may be uncorrected: the file does not say.",
    ),
}

OUTCOMES = {
    "adenoid_hypertrophy": "Adenoid hypertrophy at endoscopy",
    "aspiration": "Aspiration seen in the study",
    "pas": "Penetration-Aspiration Scale (1 to 8)",
    "hyodo": "Hyodo score (0 to 12)",
    "hypertension": "Known hypertension",
}

CONSISTENCIES = {
    "thin": "Thin (IDDSI 0)",
    "slightly_thick": "Slightly thick (IDDSI 1)",
    "mildly_thick": "Mildly thick (IDDSI 2)",
    "moderately_thick": "Moderately thick (IDDSI 3)",
    "pureed": "Pureed (IDDSI 4)",
    "minced_and_moist": "Minced and moist (IDDSI 5)",
    "soft_and_bite_sized": "Soft and bite-sized (IDDSI 6)",
    "regular": "Regular (IDDSI 7)",
}

LANDMARKS = {
    "Ba": "Basion",
    "Ar": "Articulare",
    "PNS": "Posterior nasal spine",
    "Ad": "Adenoid's greatest convexity",
    "S": "Sella",
    "N": "Nasion",
    "Or": "Orbitale",
    "Po": "Porion",
    "A": "Subspinale",
    "B": "Supramentale",
    "Pog": "Pogonion",
    "Me": "Menton",
    "Gn": "Gnathion",
    "Go": "Gonion",
    "L1": "Lower incisor's tip",
    "U1": "Upper incisor's tip",
    "UL": "Upper lip",
    "LL": "Lower lip",
    "Sn": "Subnasale",
    "PogS": "Soft-tissue pogonion",
    "ANS": "Anterior nasal spine",
}

_FOR_PROGRAMMERS = {
    r", listed in `\w+`,": "",
    r"Send `age`": "The patient's age is needed",
    r"`fps`": "the frame rate given",
    r"\bpack\b": "model",
    r"`": "",
}


def plain(message: str) -> str:
    """A reason's message, which also serves the API, without its names for fields."""
    for pattern, words in _FOR_PROGRAMMERS.items():
        message = re.sub(pattern, words, message)
    return message


def visible(typed: str) -> str:
    """Names the characters that would steer a terminal, or reorder the text around them."""
    steering = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
    return re.sub(steering, lambda found: f"[U+{ord(found[0]):04X}]", typed)


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(time: datetime) -> str:
    """In the server's time zone, which it names."""
    local = time.astimezone()
    return f"{day(local)}, {local:%H:%M %Z}"


def outcome(value: bool | int | None) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return "Withdrawn" if value is None else str(value)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
