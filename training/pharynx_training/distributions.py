"""Random draws that the augmentations and the simulators share."""

import numpy as np
from numpy.random import Generator


def log_uniform(random: Generator, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))
