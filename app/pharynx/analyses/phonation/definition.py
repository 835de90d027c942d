"""The phonation's declaration."""

from collections.abc import Sequence
from importlib import import_module

from pharynx.analyses.case import Case
from pharynx.analyses.core.findings import Answer, Question, Score, score_measure
from pharynx.analyses.core.marks import Span, corrected
from pharynx.analyses.core.measures import NOT_MEASURABLE, Code, Measure, Subject
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.core.report import Conclusion, Section, counted
from pharynx.analyses.core.units import DECIBELS, HERTZ, MICROSECONDS, PERCENT, RATIO
from pharynx.analyses.declaration import Assessment, Viewer
from pharynx.analyses.phonation import risk
from pharynx.analyses.phonation.comparison import compare, healthy_range
from pharynx.analyses.phonation.feedback import PhonationFeedback
from pharynx.analyses.phonation.outcomes import PhonationOutcomes
from pharynx.analyses.phonation.schema import (
    LONGEST_CLIP_S,
    MAX_CLIPS,
    SHORTEST_CLIP_S,
    SPEECH,
    PhonationCorrections,
    PhonationForm,
    PhonationMarks,
    PhonationResult,
)
from pharynx.analyses.sound.definition import SoundAnalysis
from pharynx.analyses.sound.figures import illustrate
from pharynx.analyses.sound.schema import GivenSpan
from pharynx.packs.card import Card

CLIPS = ("clips",)
IRREGULAR = Reason(code="irregular_voice", message="The voice has too few regular cycles for it.")
FROM_CYCLES = "f0", "jitter", "shimmer", "hnr"
MAIN = "f0_mean_hz", "jitter_local", "shimmer_local", "hnr_db", "cpps_db"
# The features that are reported, with their label, unit and digits. A score may read others.
REPORTED = {
    "f0_mean_hz": ("Pitch (F0)", HERTZ, 0),
    "f0_sd_hz": ("Pitch variation (SD)", HERTZ, 1),
    "f0_min_hz": ("Lowest pitch", HERTZ, 0),
    "f0_max_hz": ("Highest pitch", HERTZ, 0),
    "unvoiced_fraction": ("Unvoiced share", PERCENT, 1),
    "jitter_local": ("Jitter (local)", PERCENT, 2),
    "jitter_absolute_s": ("Jitter (absolute)", MICROSECONDS, 0),
    "jitter_rap": ("Jitter (RAP)", PERCENT, 2),
    "jitter_ppq5": ("Jitter (PPQ5)", PERCENT, 2),
    "jitter_ddp": ("Jitter (DDP)", PERCENT, 2),
    "shimmer_local": ("Shimmer (local)", PERCENT, 2),
    "shimmer_local_db": ("Shimmer (local, in dB)", DECIBELS, 2),
    "shimmer_apq3": ("Shimmer (APQ3)", PERCENT, 2),
    "shimmer_apq5": ("Shimmer (APQ5)", PERCENT, 2),
    "shimmer_apq11": ("Shimmer (APQ11)", PERCENT, 2),
    "shimmer_dda": ("Shimmer (DDA)", PERCENT, 2),
    "hnr_db": ("Harmonics-to-noise ratio (HNR)", DECIBELS, 1),
    "hnr_sd_db": ("HNR variation (SD)", DECIBELS, 1),
    "cpps_db": ("Smoothed cepstral peak (CPPS)", DECIBELS, 1),
    "cpp_mean_db": ("Cepstral peak (CPP)", DECIBELS, 1),
    "cpp_sd_db": ("CPP variation (SD)", DECIBELS, 1),
    "qoq_mean": ("Quasi-open quotient (QOQ)", RATIO, 2),
    "qoq_sd": ("QOQ variation (SD)", RATIO, 3),
    "naq_mean": ("Amplitude quotient (NAQ)", RATIO, 3),
    "naq_sd": ("NAQ variation (SD)", RATIO, 3),
    "qsq_mean": ("Quasi-speed quotient (QSQ)", RATIO, 2),
    "qsq_sd": ("QSQ variation (SD)", RATIO, 2),
    "hrf_mean_db": ("Harmonic richness (HRF)", DECIBELS, 1),
    "hrf_sd_db": ("HRF variation (SD)", DECIBELS, 1),
    "h1h2_mean_db": ("H1-H2", DECIBELS, 1),
    "h1h2_sd_db": ("H1-H2 variation (SD)", DECIBELS, 1),
    "intensity_sd_db": ("Loudness variation (SD)", DECIBELS, 1),
    "alpha_ratio_db": ("Alpha ratio", DECIBELS, 1),
}
_CODES = {
    "unvoiced_fraction": "unvoiced",
    "jitter_absolute_s": "jitter-absolute",
    "shimmer_local_db": "shimmer-local-db",
}


