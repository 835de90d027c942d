"""Pharynx's own code system, since no standard one has these measures.

Other systems store these codes, so one is never changed or given a new meaning. Each fits DICOM's
CodeValue (16 characters), and each meaning its CodeMeaning (64).
"""

from typing import NamedTuple

from pharynx.analyses.phonation.schema import FEATURES as VOICE_FEATURES
from pharynx.exports import wording
from pharynx.exports.wording.outcomes import OBSERVED

# A UUID is unique without a domain or a registered OID. It never changes.
SYSTEM = "urn:uuid:2b4d17cf-065b-4d7b-98bf-d090ce3b7f06"
# DICOM keeps the designators that begin with 99 for private schemes.
SCHEME = "99PHARYNX"
VERSION = "1"


class Code(NamedTuple):
    value: str
    meaning: str
    definition: str


class Unit(NamedTuple):
    ucum: str
    text: str


NO_UNIT = Unit("1", "no units")
COUNT = Unit("{count}", "count")
POINTS = Unit("{score}", "score")
# By the unit that `wording.MEASURES` shows.
UNITS = {
    "": NO_UNIT,
    "px": Unit("{pixels}", "pixels"),
    "µs": Unit("us", "us"),
    "ml": Unit("mL", "mL"),
    **{unit: Unit(unit, unit) for unit in ("mm", "s", "Hz", "dB", "%")},
}

PROCEDURES = {
    kind: Code(value, meaning, wording.KINDS[kind].sentence)
    for kind, value, meaning in (
        ("cephalogram", "cephalogram", "Adenoid measurement on a lateral cephalogram"),
        ("vfss", "vfss", "Swallow timing on videofluoroscopy"),
        ("swallow-sound", "swallow-sound", "Swallow sound analysis"),
        ("phonation", "phonation", "Acoustic analysis of a sustained vowel"),
        ("pharyngeal-images", "throat-photos", "Throat photo analysis"),
    )
}

_LONG_VOICE_NAMES = {
    "unvoiced_fraction": "unvoiced",
    "jitter_absolute_s": "jitter-absolute",
    "shimmer_local_db": "shimmer-local-db",
}
_VOICE = {
    name: Code(
        _LONG_VOICE_NAMES.get(name, name.removesuffix("_hz").removesuffix("_db").replace("_", "-")),
        wording.MEASURES[name].label,
        f"{wording.MEASURES[name].label} of a sustained vowel: the mean of `{name}` over clips.",
    )
    for name in VOICE_FEATURES
}

