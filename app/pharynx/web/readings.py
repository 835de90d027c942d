"""A record's values in a few words each, for a viewer to show beside their marks."""

from typing import Any

from pharynx.analyses.measurements import by_key
from pharynx.analyses.registry import ANALYSES
from pharynx.records import Record


def readings_of(record: Record) -> dict[str, dict[str, Any]]:
    """By key, for those measures of the whole upload that are taken of marks alone."""
    if not record.result:
        return {}
    analysis, values = ANALYSES[record.kind], by_key(record.measurements)
    whole, readings = analysis.whole(record.result), dict[str, dict[str, Any]]()
    for measure in (one for one in analysis.measures if one.main or one.formula):
        found = values.get((measure.key, None))
        if found and found.value is not None:
            # As in the result beside it, which shows on which side of a limit the value lies.
            limits = measure.references(record.result)
            digits = max((measure.digits_to_tell(found.value, r.high) for r in limits), default=0)
            text = measure.text(found.value, digits)
            readings[measure.key] = {"text": text, "proposed": not found.confirmed}
        else:
            why = measure.objection(whole)
            readings[measure.key] = {"text": "\N{EN DASH}", "why": why and why.for_clinicians}
    return readings
