"""The swallow sound's declaration."""

from contextlib import suppress
from dataclasses import replace
from importlib import import_module

from pharynx.analyses.case import Case, WithheldError
from pharynx.analyses.declaration import AUDIO, Analysis, Assessment, Score
from pharynx.analyses.scoring import caveats_of
from pharynx.analyses.sound.schema import SAME_TIME_S, bad_span, check_spans
from pharynx.analyses.swallow_sound import grading
from pharynx.analyses.swallow_sound.schema import (
    LONGEST_SWALLOW_S,
    NOISE,
    SHORTEST_SWALLOW_S,
    GivenSwallow,
    SwallowMark,
    SwallowSoundCorrections,
    SwallowSoundForm,
    SwallowSoundMarks,
    SwallowSoundOutcomes,
    SwallowSoundResult,
)
from pharynx.errors import PharynxError
from pharynx.packs.card import Card

DYSPHAGIA = Score("dysphagia", labels="Hyodo scores from endoscopy")


class SwallowSound(
    Analysis[SwallowSoundForm, SwallowSoundMarks, SwallowSoundCorrections, SwallowSoundResult]
):
    kind = "swallow-sound"
    summary = "The swallows in a recording from the neck, with 83 features of each"
    medium = AUDIO
    max_files = 1
    attachments = (NOISE,)
    score = DYSPHAGIA
    measures_media = True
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
        if marks.next_channel is None:
            return marks
        form = case.form.model_copy(update={"channel": marks.next_channel})
        return self.propose(replace(case, form=form))

    def correct(
        self, marks: SwallowSoundMarks, corrections: SwallowSoundCorrections
    ) -> SwallowSoundMarks:
        has_spans = "swallows" in corrections.model_fields_set
        if corrections.channel is not None and corrections.channel != marks.recording.channel:
            return marks.moved_to(corrections.channel, has_spans)
        if corrections.channel is not None and not has_spans:
            return marks
        check_spans(corrections.swallows, marks.recording, SHORTEST_SWALLOW_S, LONGEST_SWALLOW_S)
        ordered = sorted(corrections.swallows, key=lambda given: given.start_s)
        return marks.model_copy(update={"swallows": [_marked(given, marks) for given in ordered]})

    def measure(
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
        unavailable = {}
        try:
            result.dysphagia = grading.dysphagia(case.score_pack(), result, case.form)
            reasons += caveats_of(case.score_pack())
        except WithheldError as why:
            unavailable[DYSPHAGIA.outcome] = str(why)
        return Assessment(
            "done" if result.count else "not_assessable", result, reasons, unavailable
        )

    def needs_review(self, result: SwallowSoundResult) -> bool:
        # The rules take coughs and knocks for swallows too.
        return any(swallow.state == "proposed" for swallow in result.swallows)


def _marked(given: GivenSwallow, before: SwallowSoundMarks) -> SwallowMark:
    if given.peak_s is not None and not given.start_s <= given.peak_s <= given.end_s:
        raise bad_span("A swallow's peak must lie between its start and its end.")
    for old in filter(given.matches, before.swallows):
        if given.peak_s is None or (old.peak_s and abs(given.peak_s - old.peak_s) <= SAME_TIME_S):
            return old.model_copy(update={"state": given.state_after(old)})
    return SwallowMark(**dict(given), state="placed")
