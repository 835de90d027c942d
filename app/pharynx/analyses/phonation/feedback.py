"""What reviews of voices teach."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.feedback import Feedback, Labelled, Move, Prediction, Reviewed, two_classes
from pharynx.analyses.phonation import severity
from pharynx.analyses.phonation.outcomes import RATINGS
from pharynx.analyses.phonation.schema import SPEECH, PhonationMarks, PhonationResult
from pharynx.analyses.sound.feedback import labelled_sound

Voice = Reviewed[PhonationMarks, PhonationResult]
# The score is of neither class between these.
SAFE_PAS, ASPIRATING_PAS = range(1, 3), range(6, 9)


class PhonationFeedback(Feedback[PhonationMarks, PhonationResult]):
    columns = "start_s", "end_s", "vowel", "language", "speech_start_s", "speech_end_s"
    label = "pas"
    ratings = RATINGS

    def labelled(self, record: Voice, case: Case[Any]) -> list[Labelled]:
        # Blank if nobody named it, since a vowel that is named is believed.
        marks, vowel = record.marks, record.marks.vowel or case.form.vowel
        files = labelled_sound(case.files[0], marks.recording, record.proposed.clips, marks.clips)
        return [replace(one, rows=[{**row, "vowel": vowel} for row in one.rows]) for one in files]

    def attached(self, record: Voice, case: Case[Any]) -> dict[str, Labelled]:
        """Only the marked span, since someone may say a name before or after it."""
        speech = record.result.speech
        if not (speech and speech.recording and (span := speech.span)) or speech.refusal:
            return {}
        whole = {"speech_start_s": 0, "speech_end_s": round(span.end_s - span.start_s, 6)}
        rows = [] if span.state == "proposed" else [whole]
        cut = speech.recording.channel, speech.recording.channels, span.start_s, span.end_s
        return {SPEECH: Labelled(case.attachments[SPEECH], "speech", rows, cut)}

    def observations(self, record: Voice) -> Iterator[Move | Prediction]:
        risk, pas = record.machine.aspiration_risk, record.outcomes.get("pas")
        if risk and pas in (*SAFE_PAS, *ASPIRATING_PAS):
            yield two_classes(
                record.analysis.kind, "auroc", risk.score, pas in ASPIRATING_PAS, "auroc"
            )
        estimate, rating = record.machine.dysphonia_severity, record.outcomes.get("capev_severity")
        if estimate and rating is not None:
            yield Move(severity.PACK, "mae", [abs(estimate.score - rating)], "mae")
