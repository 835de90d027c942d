"""What reviews of voices teach."""

from collections.abc import Iterator
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.feedback import Feedback, Labelled, Prediction, Reviewed, two_classes
from pharynx.analyses.phonation.schema import PhonationMarks, PhonationResult
from pharynx.analyses.sound.feedback import labelled_sound

Voice = Reviewed[PhonationMarks, PhonationResult]
# The score is of neither class between these.
SAFE_PAS, ASPIRATING_PAS = range(1, 3), range(6, 9)


class PhonationFeedback(Feedback[PhonationMarks, PhonationResult]):
    columns = "start_s", "end_s"
    label = "pas"

    def labelled(self, record: Voice, case: Case[Any]) -> list[Labelled]:
        marks = record.marks
        return labelled_sound(case.files[0], marks.recording, record.proposed.clips, marks.clips)

    def observations(self, record: Voice) -> Iterator[Prediction]:
        risk, pas = record.machine.aspiration_risk, record.outcomes.get("pas")
        if risk and pas in (*SAFE_PAS, *ASPIRATING_PAS):
            yield two_classes(
                record.analysis.kind, "auroc", risk.score, pas in ASPIRATING_PAS, "auroc"
            )
