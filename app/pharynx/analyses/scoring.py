"""What every score pack states of its inputs, and when its score is withheld."""

from collections.abc import Collection, Mapping, Sequence
from typing import Self

from pydantic import BaseModel, Field

from pharynx.analyses.case import WithheldError
from pharynx.analyses.declaration import Form, Reason
from pharynx.packs.card import Card
from pharynx.packs.pack import Pack

MODEL_FILE = "model.onnx"
AGE_MARGIN = 5
SEXES = "female", "male"


class ScoreRecipe(BaseModel):
    """The `preprocessing` of a score pack's card."""

    feature_set: int = Field(description="Changes whenever a feature's definition does.")
    features: list[str] = Field(min_length=1, description="The network's inputs, in order.")
    classes: list[str] = Field(min_length=2)
    ages: tuple[float, float]
    conditions: dict[str, list[str]] = Field(description="How its recordings were made.")

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls.model_validate(card.preprocessing)

    def check_features(self, feature_set: int, known: Collection[str]) -> None:
        if self.feature_set != feature_set or not set(self.features) <= set(known):
            raise ValueError("it was trained on features that this release does not compute")

    def check_case(self, age: float | None, conditions: Mapping[str, str]) -> None:
        youngest, oldest = self.ages
        if age is None:
            raise WithheldError(
                f"Send `age`: the pack learnt only from {youngest:g} to {oldest:g}."
            )
        if not youngest - AGE_MARGIN <= age <= oldest + AGE_MARGIN:
            raise WithheldError(f"The pack learnt only from ages {youngest:g} to {oldest:g}.")
        for name, value in conditions.items():
            if value not in (learnt := self.conditions.get(name, [value])):
                raise WithheldError(
                    f"This recording's {name} is `{value}`, but the pack learnt only from "
                    f"`{'` or `'.join(learnt)}`. Record it again that way."
                )


def check_age_and_sex(form: Form) -> tuple[float, str]:
    if form.age is None or form.sex not in SEXES:
        raise WithheldError("The model needs `age`, and `sex` as female or male.")
    return form.age, str(form.sex)


def check_shapes(card: Card, width: int, outputs: Mapping[str, Sequence[int]]) -> None:
    network = card.files.get(MODEL_FILE)
    if network is None or list(network.inputs.values()) != [[1, width]]:
        raise ValueError(f"it has no {MODEL_FILE} that takes its features")
    if list(network.outputs.items()) != [(name, list(shape)) for name, shape in outputs.items()]:
        raise ValueError(f"its network does not give {', '.join(outputs)}")


def caveats_of(pack: Pack) -> list[Reason]:
    if not pack.ref.unproven:
        return []
    message = (
        "The score comes from a pack that was not shown to beat age and sex. An administrator "
        "installed it all the same."
    )
    return [Reason(code="unproven", message=message)]