_A = "From the adenoid's greatest convexity to the Ba-Ar line"
_N = "From the posterior nasal spine to the foot of A on the Ba-Ar line"
_INTERVAL = "of the 90% interval for the model's distance from its training labels."
# By the key of `wording.MEASURES`, which has the unit.
MEASURES = {
    "an_ratio": Code(
        "an-ratio", "A/N ratio", "Adenoid depth over nasopharynx depth, in Zhao's four-point form."
    ),
    "an_ratio_low": Code("an-ratio-low", "A/N ratio, 90% interval from", f"The start {_INTERVAL}"),
    "an_ratio_high": Code("an-ratio-high", "A/N ratio, 90% interval to", f"The end {_INTERVAL}"),
    "adenoid_depth_mm": Code("adenoid-depth", "Adenoid depth (A)", f"{_A}."),
    "nasopharynx_depth_mm": Code("nasoph-depth", "Nasopharynx depth (N)", f"{_N}."),
    "adenoid_depth": Code("adenoid-px", "Adenoid depth (A) in pixels", f"{_A}, with no scale."),
    "nasopharynx_depth": Code(
        "nasoph-px", "Nasopharynx depth (N) in pixels", f"{_N}, with no scale."
    ),
    "response_time_s": Code(
        "response-time",
        "Swallow response time",
        "From the bolus at the ramus to the start of the hyoid's jump. Negative if the hyoid "
        "moves first.",
    ),
    "longest_response_s": Code(
        "response-longest", "Longest swallow response time", "Among the swallows of one study."
    ),
    "ramus_s": Code("ramus-time", "Bolus at the ramus", "From the start of the video."),
    "hyoid_s": Code("hyoid-time", "Hyoid starts to rise", "From the start of the video."),
    "time_resolution_s": Code(
        "time-resolution", "Time between pictures", "Each marked time is uncertain by as much."
    ),
    "volume_ml": Code("bolus-volume", "Bolus volume", "As a clinician stated it."),
    "count": Code(
        "swallow-count", "Swallows marked", "It is absent, never 0, where none was found."
    ),
    "mean_spacing_s": Code("swallow-spacing", "Mean time between swallows", "From peak to peak."),
    "duration_s": Code("sound-duration", "Swallow sound duration", "From its start to its end."),
    "start_s": Code("sound-start", "Swallow sound start", "From the start of the recording."),
    "peak_s": Code("sound-peak", "Swallow sound peak", "From the start of the recording."),
    "spectrum_median_hz": Code(
        "sound-median", "Swallow sound median frequency", "Between 200 and 3000 Hz."
    ),
    **_VOICE,
    "photos": Code("photos-checked", "Photos checked", "The photos and video frames judged."),
    "accepted_photos": Code(
        "photos-accepted",
        "Photos accepted",
        "A check of picture quality. It says nothing about the throat's health.",
    ),
    "aspiration_risk": Code(
        "aspiration-score", "Aspiration risk score", "From 0 to 1, from the voice, age and sex."
    ),
    "hypertension": Code(
        "hypertens-score", "Hypertension score", "From 0 to 1, from throat photos, age and sex."
    ),
    "threshold": Code("threshold", "Threshold", "Where the model's positive finding begins."),
    **{
        f"dysphagia_{grade}": Code(
            f"prob-{grade}",
            f"Probability: {wording.FINDINGS['swallow-sound'][grade].label.lower()}",
            "The model's probability of this dysphagia grade, as the mean over the swallows.",
        )
        for grade in ("normal", "dysphagic", "mild", "moderate", "severe")
    },
}

# What each kind's finding answers.
QUESTIONS = {
    "cephalogram": Code("adenoid-finding", "Adenoid size", "The A/N ratio against its cut-off."),
    "vfss": Code("reflex-finding", "Swallow response", "A response time against its reference."),
    "phonation": Code("aspiration-risk", "Aspiration risk", "The score against its threshold."),
    "swallow-sound": Code("dysphagia-grade", "Dysphagia grade", "As predicted from the sounds."),
    "pharyngeal-images": Code(
        "hypertens-risk", "Hypertension risk", "The score against its threshold."
    ),
}

_ANSWER_VALUES = {
    "cephalogram": {
        "normal": "not-enlarged",
        "borderline": "an-borderline",
        "hypertrophy": "hypertrophy",
    },
    "vfss": {"within_reference": "within-reference", "borderline": "time-borderline"}
    | {"delayed": "delayed"},
    "phonation": {"above_threshold": "aspiration-above", "below_threshold": "aspiration-below"},
    "swallow-sound": {
        grade: f"grade-{grade}" for grade in ("normal", "dysphagic", "mild", "moderate", "severe")
    },
    "pharyngeal-images": {
        "above_threshold": "hypertens-above",
        "below_threshold": "hypertens-below",
    },
}
# By kind, then by the result's `finding`. One that is not here, such as `needs_review`, is none.
ANSWERS = {
    kind: {name: Code(value, *wording.FINDINGS[kind][name][:2]) for name, value in values.items()}
    for kind, values in _ANSWER_VALUES.items()
}

# What a score that is set against a threshold predicts.
OUTCOMES = {
    "aspiration_risk": Code("aspiration", "Aspiration", "As the model's card defines it."),
    "hypertension": Code("hypertension", "Hypertension", "A history of it, or medication for it."),
}

