"""The section of each kind's result."""

from collections.abc import Callable
from typing import Any

from pharynx.exports.report import Section
from pharynx.exports.sections import cephalogram, pharyngeal_images, phonation, swallow_sound, vfss

SECTIONS: dict[str, Callable[[Any], Section]] = {
    "cephalogram": cephalogram.section,
    "vfss": vfss.section,
    "swallow-sound": swallow_sound.section,
    "phonation": phonation.section,
    "pharyngeal-images": pharyngeal_images.section,
}
