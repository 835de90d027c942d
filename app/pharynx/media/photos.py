"""Colour photos from a camera, sent as stills or as a short video."""

import io
from collections.abc import Iterator
from functools import lru_cache
from http import HTTPStatus
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms

from pharynx.errors import PharynxError
from pharynx.media.guards import is_zip, sanitised_errors
from pharynx.media.limits import Limits
from pharynx.media.location import remove_location
from pharynx.media.picture import Picture
from pharynx.media.reading import inspect_picture, read_picture, view_picture
from pharynx.media.video_frame import Frame
from pharynx.media.video_reading import inspect_video, read_video

# Only to space out the frames of a video that has no timing.
NOMINAL_FPS = 30


def receive_photo(path: Path, limits: Limits) -> None:
    """For a stored upload: refuses it by its header, or removes where it was taken."""
    moving = is_video(path, limits)
    with sanitised_errors("file"):
        remove_location(path, moving)


def is_video(path: Path, limits: Limits) -> bool:
    """Raises if the file is no picture either."""
    try:
        inspect_picture(path, limits)
    except PharynxError as error:
        if error.code not in ("unsupported_format", "not_a_still") or is_zip(path):
            raise
    else:
        return False
    try:
        inspect_video(path, _clip_limits(limits))
    except PharynxError as error:
        if error.code not in ("unsupported_format", "no_video"):
            raise
        raise PharynxError(
            "unsupported_format",
            "The file is no photo or video that Pharynx reads, or is cut short. Send JPEG, HEIC, "
            "PNG, MP4, MOV or WebM.",
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
        ) from error
    return True


def read_photo(path: Path, limits: Limits, short_side: int) -> Picture:
    """In sRGB, and halved for as long as `short_side` allows, whatever the format."""
    return _prepared(read_picture(path, limits, short_side, as_exposed=True), short_side)


def view_photo(path: Path, short_side: int) -> Picture:
    """The same pixels, of a stored record's file."""
    return _prepared(view_picture(path, short_side, as_exposed=True), short_side)


def _prepared(picture: Picture, short_side: int) -> Picture:
    image = Image.fromarray(picture.pixels).convert("RGB")
    while min(image.size) >= 2 * short_side:
        image = image.reduce(2)
    if picture.colour_profile and (transform := _to_srgb(picture.colour_profile)):
        image = transform.apply(image)
    return Picture(np.asarray(image), picture.width, picture.height, picture.pixel_aspect)


def read_clip(path: Path, limits: Limits, fps: float | None) -> Iterator[tuple[float, Frame]]:
    return read_video(path, _clip_limits(limits), fps or NOMINAL_FPS)


def _clip_limits(limits: Limits) -> Limits:
    return limits.model_copy(update={"video_seconds": limits.photo_video_seconds})


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """Phones save Display P3, in which a red throat has the numbers of a paler one."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB"
        )
    except ImageCms.PyCMSError:
        # Viewers, too, ignore a profile that is broken or is not for RGB.
        return None
