"""The swallow sound's declaration."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from pharynx.analyses.case import Case
from pharynx.analyses.core.findings import Answer, Question, Score, awaiting, threshold_of
from pharynx.analyses.core.measures import SWALLOW_COUNT, Code, Measure, Subject
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.core.report import Conclusion, Section, Table, counted
from pharynx.analyses.core.units import COUNT, HERTZ, PERCENT, SECONDS
from pharynx.analyses.declaration import Assessment, Viewer
from pharynx.analyses.sound.definition import SoundAnalysis
from pharynx.analyses.sound.figures import illustrate
from pharynx.analyses.swallow_sound import grading
from pharynx.analyses.swallow_sound.corrections import correct
from pharynx.analyses.swallow_sound.feedback import SwallowSoundFeedback
from pharynx.analyses.swallow_sound.schema import (
    LONGEST_SWALLOW_S,
    MAX_SWALLOWS,
    NOISE,
    SHORTEST_SWALLOW_S,
    GivenSwallow,
    SwallowSoundCorrections,
    SwallowSoundForm,
    SwallowSoundMarks,
    SwallowSoundOutcomes,
    SwallowSoundResult,
)
from pharynx.errors import PharynxError
from pharynx.packs.card import Card

ALL, ONE = ("swallows",), ("swallow",)
MEASURES = (
    Measure(
        "count", "Swallows", COUNT, 0, SWALLOW_COUNT, ALL, shown="summary", main=True, trend=True
    ),
    Measure(
        "mean_spacing_s",
        "Mean time between swallows",
        SECONDS,
        code=Code("swallow-spacing", "Mean time between swallows", "From peak to peak."),
        needs=ALL,
        missing=lambda _: Reason(code="not_applicable", message="Only one swallow is marked."),
        shown="summary",
        trend=True,
    ),
)


def _moment(name: str) -> Measure:
    code = Code(f"sound-{name}", f"Swallow sound {name}", "From the start of the recording.")
    return Measure(f"{name}_s", name.title(), SECONDS, 2, code, ONE, component_of="duration_s")


SWALLOW_MEASURES = (
    _moment("start"),
    Measure(
        "duration_s",
        "Duration",
        SECONDS,
        code=Code("sound-duration", "Swallow sound duration", "From its start to its end."),
        needs=ONE,
        read=lambda swallow: round(swallow.end_s - swallow.start_s, 6),
    ),
    _moment("peak"),
    Measure(
        "since_previous_s",
        "Since the last peak",
        SECONDS,
        needs=("swallow", "previous"),
        when=lambda swallow: swallow.since_previous_s is not None,
    ),
    Measure(
        "spectrum_median_hz",
        "Median frequency",
        HERTZ,
        0,
        Code("sound-median", "Swallow sound median frequency", "Between 200 and 3000 Hz."),
        ONE,
        read=lambda swallow: swallow.features and swallow.features.spectrum_median_hz,
        component_of="duration_s",
    ),
)

_LIKE = "The sounds are most like those with a Hyodo score of"
GRADES = {
    "normal": Answer(
        "Normal range", f"{_LIKE} 0. This does not rule out dysphagia.", "neutral", "grade-normal"
    ),
    "dysphagic": Answer(
        "Dysphagic",
        "The probability of a Hyodo score above 0 is over the threshold.",
        "alert",
        "grade-dysphagic",
    ),
    "mild": Answer("Mild", f"{_LIKE} 1 to 4.", "caution", "grade-mild"),
    "moderate": Answer("Moderate", f"{_LIKE} 5 to 9.", "alert", "grade-moderate"),
    "severe": Answer("Severe", f"{_LIKE} 10 to 12.", "alert", "grade-severe"),
}
UNHEARD = awaiting("that each marked sound is a swallow")


def _probability(grade: str) -> Measure:
    label = f"Probability: {GRADES[grade].label.lower()}"
    definition = "The model's probability of this dysphagia grade, as the mean over the swallows."
    return Measure(
        f"dysphagia_{grade}",
        label,
        PERCENT,
        0,
        Code(f"prob-{grade}", label, definition),
        ALL,
        read=lambda score: score.probabilities[grade],
        when=lambda score: grade in score.probabilities,
        shown="data" if grade in grading.TWO_CLASSES else "summary",
    )


DYSPHAGIA = Score(
    "dysphagia",
    pack="swallow-sound",
    labels="Hyodo scores from endoscopy",
    question=Question(
        Code("dysphagia-grade", "Dysphagia grade", "As predicted from the sounds."),
        {"needs_review": UNHEARD, **GRADES},
        ALL,
        about="Dysphagia grade",
    ),
    predict=grading.dysphagia,
    measures=(
        Measure(
            "dysphagia",
            "Probability of dysphagia",
            PERCENT,
            0,
            needs=ALL,
            read=lambda score: round(1 - score.probabilities["normal"], 4),
            references=threshold_of,
            shown="summary",
            trend=True,
        ),
        *map(_probability, GRADES),
    ),
    predicts={f"dysphagia_{name}": grade.code for name, grade in GRADES.items()},
)


class SwallowSound(
    SoundAnalysis[SwallowSoundForm, SwallowSoundMarks, SwallowSoundCorrections, SwallowSoundResult]
):
    kind = "swallow-sound"
    summary = "The swallows in a recording from the neck, with 83 features of each"
    spans = "swallows"
    attachments = (NOISE,)
    title = "Swallow sound"
    description = "The swallows in a recording from the neck."
    procedure = Code(kind, "Swallow sound analysis", description)
    viewer = Viewer(
        "sound",
        {
            "noun": "Swallow",
            "shortest": SHORTEST_SWALLOW_S,
            "longest": LONGEST_SWALLOW_S,
            "usual": 0.5,
            "most": MAX_SWALLOWS,
            "window-s": 0.012,
        },
    )
    measures = MEASURES
    part_measures = SWALLOW_MEASURES
    parts_table = Table(title="Swallows", columns=["Swallow"], rows=[], in_summary=False)
    scores = (DYSPHAGIA,)
    feedback = SwallowSoundFeedback()
    form = SwallowSoundForm
    marks = SwallowSoundMarks
    corrections = SwallowSoundCorrections
    outcomes = SwallowSoundOutcomes
    result = SwallowSoundResult

    def warm_up(self) -> None:
        import_module("pharynx.analyses.sound.reading")
        import_module("pharynx.analyses.swallow_sound.measures")

    def check_card(self, card: Card) -> None:
        grading.check_card(card)

    def propose(self, case: Case[SwallowSoundForm]) -> SwallowSoundMarks:
        from pharynx.analyses.sound.reading import chosen_audio
        from pharynx.analyses.swallow_sound.measures import propose

        return propose(chosen_audio(case, case.form.channel))

    def propose_again(
        self, marks: SwallowSoundMarks, case: Case[SwallowSoundForm]
    ) -> SwallowSoundMarks:
        if (fresh := super().propose_again(marks, case)) is not marks:
            fresh.last_id = max([marks.last_id, *(old.id for old in marks.swallows)])
            for swallow in fresh.swallows:
                swallow.id += fresh.last_id
        return fresh

    def with_spans(
        self, marks: SwallowSoundMarks, given: Sequence[GivenSwallow]
    ) -> SwallowSoundMarks:
        return correct(marks, given)

    def assess(
        self, marks: SwallowSoundMarks, case: Case[SwallowSoundForm]
    ) -> Assessment[SwallowSoundResult]:
        from pharynx.analyses.sound.reading import background_audio, marked_audio
        from pharynx.analyses.swallow_sound.measures import UNFIT_NOISE, measure

        audio, profile = marked_audio(case, marks.recording), None
        if noise := case.attachments.get(NOISE):
            # Damage to it must not cost the patient's recording.
            with suppress(PharynxError):
                profile = background_audio(case, noise, marks.recording)
        result, reasons = measure(marks, audio, profile, case.form.microphone_response)
        if noise and result.noise_profile != "supplied":
            reasons.append(UNFIT_NOISE)
        return Assessment("done" if result.count else "not_assessable", result, reasons)

    def whole(self, result: SwallowSoundResult) -> Subject:
        return Subject(result, {"swallows": result.swallows})

    def parts(self, result: SwallowSoundResult) -> list[Subject]:
        swallows = result.swallows if result.count else []
        return [
            Subject(one, {"swallow": [one], "previous": swallows[place - 1 : place]}, one.id)
            for place, one in enumerate(swallows)
        ]

    def illustrate(self, result: SwallowSoundResult) -> Section:
        section = illustrate(result.recording, result.swallows, "swallow")
        found = Conclusion(headline=f"{counted(result.count or 0, 'swallow')} marked")
        if result.count and self.needs_review(result):
            headline = f"{counted(result.count, 'possible swallow')} marked"
            found = Conclusion(headline=headline, sentence=UNHEARD.sentence, tone=UNHEARD.tone)
            section.notes.append(
                "The software also takes coughs and knocks for swallows. Listen to each."
            )
        section.conclusions = [] if result.dysphagia else [found]
        return section

    def needs_review(self, result: SwallowSoundResult) -> bool:
        # The rules take coughs and knocks for swallows too.
        return any(swallow.state == "proposed" for swallow in result.swallows)
