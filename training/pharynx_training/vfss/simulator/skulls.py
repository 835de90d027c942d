"""Real cephalograms, warped onto the canvas, which give a simulated patient a skull and teeth."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from pharynx.analyses.cephalogram.landmarks import LANDMARKS, LandmarkName
from pharynx_training.cephalogram.cohort import Case
from pharynx_training.vfss.simulator.canvas import POINTS, SHAPE, Layer, X, Y, as_map, blurred, ramp

# The mean of the public films, in millimetres from the jaw's angle.
MEAN_SHAPE: dict[LandmarkName, tuple[float, float]] = {
    "S": (7, -70),
    "N": (68, -78),
    "Or": (56, -52),
    "Ar": (-6, -41),
    "PNS": (25, -30),
    "ANS": (69, -29),
    "U1": (72, -3),
    "B": (63, 13),
    "Me": (56, 31),
    "Go": (0, 0),
}


@dataclass(frozen=True)
class Skull:
    """`bone` is 0 under the jaw and about 1 in the densest bone. `known` is where the film is."""

    bone: Layer
    known: Layer


def has_skull_landmarks(case: Case) -> bool:
    return case.ratings.keys() >= MEAN_SHAPE.keys()


def skull_of(case: Case) -> Skull:
    picture = case.picture()
    size = 256, round(256 * picture.height * picture.pixel_aspect / picture.width)
    film = cv2.resize(picture.grey_squared(), size, interpolation=cv2.INTER_AREA)
    marked = case.points[[LANDMARKS.index(name) for name in MEAN_SHAPE]]
    marked = marked / [picture.width, picture.height] * size - 0.5
    bend = RBFInterpolator(list(MEAN_SHAPE.values()), marked, smoothing=200)
    where = bend(as_map(POINTS).reshape(-1, 2)).reshape(*SHAPE, 2).astype(np.float32)
    grey = cv2.remap(film.astype(np.float32), where[..., 0], where[..., 1], cv2.INTER_LINEAR)
    # A film's edges carry clamps and lettering.
    inset = np.minimum(where, np.array(size, np.float32) - where).min(-1)
    known = ramp(inset, 12, 30)
    soft = np.median(grey[(abs(X - 15) < 10) & (abs(Y - 22) < 5)])
    dense = np.percentile(grey[(abs(X - 20) < 50) & (abs(Y + 25) < 40)], 97)
    bone = ((grey - soft) / (dense - soft)).astype(np.float32)
    return Skull(bone + 0.3 * (bone - blurred(bone, 4)), known)
