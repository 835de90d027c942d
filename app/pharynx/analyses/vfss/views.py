"""Preprocessing of the networks' inputs. Training and serving both use this module.

Lengths on the patient are in units of 1/64 of the mandible's lower border, about 1.1 mm in an
adult. Points are complex numbers, x + iy, with y downward.
"""

import cmath
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class Pose:
    """Where a patient who faces right is: the ramus's lower edge, and one unit forward from it."""

    origin: complex
    forward: complex

    def distance(self, other: Self) -> float:
        """In units, the furthest that the two disagree within 40 units of the ramus."""
        apart = abs(self.origin - other.origin) + 40 * abs(self.forward - other.forward)
        return apart / abs(self.forward)

    def perturbed(self, units: complex, log_turn: complex) -> Self:
        """Moved, then scaled by the real part of `log_turn` and turned by its imaginary part."""
        origin = self.origin + units * self.forward
        return replace(self, origin=origin, forward=self.forward * cmath.exp(log_turn))


@dataclass(frozen=True)
class Grid:
    """A picture's pixels, laid over something else: pixel p lies at `corner + step * p`."""

    width: int
    height: int
    corner: complex
    step: complex

    @classmethod
    def around(cls, centre: complex, step: complex, width: int, height: int) -> Self:
        return cls(width, height, centre - step * complex(width - 1, height - 1) / 2, step)

    def sample(self, picture: Grey) -> Grey:
        """Averages over each pixel's area, so that noise is not aliased into the view."""
        fine = min(max(round(abs(self.step)), 1), 4)
        step = self.step / fine
        corner = self.corner - step * (1 + 1j) * (fine - 1) / 2
        matrix = np.array(
            [[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]
        )
        view = cv2.warpAffine(
            picture,
            matrix,
            (self.width * fine, self.height * fine),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        size = self.width, self.height
        return np.asarray(cv2.resize(view, size, interpolation=cv2.INTER_AREA), np.uint8)


LOCATOR_SIDE = 96
LOCATOR_STRIDE = 8
# The locator's scale output is the logarithm of units a pixel, over this.
LOCATOR_UNITS_PER_PX = 2.2
THROAT_WIDTH, THROAT_HEIGHT = 64, 80
# As a share of the spread of greys. Smaller jumps are among what the networks learnt.
EXPOSURE_JUMP = 0.2


def head_grid(pose: Pose) -> Grid:
    centre = pose.origin + (10 + 15j) * pose.forward
    return Grid.around(centre, LOCATOR_UNITS_PER_PX * pose.forward, LOCATOR_SIDE, LOCATOR_SIDE)


def throat_grid(pose: Pose) -> Grid:
    """From the soft palate to the oesophagus, and from the spine to the chin."""
    centre = pose.origin + (6 + 14j) * pose.forward
    return Grid.around(centre, 1.6 * pose.forward, THROAT_WIDTH, THROAT_HEIGHT)


def equalisation_lut(pictures: Grey) -> NDArray[np.float32]:
    """A table from grey to -1..1 that undoes most of a device's tone curve.

    It is histogram equalisation, damped so that a blank border takes little of the range.
    """
    counts = np.bincount(pictures.ravel(), minlength=256).astype(np.float32)
    density = np.convolve(np.minimum(counts, 0.02 * pictures.size), np.hanning(11), "same") ** 0.7
    rank = np.cumsum(density) - density / 2
    return np.asarray(2 * rank / density.sum() - 1, np.float32)


def equalised(throats: Grey) -> NDArray[np.float32]:
    """One table for all, so that only movement differs; or one each, if the exposure jumps."""
    sample = throats[:, ::2, ::2]
    if np.abs(np.diff(sample.mean((1, 2)))).max() > EXPOSURE_JUMP * sample.std():
        return np.array([equalisation_lut(throat).take(throat) for throat in throats])
    return equalisation_lut(throats[::4]).take(throats)
