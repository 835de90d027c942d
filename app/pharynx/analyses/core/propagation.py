"""Carries the uncertainty of points through a formula, to first order."""

import math
from collections.abc import Callable, Sequence

# In standard deviations: how far a normal error reaches nine times in ten, along a line and in
# the plane.
REACH_ON_LINE, REACH_IN_PLANE = 1.645, 2.146
_STEP = 1e-6


def propagated(
    formula: Callable[..., float | None], points: Sequence[complex], errors: Sequence[float]
) -> float | None:
    """How far the value moves if each point is off by its error on each axis, independently."""
    value, variance = formula(*points), 0.0
    for index, error in enumerate(errors):
        for step in (_STEP, _STEP * 1j) if error else ():
            nudged = formula(*points[:index], points[index] + step, *points[index + 1 :])
            if value is None or nudged is None:
                return None
            variance += ((nudged - value) / _STEP * error) ** 2
    return math.sqrt(variance)
