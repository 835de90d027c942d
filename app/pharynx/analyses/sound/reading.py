"""A case's sound, on the channel that its form or its marks name."""

from functools import partial
from pathlib import Path
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.sound.schema import Recording
from pharynx.media.audio import Audio
from pharynx.media.audio_reading import read_audio, read_background, read_stored_audio


def chosen_audio(case: Case[Any], channel: int | None) -> Audio:
    return case.decoded(partial(read_audio, channel=channel), case.files[0])


def marked_audio(case: Case[Any], recording: Recording) -> Audio:
    read = partial(read_stored_audio, channel=recording.channel, channels=recording.channels)
    return case.decoded(read, case.files[0])


def background_audio(case: Case[Any], path: Path, recording: Recording) -> Audio:
    read = partial(read_background, channel=recording.channel, channels=recording.channels)
    return case.decoded(read, path)
