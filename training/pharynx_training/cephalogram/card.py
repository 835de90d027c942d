"""The words on a cephalogram pack's card."""

from collections import Counter

from pharynx.analyses.cephalogram.analysis import PACK
from pharynx.analyses.cephalogram.ratio import CUT_OFF
from pharynx.analyses.cephalogram.recipe import Recipe
from pharynx.packs.card import Card, DataSource, Evidence, Metric, Network
from pharynx_training.cephalogram.cohort import Case
from pharynx_training.packing import NO_TERMS, imagenet_weights, version_of

PUBLIC_CREDITS = {
    "isbi2015": "Wang et al., Medical Image Analysis 31, 2016 (ages 6 to 60). Two doctors "
    "labelled 19 landmarks; Ba and Ad are model-labelled.",
    "hamedan": "V. Pour Amin. Drs Mollabashi and Farhadifar labelled 19 landmarks; Ba and Ad are "
    "model-labelled.",
}


def describe(
    cases: list[Case],
    recipe: Recipe,
    files: dict[str, Network],
    encoders: set[str],
    metrics: dict[str, Metric],
    baseline: dict[str, Metric],
    command: str,
) -> Card:
    origins = set(recipe.training_labels.values())
    evidence: Evidence = "clinical"
    if origins != {"clinician"}:
        evidence = "simulated" if "simulated" in origins else "model-labelled"
    limitations = [
        "The ratio's interval covers the distance from the training labels, not their own error.",
        f"The cut-off of {CUT_OFF:.2f} comes from children of 6 to 12.",
        "The reserved patients also calibrated the interval and the refusal limits.",
    ]
    if unchecked := [
        name for name, origin in recipe.training_labels.items() if origin != "clinician"
    ]:
        limitations.append(
            f"No clinician labelled {', '.join(unchecked)}, so a finding needs a review."
        )
    patients = len({case.patient for case in cases})
    counts = ", ".join(f"{n} from {name}" for name, n in Counter(c.source for c in cases).items())
    sources = {
        (
            case.source,
            case.row.text("credit") or PUBLIC_CREDITS.get(case.source, "not stated"),
            case.row.text("terms") or NO_TERMS,
        )
        for case in cases
    }
    return Card(
        name=PACK,
        version=version_of(files),
        outcome="cephalometric-landmarks",
        evidence=evidence,
        intended_use="Proposes landmarks on a lateral cephalogram, from which the adenoid-"
        "nasopharynx ratio is measured. For screening by a clinician; not a certified "
        "medical device.",
        population=f"Lateral cephalograms of {patients} patients: {counts}.",
        limitations=limitations,
        training_data=[
            *(DataSource(name=n, credit=c, terms=t) for n, c, t in sorted(sources)),
            *map(imagenet_weights, sorted(encoders)),
        ],
        metrics={"reserved": metrics},
        baseline=baseline,
        thresholds={"an_ratio": CUT_OFF},
        preprocessing=recipe.model_dump(mode="json"),
        files=files,
        command=command,
    )
