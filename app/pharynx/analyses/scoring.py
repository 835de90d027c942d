"""What every score pack states of its inputs, and when its score is withheld."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, Self

from pydantic import BaseModel, Field

from pharynx.analyses.core.reasons import withheld
from pharynx.analyses.declaration import Form
from pharynx.packs.card import Card
from pharynx.packs.estimates import MIN_CASES

MODEL_FILE = "model.onnx"
AGE_MARGIN = 5
# So few are older that the age would single them out, in a dataset or on a card.
OLDEST = 90
# As a share of the width of a feature's training range.
FEATURE_MARGIN = 0.5
SEXES: tuple[Literal["female", "male"], ...] = "female", "male"
THRESHOLD = "youden"

# What a browser adds to a device's name: a USB id, a role and a port.
_NOT_THE_DEVICE = re.compile(
    r"\([0-9a-f]{4}:[0-9a-f]{4}\)|^(default|communications) - "
    r"|\(\d+- |\bmicrophone\b"
)


class ScoreConfig(BaseModel):
    """The `preprocessing` of a score pack's card."""

    feature_set: int = Field(description="Changes whenever a feature's definition does.")
    features: list[str] = Field(min_length=1, description="The network's inputs, in order.")
    classes: list[str] = Field(min_length=2)
    ages: tuple[float, float]
    and_over: bool = Field(
        default=False, description="Whether it took all who were older for its highest age."
    )
    conditions: dict[str, list[str]] = Field(description="How its recordings were made.")
    devices: list[str] = Field(default=[], description="If empty, it scores any device.")
    ranges: dict[str, tuple[float, float]] = Field(
        default={}, description="The least and the most that it met of each feature."
    )
    takes_missing: bool = Field(default=False, description="Whether a feature may be NaN.")

    @classmethod
    def of(cls, card: Card) -> Self:
        return cls.model_validate(card.preprocessing)

    def check_features(self, feature_set: int, known: Collection[str]) -> None:
        if self.feature_set != feature_set or not set(self.features) <= set(known):
            raise ValueError("it was trained on features that this release does not compute")

    @property
    def age_range(self) -> str:
        return "{:g} to {:g}".format(*self.ages) + (" and over" if self.and_over else "")

    def age_as_learnt(self, age: float) -> float:
        return min(age, self.ages[1]) if self.and_over else age

    def check_case(
        self, age: float | None, device: str | None, conditions: Mapping[str, str]
    ) -> None:
        youngest, oldest = self.ages
        ages = self.age_range
        if age is None:
            raise withheld("no_age", "Send `age`: the pack learnt only from {ages}.", ages=ages)
        if not youngest - AGE_MARGIN <= self.age_as_learnt(age) <= oldest + AGE_MARGIN:
            raise withheld("other_age", "The pack learnt only from ages {ages}.", ages=ages)
        for name, value in conditions.items():
            if value not in (learnt := self.conditions.get(name, [value])):
                raise withheld(
                    "other_conditions",
                    "This recording's {name} is {value}, but the pack learnt only from {learnt}. "
                    "Record it again that way.",
                    name=name,
                    value=_quoted([value]),
                    learnt=_quoted(learnt),
                )
        if not self.knows_device(device):
            # It may have come from a DICOM header, and not from the sender.
            lead = "{device} is new to the pack" if device else "Send `device`"
            raise withheld(
                "other_device" if device else "no_device",
                lead + ": it learnt only from {learnt}.",
                device=_quoted([device_name(device)]),
                learnt=_quoted(self.devices),
            )

    def knows_device(self, device: str | None) -> bool:
        key = device_key(device)
        return not self.devices or any(_alike(key, device_key(known)) for known in self.devices)

    def check_spread(self, features: Mapping[str, float]) -> None:
        for name in filter(self.ranges.__contains__, features):
            least, most = self.ranges[name]
            margin = FEATURE_MARGIN * (most - least)
            if not least - margin <= features[name] <= most + margin:
                raise withheld(
                    "outside_training_range",
                    f"`{name}` is {features[name]:.4g}, far outside the {least:.4g} to {most:.4g} "
                    "that the pack learnt from. Check how this was recorded. It is no sign of a "
                    "low risk.",
                )


def _quoted(names: Iterable[str]) -> str:
    return " or ".join(f"“{name}”" for name in names)


def device_name(device: str | None) -> str:
    """Without the settings that the page's recorder puts after it."""
    return (device or "").partition("; echo cancellation ")[0]


def device_key(device: str | None) -> str:
    """The same for `Zoom H5` in a sheet and `Default - Microphone (2- ZOOM H5)` in a browser."""
    return "".join(re.findall(r"[^\W_]", _NOT_THE_DEVICE.sub("", device_name(device).casefold())))


def usual_devices(uses: Iterable[tuple[str | None, str]]) -> dict[str, str]:
    """From each recording's device and patient, the names by their key.

    A device that few patients share is left unnamed: it may be called after its owner.
    """
    names: dict[str, str] = {}
    users: dict[str, set[str]] = {}
    for device, patient in uses:
        if key := device_key(device):
            names.setdefault(key, device_name(device))
            users.setdefault(key, set()).add(patient)
    return {key: name for key, name in names.items() if len(users[key]) >= MIN_CASES}


def _alike(key: str, other: str) -> bool:
    """The recorder cuts a long name short, and sooner if a role stands before it."""
    shorter, longer = sorted((key, other), key=len)
    return key == other or (len(shorter) >= 20 and longer.startswith(shorter))


def check_threshold(card: Card) -> None:
    if THRESHOLD not in card.thresholds:
        raise ValueError("it has no threshold")


def verdict_on(score: float, threshold: float) -> Literal["above_threshold", "below_threshold"]:
    return "above_threshold" if score > threshold else "below_threshold"


def check_age_and_sex(form: Form) -> tuple[float, str]:
    if form.age is None or form.sex not in SEXES:
        raise withheld("no_age_and_sex", "The model needs `age`, and `sex` as female or male.")
    return form.age, str(form.sex)


def check_shapes(
    card: Card, width: int, outputs: Mapping[str, Sequence[int]], file: str = MODEL_FILE
) -> None:
    network = card.files.get(file)
    if network is None or list(network.inputs.values()) != [[1, width]]:
        raise ValueError(f"it has no {file} that takes its features")
    if list(network.outputs.items()) != [(name, list(shape)) for name, shape in outputs.items()]:
        raise ValueError(f"its network does not give {', '.join(outputs)}")
