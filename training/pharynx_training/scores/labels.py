"""What a score is trained to predict, and the manifest's column that says it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pharynx.cohorts.manifest import Entry
from pharynx.errors import PharynxError
from pharynx_training.request import TrainingRequest


@dataclass(frozen=True)
class Labels:
    column: str
    # The values of each class, mildest first. A value in none is left out.
    classes: Mapping[str, range]

    def class_of(self, value: float | None) -> int | None:
        return next((i for i, span in enumerate(self.classes.values()) if value in span), None)

    def class_of_entry(self, entry: Entry) -> int | None:
        return self.class_of(entry.labels.get(self.column))

    def __str__(self) -> str:
        spans = {name: sorted({span[0], span[-1]}) for name, span in self.classes.items()}
        listed = (f"{name} ({' to '.join(map(str, ends))})" for name, ends in spans.items())
        return f"`{self.column}`: {', '.join(listed)}"


def yes_or_no(column: str) -> Labels:
    return Labels(column, {"absent": range(1), "present": range(1, 2)})


# For an outcome that Pharynx does not serve.
YES_OR_NO = yes_or_no("label")


def check_outcome(request: TrainingRequest, served: str) -> str:
    if not request.outcome or request.evidence not in ("clinical", "simulated"):
        raise PharynxError(
            "no_outcome",
            f"Say what the labels are: `--outcome {served}`, or another name for a model that is "
            "only evaluated; and `--evidence clinical` or `--evidence simulated`.",
        )
    if not re.fullmatch(r"[\w-]{1,64}", request.outcome):
        raise PharynxError("no_outcome", "Name the outcome in letters, digits and underscores.")
    return request.outcome


def labels_for(request: TrainingRequest, served: str, labels: Labels) -> Labels:
    return labels_of_outcome(check_outcome(request, served), served, labels)


def labels_of_outcome(outcome: str, served: str, labels: Labels) -> Labels:
    """The served outcome is learnt only from its own column, so no other can pass for it."""
    return labels if outcome == served else YES_OR_NO
