"""Refusals that say that the upload is not of the right examination at all.

A clinician may overrule one, since the oddest patient is the likeliest to be refused. But marks
placed by hand do not make a chest film a skull, so the refusal stays as a warning.
"""

from pharynx.analyses.declaration import Reason

# What was not recognised, by the refusal's code.
UNRECOGNISED = {
    "not_a_lateral_cephalogram": "lateral skull",
    "several_skulls": "single skull",
    "not_a_lateral_swallow_study": "lateral swallow study",
    "still_picture": "moving study",
}


def lasting_warnings(*refusals: Reason | None) -> list[Reason]:
    found = {why.code: why for why in refusals if why and why.code in UNRECOGNISED}
    return list(found.values())
