"""Whether a picture shows more than one lateral skull, as a before-and-after view does."""

from collections.abc import Iterable, Iterator

import numpy as np

from pharynx.analyses.cephalogram.film import Film, Floats, apply, similarity
from pharynx.analyses.cephalogram.finder import Detection, LandmarkDetector

# Left, top, right and bottom.
Box = tuple[int, int, int, int]

# A part narrower than this share of the first skull's landmarks holds no film worth measuring.
MIN_WIDTH_SHARE = 0.75
MIN_PIXELS = 64
# A briefly trained pack finds a skull in a neck too, but far less surely than the real one.
MAX_SPREAD_RATIO = 2


def has_two_skulls(
    film: Film, first: Detection | None, detector: LandmarkDetector, max_spread: float
) -> bool:
    """`first` is the detection on the whole film, which several skulls may confuse."""
    if first and first.typical_spread() <= max_spread:
        detections: Iterable[Detection | None] = [first]
    else:
        detections = (_skull_in(film, box, detector, max_spread) for box in _tiles(film))
    earlier: list[Floats] = []
    for detection in filter(None, detections):
        points = _points_on(film, detection)
        limit = min(max_spread, MAX_SPREAD_RATIO * detection.typical_spread())
        if any(_are_apart(points, other) for other in earlier) or any(
            _skull_in(film, box, detector, limit) for box in _boxes_beside(film, points)
        ):
            return True
        earlier.append(points)
    return False


def _are_apart(one: Floats, other: Floats) -> bool:
    return bool((one.min(0) > other.max(0)).any() or (other.min(0) > one.max(0)).any())


def _skull_in(
    film: Film, box: Box, detector: LandmarkDetector, max_spread: float
) -> Detection | None:
    left, top, right, bottom = box
    if min(right - left, bottom - top) < MIN_PIXELS:
        return None
    pixels = np.ascontiguousarray(film.pixels[top:bottom, left:right])
    detection = detector.find(Film(pixels, film.to_upload @ similarity(x=left, y=top)))
    return detection if detection and detection.typical_spread() <= max_spread else None


def _points_on(film: Film, detection: Detection) -> Floats:
    return apply(np.linalg.inv(film.to_upload) @ detection.film.to_upload, detection.points)


def _boxes_beside(film: Film, points: Floats) -> Iterator[Box]:
    """What lies to each side of a skull's landmarks."""
    size = film.width, film.height
    (left, top), (right, bottom) = np.clip([points.min(0), points.max(0)], 0, size).astype(int)
    narrowest = MIN_WIDTH_SHARE * min(right - left, bottom - top)
    # A side may hold several skulls, of which only one is level with this.
    across, down = (right - left) * 2 // 3, (bottom - top) * 2 // 3
    level = (
        max(left - across, 0),
        max(top - down, 0),
        min(right + across, film.width),
        min(bottom + down, film.height),
    )
    boxes: list[Box] = []
    for x0, y0, x1, y1 in (0, 0, *size), level:
        boxes += (0, y0, left, y1), (right, y0, film.width, y1)
        boxes += (x0, 0, x1, top), (x0, bottom, x1, film.height)
    for box in dict.fromkeys(boxes):
        if min(box[2] - box[0], box[3] - box[1]) >= narrowest:
            yield box


def _tiles(film: Film) -> Iterator[Box]:
    for across, down in (2, 1), (1, 2), (3, 1), (2, 2):
        width, height = film.width // across, film.height // down
        for column, row in np.ndindex(across, down):
            yield column * width, row * height, (column + 1) * width, (row + 1) * height
