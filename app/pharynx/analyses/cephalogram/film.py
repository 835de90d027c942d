"""Views of a film: the preprocessing that training and serving share.

Coordinates are continuous, with (0, 0) at the top left corner of the top left pixel.
A transform is a 3x3 matrix.
"""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from pharynx.media.picture import Picture

Floats = NDArray[np.floating[Any]]
Planes = NDArray[np.float32]
Pixels = NDArray[np.uint8]

# Decoders may shrink a film to this short side; the finest view is coarser still.
WORKING_SIDE = 900


def apply(transform: Floats, points: Floats) -> Floats:
    return points @ transform[:2, :2].T + transform[:2, 2]


def similarity(scale: float = 1, degrees: float = 0, x: float = 0, y: float = 0) -> Floats:
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]])


def scale_of(transform: Floats) -> float:
    return float(np.sqrt(abs(np.linalg.det(transform[:2, :2]))))


def fit_similarity(source: Floats, target: Floats, weights: Floats) -> Floats:
    """The rotation, scale and shift that best lay `source` on `target` (least squares)."""
    a, b = source @ [1, 1j], target @ [1, 1j]
    a_mean, b_mean = np.average(a, weights=weights), np.average(b, weights=weights)
    a, b = a - a_mean, b - b_mean
    turn = np.sum(weights * a.conj() * b) / np.sum(weights * abs(a) ** 2)
    shift = b_mean - turn * a_mean
    return similarity(abs(turn), np.degrees(np.angle(turn)), shift.real, shift.imag)


@dataclass(frozen=True)
class Pose:
    """One of the 16 ways to store a film, named by what puts it upright, facing right."""

    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False
    inverted: bool = False

    def correct(self, pixels: Pixels) -> Pixels:
        pixels = pixels.T if self.transposed else pixels
        pixels = pixels[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1]
        return np.ascontiguousarray(255 - pixels if self.inverted else pixels)

    def to_stored(self, width: int, height: int) -> Floats:
        """From a corrected film of this size back to the film as it was stored."""
        transform = np.eye(3)
        if self.mirrored:
            transform[0] = -1, 0, width
        if self.upside_down:
            transform[1] = 0, -1, height
        return transform[[1, 0, 2]] if self.transposed else transform


POSES = tuple(Pose(*(bool(index >> bit & 1) for bit in range(4))) for index in range(16))


class Film:
    """Grey, square pixels, with halved copies so that a coarse view does not alias."""

    def __init__(self, pixels: Pixels, to_upload: Floats | None = None) -> None:
        self.pixels = pixels
        self.to_upload = np.eye(3) if to_upload is None else to_upload
        self.height, self.width = pixels.shape
        self._halvings = [pixels]

    @classmethod
    def of(cls, picture: Picture) -> Self:
        pixels = picture.grey_squared()
        height, width = pixels.shape
        return cls(pixels, np.diag([picture.width / width, picture.height / height, 1]))

    def corrected(self, pose: Pose) -> "Film":
        pixels = pose.correct(self.pixels)
        return Film(pixels, self.to_upload @ pose.to_stored(pixels.shape[1], pixels.shape[0]))

    def whole(self, side: int) -> Floats:
        """From a square view that just holds the film, to the film."""
        longest = max(self.width, self.height)
        return similarity(
            longest / side, 0, (self.width - longest) / 2, (self.height - longest) / 2
        )

    def holds(self, points: Floats) -> NDArray[np.bool_]:
        inside = (points >= 0) & (points <= [self.width, self.height])
        return np.logical_and(inside[..., 0], inside[..., 1])

    def sample(
        self, to_film: Floats, size: tuple[int, int], warp: Planes | None = None
    ) -> tuple[Planes, NDArray[np.bool_]]:
        """A view's grey values, and where it lies on the film. `warp` displaces each pixel."""
        level = self._halved(max(0, int(np.floor(np.log2(scale_of(to_film) / 0.75)))))
        to_level = np.diag([level.shape[1] / self.width, level.shape[0] / self.height, 1]) @ to_film
        columns, rows = (np.arange(side, dtype=np.float32) + 0.5 for side in size)
        centres = np.dstack(np.meshgrid(columns, rows))
        source = cv2.transform(centres if warp is None else centres + warp, to_level[:2]) - 0.5
        x, y = source[..., 0], source[..., 1]
        grey = cv2.remap(level, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        on_film = (x > -1) & (x < level.shape[1]) & (y > -1) & (y < level.shape[0])
        return grey.astype(np.float32), on_film

    def _halved(self, times: int) -> Pixels:
        while len(self._halvings) <= times and min(self._halvings[-1].shape) > 1:
            last = self._halvings[-1]
            size = last.shape[1] // 2, last.shape[0] // 2
            self._halvings.append(np.asarray(cv2.resize(last, size, interpolation=cv2.INTER_AREA)))
        return self._halvings[min(times, len(self._halvings) - 1)]


def normalise(grey: Planes, on_film: NDArray[np.bool_]) -> Planes:
    """Two planes for a network: overall contrast, and local contrast, which devices share."""
    if not on_film.any():
        return np.zeros((2, *grey.shape), np.float32)
    seen = grey[on_film]
    weight = on_film.astype(np.float32)
    overall = (grey - seen.mean()) / (seen.std() + 1) * weight
    coverage = _neighbourhood_mean(weight) + 1e-3
    detail = (overall - _neighbourhood_mean(overall) / coverage) * weight
    local = detail / np.sqrt(_neighbourhood_mean(detail**2) / coverage + 0.01)
    return np.stack([overall, local]).astype(np.float32)


def _neighbourhood_mean(plane: Planes) -> Planes:
    return np.asarray(cv2.blur(cv2.blur(plane, (17, 17)), (17, 17)), np.float32)