def _feature(key: str) -> Measure:
    label, unit, digits = REPORTED[key]
    code = _CODES.get(key, key.removesuffix("_hz").removesuffix("_db").replace("_", "-"))

    def title(result: PhonationResult) -> str:
        return label if result.conditions["vowel"] == "i" else f"{label}, not on “ee”"

    return Measure(
        key,
        label,
        unit,
        digits,
        Code(code, label, f"{label} of a sustained vowel: the mean of `{key}` over clips."),
        CLIPS,
        read=lambda result: getattr(result.features, key),
        when=lambda result: result.features and key in result.features.model_fields_set,
        missing=lambda _: IRREGULAR if key.startswith(FROM_CYCLES) else NOT_MEASURABLE,
        references=lambda result: healthy_range(result.comparison, key),
        shown="table" if key in MAIN else "more",
        main=key in MAIN,
        trend=key in MAIN and title,
    )


_RISK = "Aspiration risk score"
ASPIRATION = Score(
    "aspiration_risk",
    pack="phonation",
    labels="PAS scores from swallow studies",
    question=Question(
        Code("aspiration-risk", "Aspiration risk", "The score against its threshold."),
        {
            "above_threshold": Answer(
                "Above the threshold",
                "Consider a swallowing assessment.",
                "alert",
                "aspiration-above",
            ),
            "below_threshold": Answer(
                "Not above the threshold",
                "This does not rule out aspiration.",
                "neutral",
                "aspiration-below",
            ),
        },
        CLIPS,
        about=_RISK,
    ),
    predict=risk.aspiration_risk,
    measures=(
        score_measure(
            "aspiration_risk",
            _RISK,
            Code("aspiration-score", _RISK, "From 0 to 1, from the voice, age and sex."),
            CLIPS,
        ),
    ),
    predicts={
        "aspiration_risk": Code("aspiration", "Aspiration", "As the model's card defines it.")
    },
)


class Phonation(
    SoundAnalysis[PhonationForm, PhonationMarks, PhonationCorrections, PhonationResult]
):
    kind = "phonation"
    summary = "33 voice features of a sustained [i]"
    spans = "clips"
    attachments = (SPEECH,)
    title = "Voice"
    description = "Acoustic measures of a sustained “ee”."
    procedure = Code(kind, "Acoustic analysis of a sustained vowel", description)
    viewer = Viewer(
        "sound",
        {
            "noun": "Clip",
            "shortest": SHORTEST_CLIP_S,
            "longest": LONGEST_CLIP_S,
            "usual": 1,
            "most": MAX_CLIPS,
            "window-s": 0.04,
        },
    )
    measures = tuple(map(_feature, dict.fromkeys([*MAIN, *REPORTED])))
    scores = (ASPIRATION,)
    feedback = PhonationFeedback()
    form = PhonationForm
    marks = PhonationMarks
    corrections = PhonationCorrections
    outcomes = PhonationOutcomes
    result = PhonationResult

    def warm_up(self) -> None:
        import_module("pharynx.analyses.sound.reading")
        import_module("pharynx.analyses.phonation.proposal")
        import_module("pharynx.analyses.phonation.measures")

    def check_card(self, card: Card) -> None:
        risk.check_card(card)

    def propose(self, case: Case[PhonationForm]) -> PhonationMarks:
        from pharynx.analyses.phonation.proposal import propose
        from pharynx.analyses.sound.reading import chosen_audio

        return propose(chosen_audio(case, case.form.channel))

    def with_spans(self, marks: PhonationMarks, given: Sequence[GivenSpan]) -> PhonationMarks:
        return marks.model_copy(update={"clips": [_marked(clip, marks) for clip in given]})

    def assess(
        self, marks: PhonationMarks, case: Case[PhonationForm]
    ) -> Assessment[PhonationResult]:
        from pharynx.analyses.phonation.measures import measure
        from pharynx.analyses.sound.reading import marked_audio

        result, reasons = measure(marks, marked_audio(case, marks.recording))
        result.comparison = compare(result, case.form.sex)
        return Assessment("done" if result.features else "not_assessable", result, reasons)

    def whole(self, result: PhonationResult) -> Subject:
        return Subject(result, {"clips": result.clips})

    def illustrate(self, result: PhonationResult) -> Section:
        section = illustrate(result.recording, result.clips, "measured clip")
        if result.features and not result.aspiration_risk:
            clips = counted(sum(clip.features is not None for clip in result.clips), "clip")
            section.conclusions = [Conclusion(headline=f"Voice measured on {clips}")]
        if result.features and not result.comparison:
            only = "Their ranges are shown only for an “ee” of a female or male patient."
            section.context = {"Healthy speakers": only}
        return section


def _marked(given: GivenSpan, before: PhonationMarks) -> Span:
    span = Span(**dict(given))
    return corrected(next(filter(span.is_at, before.clips), None), span, given.confirm)
