"""Sets a voice beside the healthy speakers of the research data."""

from functools import cache
from importlib.resources import files

from pydantic import TypeAdapter

from pharynx.analyses.core.measures import ReferenceRange
from pharynx.analyses.declaration import Sex
from pharynx.analyses.phonation.schema import Comparison, PhonationResult, Speakers

FILE = "healthy.json"
ADULT_FROM = 18
WHO_GETS_ONE = "Their ranges are shown only for an “ah” or an “ee” of a female or male adult."
# By vowel, then by sex. No value is filled in.
RANGES = TypeAdapter(dict[str, dict[str, Comparison]])


@cache
def healthy() -> dict[str, dict[str, Comparison]]:
    return RANGES.validate_json(files(__package__).joinpath(FILE).read_bytes())


def is_child(age: float | None) -> bool:
    return age is not None and age < ADULT_FROM


def compare(result: PhonationResult, sex: Sex | None, age: float | None) -> Comparison | None:
    if result.features is None or is_child(age):
        return None
    if (group := healthy().get(result.conditions["vowel"], {}).get(sex or "")) is None:
        return None
    measures = {
        name: span.model_copy(update={"value": getattr(result.features, name)})
        for name, span in group.measures.items()
    }
    return group.model_copy(update={"measures": measures})


def healthy_range(healthy: Comparison | None, key: str) -> list[ReferenceRange]:
    if healthy is None or key not in healthy.measures:
        return []
    span = healthy.measures[key]
    group = span.speakers or Speakers(sex=healthy.sex, count=healthy.speakers, ages=healthy.ages)
    sex = f"{group.sex} speakers" if group.sex else "speakers of both sexes"
    who = "{} healthy {} aged {:g} to {:g}".format(group.count, sex, *group.ages)
    if healthy.sources:
        low, high = healthy.percentiles
        who += f", {low:g}th to {high:g}th percentile, from {', '.join(healthy.sources)}"
    ends = span.model_dump(include={"low", "median", "high"})
    return [ReferenceRange(**ends, label="Healthy speakers' range", applies_to=who)]
