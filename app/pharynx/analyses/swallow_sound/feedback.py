"""What reviews of swallow sounds teach."""

from collections.abc import Iterator
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.feedback import Feedback, Labelled, Prediction, Reviewed
from pharynx.analyses.sound.feedback import labelled_sound
from pharynx.analyses.swallow_sound.grading import FOUR_CLASSES, TWO_CLASSES
from pharynx.analyses.swallow_sound.schema import SwallowSoundMarks, SwallowSoundResult

Sound = Reviewed[SwallowSoundMarks, SwallowSoundResult]


class SwallowSoundFeedback(Feedback[SwallowSoundMarks, SwallowSoundResult]):
    columns = "start_s", "peak_s", "end_s", "microphone_response"
    label = "hyodo"

    def labelled(self, record: Sound, case: Case[Any]) -> list[Labelled]:
        marks, proposed = record.marks, record.proposed.swallows
        return labelled_sound(case.files[0], marks.recording, proposed, marks.swallows)

    def attached(self, record: Sound, case: Case[Any]) -> dict[str, Labelled]:
        channel = record.marks.recording.channel, record.marks.recording.channels
        return {
            n: Labelled(path, "background", [], channel) for n, path in case.attachments.items()
        }

    def observations(self, record: Sound) -> Iterator[Prediction]:
        grade, hyodo = record.machine.dysphagia, record.outcomes.get("hyodo")
        if grade and hyodo is not None:
            classes = TWO_CLASSES if len(grade.probabilities) == 2 else FOUR_CLASSES
            found = sum(hyodo > highest for highest in classes.values())
            scores = [grade.probabilities[name] for name in classes]
            yield Prediction(record.analysis.kind, "auroc", scores, found, "auroc")
