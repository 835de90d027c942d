"""Why a photo is refused, and what to do again."""

from pharynx.analyses.core.reasons import Reason

_HINTS = {
    "no_pharynx": "The back of the throat is not in view. Have the patient open wide and say "
    '"ah", hold the tongue down, and aim at the uvula.',
    "out_of_focus": "The photo is out of focus. Focus on the throat, not the teeth, or move "
    "back a little.",
    "motion_blur": "The photo is shaken. Rest your hand, add light and take it again.",
    "too_dark": "The throat is too dark. Turn on the flash or torch, and point it into the mouth.",
    "too_bright": "The throat is too bright. Dim the light, or move it back.",
    "fog": "The lens is fogged. Wipe it, and have the patient hold their breath.",
    "too_small": "The throat is too small in the photo. Move closer, and send it at full size.",
    "no_colour": "The picture lacks a throat's colours. Send a colour photo, with no filter.",
}
REASONS = {code: Reason(code=code, message=hint) for code, hint in _HINTS.items()}

NONE_ACCEPTED = Reason(
    code="no_accepted_photo", message="No photo is fit to assess. Take new ones of the throat."
)
OVERRULED = Reason(
    code="gate_overruled",
    message="The score read a photo that the quality check refused and a reviewer accepted.",
)
