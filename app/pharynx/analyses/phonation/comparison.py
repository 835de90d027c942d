"""Sets a voice beside the healthy speakers of the research data."""

from functools import cache
from importlib.resources import files

from pydantic import BaseModel, TypeAdapter

from pharynx.analyses.core.measures import ReferenceRange
from pharynx.analyses.declaration import Sex
from pharynx.analyses.phonation.schema import Compared, Comparison, PhonationResult, Range

FILE = "healthy.json"


class Speakers(BaseModel):
    speakers: int
    ages: tuple[float, float]
    measures: dict[str, Range]


BY_SEX = TypeAdapter(dict[str, Speakers])


@cache
def healthy() -> dict[str, Speakers]:
    return BY_SEX.validate_json(files(__package__).joinpath(FILE).read_bytes())


def compare(result: PhonationResult, sex: Sex | None) -> Comparison | None:
    if result.features is None or result.conditions["vowel"] != "i":
        return None
    if sex != "female" and sex != "male":
        return None
    group = healthy()[sex]
    measures = {
        name: Compared(**dict(span), value=getattr(result.features, name))
        for name, span in group.measures.items()
    }
    return Comparison(sex=sex, speakers=group.speakers, ages=group.ages, measures=measures)


def healthy_range(healthy: Comparison | None, key: str) -> list[ReferenceRange]:
    if healthy is None or key not in healthy.measures:
        return []
    youngest, oldest = healthy.ages
    who = f"{healthy.speakers} healthy {healthy.sex} speakers aged {youngest:g} to {oldest:g}"
    span = healthy.measures[key].model_dump(exclude={"value"})
    return [ReferenceRange(**span, label="Healthy speakers' range", applies_to=who)]
