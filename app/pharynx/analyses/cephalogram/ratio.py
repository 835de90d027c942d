"""The adenoid-nasopharynx ratio in Zhao's four-point form, from points in square pixels.

Points are complex numbers, x + yi. Nothing depends on which way the film faces or is turned.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

from pharynx.analyses.cephalogram.geometry import foot
from pharynx.analyses.core.propagation import propagated

CUT_OFF = 0.60
CUT_OFF_AGES = (6, 12)
# For a reader's repeatability: a ratio this near the cut-off decides nothing.
MARGIN = 0.05

# The 328 training films span 0.16 to 0.50 and, but for 1% with a low Ar, 18 to 66 degrees.
BA_AR_SHARE_OF_BA_PNS = (0.1, 0.75)
BA_AR_DEGREES_FROM_BA_PNS = (15, 80)


class Nasopharynx(NamedTuple):
    ba: complex
    ar: complex
    pns: complex
    ad: complex

    def depths(self) -> tuple[float, float]:
        """A, from Ad to its foot on the Ba-Ar line, and N, from that foot to PNS.

        A is negative where Ad lies on the far side of the line from PNS.
        """
        onto_line = abs(self.ar - self.ba) / (self.ar - self.ba)
        ad, pns = (self.ad - self.ba) * onto_line, (self.pns - self.ba) * onto_line
        return ad.imag * math.copysign(1, pns.imag), abs(pns - ad.real)

    def foot(self) -> complex:
        """Where A and N meet, on the Ba-Ar line."""
        return foot(self.ad, self.ba, self.ar)

    def ratio(self) -> float:
        adenoid, nasopharynx = self.depths()
        return adenoid / nasopharynx

    def ratio_spread(self, radii: Sequence[float]) -> float:
        """How far the ratio moves if each point is off by its radius, independently."""
        return propagated(lambda *four: Nasopharynx(*four).ratio(), self, radii) or 0

    def is_measurable(self) -> bool:
        """Whether the points give a line, with an adenoid between it and PNS."""
        line, to_pns = self.ar - self.ba, self.pns - self.ba
        too_short = abs(line) <= BA_AR_SHARE_OF_BA_PNS[0] * abs(to_pns)
        through_pns = abs((to_pns * line.conjugate()).imag) <= 0.05 * abs(line) * abs(to_pns)
        if too_short or through_pns or abs(to_pns) < 1:
            return False
        adenoid, nasopharynx = self.depths()
        return 0 < adenoid <= nasopharynx

    def is_usual(self) -> bool:
        """Whether a measurable Ba-Ar line also lies as it does in people."""
        relative = (self.ar - self.ba) / (self.pns - self.ba)
        low, high = BA_AR_DEGREES_FROM_BA_PNS
        degrees = abs(math.degrees(cmath.phase(relative)))
        return abs(relative) <= BA_AR_SHARE_OF_BA_PNS[1] and low <= degrees <= high
