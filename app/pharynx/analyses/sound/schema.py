"""Spans of a recording, and a clinician's changes to them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, Field

from pharynx.analyses.core.marks import SAME_TIME_S
from pharynx.analyses.declaration import Form, Input
from pharynx.errors import PharynxError
from pharynx.media.limits import check_channel

if TYPE_CHECKING:
    from pharynx.media.audio import Audio


class SoundCorrections(Input):
    channel: int | None = Field(
        default=None,
        ge=0,
        strict=True,
        description="Another channel to measure, from 0. Its marks are then proposed afresh.",
    )


class SoundForm(Form):
    channel: int | None = Field(
        default=None, ge=0, description="The one to measure, from 0. If left out, the microphone's."
    )


class Recording(BaseModel):
    duration_s: float
    sample_rate_hz: int
    codec: str
    lossy: bool
    channel: int = Field(description="The one that was analysed, counted from 0.")
    channels: int = Field(description="Of all the file's sound tracks.")
    electroglottographs: list[int] = Field(
        default=[], description="The channels that look like an electroglottograph's."
    )

    @classmethod
    def of(cls, audio: "Audio") -> Self:
        return cls(
            duration_s=audio.duration_s,
            sample_rate_hz=audio.rate,
            codec=audio.codec,
            lossy=audio.lossy,
            channel=audio.channel,
            channels=audio.channels,
            electroglottographs=list(audio.electroglottographs),
        )


class SoundMarks(BaseModel):
    recording: Recording
    # Set only between a review that asks for it and the proposal on that channel.
    next_channel: int | None = Field(default=None, exclude=True)

    def moved_to(self, channel: int, with_spans: bool) -> Self:
        check_channel(channel, self.recording.channels)
        if with_spans:
            raise bad_span("Change the channel first, and the marks in a further review.")
        return self.model_copy(update={"next_channel": channel})


class GivenSpan(Input):
    start_s: float = Field(ge=0)
    end_s: float = Field(gt=0)
    confirm: bool = Field(default=True, description="False keeps a proposed span as proposed.")


def check_spans(
    spans: Sequence[GivenSpan], recording: Recording, shortest_s: float, longest_s: float
) -> None:
    for span in spans:
        if span.end_s > recording.duration_s + SAME_TIME_S:
            raise bad_span(f"The recording ends at {recording.duration_s:.3f} s.")
        if not shortest_s - 1e-9 <= span.end_s - span.start_s <= longest_s + 1e-9:
            raise bad_span(f"A span must last from {shortest_s:g} to {longest_s:g} s.")
    if _overlap(sorted((span.start_s, span.end_s) for span in spans)):
        raise bad_span("Spans must not overlap.")


def bad_span(message: str) -> PharynxError:
    return PharynxError("bad_span", message)


def _overlap(ordered: Iterable[tuple[float, float]]) -> bool:
    return any(later[0] < earlier[1] - 1e-9 for earlier, later in pairwise(ordered))
