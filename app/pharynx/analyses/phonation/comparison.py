"""Sets a voice beside the healthy speakers of the research data."""

from functools import cache
from importlib.resources import files

from pydantic import BaseModel, TypeAdapter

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
