"""The quality gate: finds the throat in a photo, zooms in and assesses the image quality."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pharynx.analyses.pharyngeal_images.config import BAD_LIGHT, BLURS, FLAWS, Flaw
from pharynx.analyses.pharyngeal_images.schema import SMALLEST_THROAT_PX
from pharynx.analyses.pharyngeal_images.views import (
    WHOLE,
    Pixels,
    Window,
    crop,
    network_input,
    view_of,
)

Floats = NDArray[np.float32]

# A throat that fills this share of a view is assessed there; on a smaller one it zooms in.
MIN_FILL = 0.6
MAX_ZOOMS = 3
# A small box is imprecise, so the next crop is padded.
SMALL_BOX, SMALL_BOX_PADDING = 0.15, 1.7
MIN_CHROMA = 1.5  # of 255, between a pixel's highest and lowest channel
CENTRE_CROP = WHOLE.grown(0.5)


@dataclass(frozen=True)
class GateResult:
    window: Window
    # For each of FLAWS, in log-odds: below zero the flaw is taken to be there.
    margins: Floats
    # Found by rules, without the network.
    defects: tuple[str, ...] = ()

    @property
    def refusals(self) -> list[str]:
        """Without the flaws that another one explains."""
        explained = {*(BLURS if set(BAD_LIGHT) & set(self.flaws) else ())}
        if "no_colour" in self.defects:
            explained.add("fog")
        return [*(flaw for flaw in self.flaws if flaw not in explained), *self.defects]

    @property
    def flaws(self) -> list[Flaw]:
        return [flaw for flaw, margin in zip(FLAWS, self.margins, strict=True) if not margin > 0]

    @property
    def quality(self) -> float:
        return float(self.margins.min())


class Gate:
    def __init__(
        self, run: Callable[[Floats], list[Floats]], side: int, thresholds: Mapping[str, float]
    ) -> None:
        self._run, self._side = run, side
        probs = np.array([thresholds[flaw] for flaw in FLAWS], np.float32)
        self._limits = np.log(probs / (1 - probs))

    def assess(self, pixels: Pixels) -> GateResult:
        result = self._search(pixels)
        throat = crop(pixels, result.window)
        sample = throat[::4, ::4].reshape(-1, 3)
        red, green, blue = sample.mean(0)
        # Bad light drains the red too, and has its own hints.
        tinted = red <= max(green, blue) and not set(BAD_LIGHT) & set(result.flaws)
        defects = {
            "too_small": min(throat.shape[:2]) < SMALLEST_THROAT_PX,
            "no_colour": tinted or np.ptp(sample, axis=1).mean() < MIN_CHROMA,
        }
        return replace(result, defects=tuple(name for name, there in defects.items() if there))

    def _search(self, pixels: Pixels) -> GateResult:
        result = self._zoom_in(pixels, WHOLE)
        if "no_pharynx" not in result.flaws:
            return result
        # People aim at the throat, and from afar it is too small to stand out.
        closer = self._zoom_in(pixels, CENTRE_CROP)
        if "no_pharynx" not in closer.flaws:
            return closer
        return GateResult(WHOLE, result.margins)

    def _zoom_in(self, pixels: Pixels, window: Window) -> GateResult:
        margins, throat = self.predict(pixels, window)
        for _ in range(MAX_ZOOMS):
            if throat.area >= MIN_FILL:
                break
            window = (
                throat.within(window)
                .grown(SMALL_BOX_PADDING if throat.area < SMALL_BOX else 1)
                .clipped()
            )
            margins, throat = self.predict(pixels, window)
        return GateResult(window, margins)

    def predict(self, pixels: Pixels, window: Window) -> tuple[Floats, Window]:
        """With where in the window the throat most likely is."""
        flaws, centres, boxes = self._run(network_input(view_of(pixels, window, self._side)))
        return self._limits - flaws[0], Window(*boxes[0, centres[0].argmax()]).clipped()