# What a clinician recorded: the scales by their outcome, and the rest by `OBSERVED`'s keys.
CLINICAL_SCALES = {
    "pas": Code("pas", "Penetration-Aspiration Scale", "The worst in a swallow study, 1 to 8."),
    "hyodo": Code("hyodo", "Hyodo score", "The total at endoscopy, 0 to 12."),
}
CLINICAL_QUESTIONS = {
    "airway": Code("airway-invasion", "Airway invasion", "As a clinician saw it."),
    "adenoid": Code("adenoid-seen", "Adenoid at endoscopy", "As a clinician saw it."),
    "hyodo": Code("dysphagia-seen", "Dysphagia at endoscopy", "By the Hyodo score."),
    "hypertension": Code("hypertens-known", "History of hypertension", "As a clinician gave it."),
}
_CLINICAL_VALUES = {
    "airway": {
        "aspiration": "aspiration-seen",
        "penetration": "penetration-seen",
        "clear": "airway-clear",
        "no_aspiration": "aspiration-none",
    },
    "adenoid": {"yes": "hypertrophy-seen", "no": "hypertrophy-none"},
    "hyodo": {grade: f"hyodo-{grade}" for grade in OBSERVED["hyodo"]},
    "hypertension": {"yes": "hypertens-yes", "no": "hypertens-no"},
}
CLINICAL_ANSWERS = {
    question: {name: Code(value, *OBSERVED[question][name][:2]) for name, value in values.items()}
    for question, values in _CLINICAL_VALUES.items()
}

CONSISTENCY = Code("consistency", "Bolus consistency", "As a clinician stated it.")
CONSISTENCIES = {
    name: Code(f"iddsi-{level}", label, f"Level {level} of the IDDSI framework.")
    for level, (name, label) in enumerate(wording.CONSISTENCIES.items())
}

# Why a value is missing.
PENDING = Code("pending", "Not analysed yet", wording.STATUSES["running"].sentence)
FAILED = Code("failed", *wording.STATUSES["failed"])
NOT_ASSESSABLE = Code("not-assessable", *wording.STATUSES["not_assessable"])
NOT_MEASURABLE = Code("not-measurable", "Not measurable", "The upload does not show it.")
NEEDS_REVIEW = Code("needs-review", "Needs review", "A clinician must confirm the marks first.")
NOT_APPLICABLE = Code("not-applicable", "Not applicable", "It has no meaning for this case.")
WITHDRAWN = Code("withdrawn", *wording.REVIEW_STATUSES["entered_in_error"])
NO_SCORE = Code("no-score", "No score", "No model is installed for it, or none that fits the case.")

# What a reader must know of a value or a record.
PROPOSED = Code("proposed", "Not confirmed by a clinician", f"A value {wording.PROPOSED}.")
UNPROVEN = Code("unproven", "Unproven model", wording.UNPROVEN)
DEMO = Code("demo", wording.DEMO_STAMP, "Made by the demo, whose scores are simulated.")
EVIDENCE_KIND = Code("evidence", "Evidence", "What a model learnt from.")
EVIDENCE = {name: Code(name, *term) for name, term in wording.EVIDENCE.items()}

ALL = (
    *PROCEDURES.values(),
    *MEASURES.values(),
    *QUESTIONS.values(),
    *(answer for answers in ANSWERS.values() for answer in answers.values()),
    *OUTCOMES.values(),
    *CLINICAL_SCALES.values(),
    *CLINICAL_QUESTIONS.values(),
    *(answer for answers in CLINICAL_ANSWERS.values() for answer in answers.values()),
    CONSISTENCY,
    *CONSISTENCIES.values(),
    *(PENDING, FAILED, NOT_ASSESSABLE, NOT_MEASURABLE, NEEDS_REVIEW, NOT_APPLICABLE, NO_SCORE),
    *(WITHDRAWN, PROPOSED, UNPROVEN, DEMO, EVIDENCE_KIND, *EVIDENCE.values()),
)
