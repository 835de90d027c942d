"""Whether a film's scale can give millimetres, and what to say of it."""

from pharynx.analyses.cephalogram.schema import CephalogramResult
from pharynx.analyses.core.reasons import Reason

# Wide enough for an infant and for a magnified adult. The first pair that is marked decides.
# In the training films Ba to PNS spans 31 to 52 mm.
SKULL_MM = {("Ba", "PNS"): (20, 75), ("S", "N"): (35, 115), ("A", "B"): (15, 75)}

NO_SCALE = Reason(code="no_scale", message="The film has no plausible scale.")
RULER_UNCHECKED = Reason(code="no_scale", message="The ruler is not confirmed.")

_ENLARGED = "Magnification is uncorrected, so lengths read larger than they are in the patient."
# By a scale's `source`.
SCALES = {
    "review": "set by a reviewer. Magnification is uncorrected unless the known length lay in the "
    "patient's midline.",
    "ruler": "taken from a ruler on the film, which a reviewer checked. Magnification is "
    "uncorrected unless the ruler lay in the patient's midline.",
    "caller": "given with the upload. Magnification is uncorrected unless the sender allowed "
    "for it.",
    "calibrated": "taken from the file's calibration. Magnification is corrected.",
    "detector": f"taken from the detector's pixel size. {_ENLARGED}",
    "scanned_film": f"taken from the scanner's pixel size. {_ENLARGED}",
    "pixel_spacing": "taken from the file's pixel spacing. Magnification may be uncorrected: the "
    "file does not say.",
}


def scale_note(result: CephalogramResult) -> str:
    return f"The scale was {SCALES[result.scale.source]}" if result.scale else ""


def plausible_mm_per_px(result: CephalogramResult) -> float | None:
    """None also where the scale would make the skull impossibly large or small."""
    if result.scale is None:
        return None
    at, mm = result.places(), result.scale.mm_per_px
    for (one, other), (least, most) in SKULL_MM.items():
        if one in at and other in at:
            return mm if least <= abs(at[one] - at[other]) * mm <= most else None
    return mm


def why_no_millimetres(result: CephalogramResult) -> Reason | None:
    if plausible_mm_per_px(result):
        return None
    return RULER_UNCHECKED if result.ruler and result.ruler.state == "proposed" else NO_SCALE
