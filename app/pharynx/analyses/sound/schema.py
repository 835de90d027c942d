"""Spans of a recording, and a clinician's changes to them."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel, Field

from pharynx.analyses.declaration import Input
from pharynx.errors import PharynxError

if TYPE_CHECKING:
    from pharynx.media.audio import Audio

State = Literal["proposed", "confirmed", "placed"]
# A client that rounds to hundredths has confirmed a mark, not moved it.
SAME_TIME_S = 0.0051


class Recording(BaseModel):
    duration_s: float
    sample_rate_hz: int
    codec: str
    lossy: bool
    channel: int = Field(description="The one that was analysed, counted from 0.")
    channels: int

    @classmethod
    def of(cls, audio: "Audio") -> Self:
        return cls(
            duration_s=audio.duration_s,
            sample_rate_hz=audio.rate,
            codec=audio.codec,
            lossy=audio.lossy,
            channel=audio.channel,
            channels=audio.channels,
        )


class Span(BaseModel):
    start_s: float
    end_s: float
    state: State = "proposed"


class GivenSpan(Input):
    start_s: float = Field(ge=0)
    end_s: float = Field(gt=0)
    confirm: bool = Field(default=True, description="False keeps a proposed span as proposed.")

    def matches(self, span: Span) -> bool:
        return max(abs(self.start_s - span.start_s), abs(self.end_s - span.end_s)) <= SAME_TIME_S

    def state_after(self, span: Span) -> State:
        """For a span that this one matches."""
        return "confirmed" if self.confirm and span.state == "proposed" else span.state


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
