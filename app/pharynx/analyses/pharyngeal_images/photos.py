"""The pixels behind a mark: an uploaded photo, or a frame that was taken from a video."""

import math
from pathlib import Path

from pharynx.analyses.case import Case
from pharynx.analyses.declaration import Form
from pharynx.analyses.pharyngeal_images.schema import PhotoMark
from pharynx.analyses.pharyngeal_images.views import Pixels, Window, view_of
from pharynx.disk import replacing
from pharynx.media.limits import Limits
from pharynx.media.photos import read_photo, view_photo
from pharynx.media.preview import as_png

# A 12-megapixel JPEG decodes straight to this, at a quarter of its width.
SHORT_SIDE = 750


def keep_frame(case: Case[Form], mark: PhotoMark, pixels: Pixels) -> None:
    """Beside its video, so that a review or a viewer need not decode that again."""
    path = frame_path(case, mark)
    case.decoded(lambda *_: pixels, path)
    if case.folder:
        with replacing(path) as draft:
            draft.write_bytes(as_png(pixels))


def pixels_of(case: Case[Form], mark: PhotoMark, short_side: int = SHORT_SIDE) -> Pixels:
    if mark.frame is None:
        return view_photo(case.files[mark.file], short_side).pixels
    return case.decoded(_read_frame, frame_path(case, mark))


def throat_of(case: Case[Form], mark: PhotoMark, side: int) -> Pixels:
    """What a score reads, decoded at a size that loses none of its detail."""
    box = mark.throat
    left, top = box.x / mark.width, box.y / mark.height
    window = Window(left, top, left + box.width / mark.width, top + box.height / mark.height)
    needed = side * min(mark.width, mark.height) / min(box.width, box.height)
    return view_of(pixels_of(case, mark, math.ceil(needed)), window, side)


def frame_path(case: Case[Form], mark: PhotoMark) -> Path:
    return case.files[mark.file].with_name(f"{mark.file}-frame-{mark.frame}.png")


def _read_frame(path: Path, limits: Limits) -> Pixels:
    return read_photo(path, limits, limits.video_side_px).pixels
