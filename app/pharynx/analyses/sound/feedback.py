"""A recording's rows in a dataset."""

from collections.abc import Sequence
from pathlib import Path

from pharynx.analyses.core.marks import Span
from pharynx.analyses.feedback import NOT_ASSESSABLE, Labelled, LeftOutError
from pharynx.analyses.sound.schema import Recording


def labelled_sound(
    path: Path, recording: Recording, proposed: Sequence[Span], spans: Sequence[Span]
) -> list[Labelled]:
    """A row for each span that a clinician confirmed or placed. With none, the trainer proposes."""
    if not spans:
        raise LeftOutError(NOT_ASSESSABLE)
    rows = [span.model_dump(exclude={"state"}) for span in spans if span.state != "proposed"]
    if not rows and len(spans) < len(proposed):
        # The trainer would propose the deleted ones again.
        raise LeftOutError("some spans were deleted, but the others not confirmed")
    return [Labelled(path, "sound", rows or [{}], (recording.channel, recording.channels))]
