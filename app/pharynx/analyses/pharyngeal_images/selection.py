"""Which photos count: the best that are accepted, as a review leaves them."""

from collections.abc import Sequence
from typing import TypeVar

from pharynx.analyses.core.marks import corrected
from pharynx.analyses.pharyngeal_images.schema import (
    SCORED_PHOTOS,
    SMALLEST_THROAT_PX,
    Decision,
    PhotoMark,
)
from pharynx.errors import PharynxError

MarkT = TypeVar("MarkT", bound=PhotoMark)


def best_of(images: Sequence[MarkT]) -> list[MarkT]:
    """The same in any order of upload. Frames count only if no photo does."""
    copies: dict[tuple[float, ...], list[MarkT]] = {}
    for photo in images:
        copies.setdefault((photo.quality, photo.width, photo.height), []).append(photo)
    distinct = (min(copies[key], key=_precedence) for key in sorted(copies, reverse=True))
    usable = [photo for photo in distinct if photo.accepted and _is_readable(photo)]
    return ([photo for photo in usable if photo.frame is None] or usable)[:SCORED_PHOTOS]


def _precedence(photo: PhotoMark) -> tuple[object, ...]:
    """What a reviewer did to one copy of a photo holds for all, and a refusal above all."""
    refused_on_review = photo.state == "changed" and not photo.accepted
    reviewed = ("changed", "confirmed", "proposed").index(photo.state)
    return not refused_on_review, reviewed, *dict(photo.throat).values()


def _is_readable(photo: PhotoMark) -> bool:
    """A review can show where a throat is, but cannot give it colour or detail."""
    box, faults = photo.throat, {reason.code for reason in photo.reasons}
    unplaced = "no_pharynx" in faults and (box.width, box.height) == (photo.width, photo.height)
    return min(box.width, box.height) >= SMALLEST_THROAT_PX and not (
        unplaced or "no_colour" in faults
    )


def decided(images: Sequence[PhotoMark], decisions: Sequence[Decision]) -> list[PhotoMark]:
    if len({decision.index for decision in decisions}) < len(decisions):
        raise PharynxError("invalid_request", "Name each photo only once.")
    after = list(images)
    for decision in decisions:
        if decision.index >= len(images):
            message = f"The photos are numbered from 0 to {len(images) - 1}."
            raise PharynxError("no_such_photo", message)
        after[decision.index] = _decided(images[decision.index], decision)
    return after


def _decided(photo: PhotoMark, decision: Decision) -> PhotoMark:
    box = decision.throat or photo.throat
    # Half a pixel of grace, for a viewer's rounding.
    outside = box.x + box.width > photo.width + 0.5 or box.y + box.height > photo.height + 0.5
    if box != photo.throat and (outside or min(box.width, box.height) < SMALLEST_THROAT_PX):
        raise PharynxError(
            "bad_box",
            f"The throat must lie within the photo's {photo.width} x {photo.height} pixels, and "
            f"be at least {SMALLEST_THROAT_PX} a side.",
        )
    after = photo.model_copy(update={"accepted": decision.accepted, "throat": box})
    state = corrected(
        photo.outline if after.accepted == photo.accepted else None, after.outline
    ).state
    # The record calls a photo that was placed `changed`.
    after.state = "changed" if state == "placed" else state
    return after
