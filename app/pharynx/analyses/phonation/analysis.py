"""The phonation's declaration."""

from dataclasses import replace
from importlib import import_module

from pharynx.analyses.case import Case, WithheldError
from pharynx.analyses.declaration import AUDIO, Analysis, Assessment, Score
from pharynx.analyses.phonation import risk
from pharynx.analyses.phonation.comparison import compare
from pharynx.analyses.phonation.refusals import SEVERAL_PITCHES
from pharynx.analyses.phonation.schema import (
    LONGEST_CLIP_S,
    SHORTEST_CLIP_S,
    PhonationCorrections,
    PhonationMarks,
    PhonationOutcomes,
    PhonationResult,
)
from pharynx.analyses.scoring import caveats_of
from pharynx.analyses.sound.schema import GivenSpan, SoundForm, Span, check_spans
from pharynx.packs.card import Card

ASPIRATION = Score("aspiration_risk", labels="PAS scores from swallow studies")


class Phonation(Analysis[SoundForm, PhonationMarks, PhonationCorrections, PhonationResult]):
    kind = "phonation"
    summary = "33 voice features of a sustained [i]"
    medium = AUDIO
    max_files = 1
    score = ASPIRATION
    measures_media = True
    form = SoundForm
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

    def propose(self, case: Case[SoundForm]) -> PhonationMarks:
        from pharynx.analyses.phonation.proposal import propose
        from pharynx.analyses.sound.reading import chosen_audio

        return propose(chosen_audio(case, case.form.channel))

    def propose_again(self, marks: PhonationMarks, case: Case[SoundForm]) -> PhonationMarks:
        if marks.next_channel is None:
            return marks
        form = case.form.model_copy(update={"channel": marks.next_channel})
        return self.propose(replace(case, form=form))

    def correct(self, marks: PhonationMarks, corrections: PhonationCorrections) -> PhonationMarks:
        has_spans = "clips" in corrections.model_fields_set
        if corrections.channel is not None and corrections.channel != marks.recording.channel:
            return marks.moved_to(corrections.channel, has_spans)
        if corrections.channel is not None and not has_spans:
            return marks
        check_spans(corrections.clips, marks.recording, SHORTEST_CLIP_S, LONGEST_CLIP_S)
        ordered = sorted(corrections.clips, key=lambda given: given.start_s)
        return marks.model_copy(update={"clips": [_marked(given, marks) for given in ordered]})

    def measure(self, marks: PhonationMarks, case: Case[SoundForm]) -> Assessment[PhonationResult]:
        from pharynx.analyses.phonation.measures import measure
        from pharynx.analyses.sound.reading import marked_audio

        result, reasons = measure(marks, marked_audio(case, marks.recording))
        result.comparison = compare(result, case.form.sex)
        unavailable = {}
        try:
            pack = case.score_pack()
            if SEVERAL_PITCHES in reasons:
                raise WithheldError(SEVERAL_PITCHES.message)
            result.aspiration_risk = risk.aspiration_risk(pack, result, case.form)
            reasons += caveats_of(pack)
        except WithheldError as why:
            unavailable[ASPIRATION.outcome] = str(why)
        return Assessment(
            "done" if result.features else "not_assessable",
            result,
            reasons,
            unavailable=unavailable,
        )


def _marked(given: GivenSpan, before: PhonationMarks) -> Span:
    for old in filter(given.matches, before.clips):
        return old.model_copy(update={"state": given.state_after(old)})
    return Span(**dict(given), state="placed")
