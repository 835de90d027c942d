"""`--design gate`: from photos with and without a pharynx to a cross-validated gate."""

from collections import Counter

from pharynx.analyses.pharyngeal_images.config import GATE_PACK, GateConfig
from pharynx.analyses.pharyngeal_images.definition import PharyngealImages
from pharynx.packs.card import Card, DataSource, Metric, Network
from pharynx_training.pack_writer import imagenet_weights, sources_of, version_of, write_pack
from pharynx_training.pharyngeal_images.gate.cohort import Still, read_stills
from pharynx_training.pharyngeal_images.gate.evaluation import summarise
from pharynx_training.pharyngeal_images.gate.hyperparameters import ENCODER, SIDE, THRESHOLDS
from pharynx_training.request import TrainingRequest

_SECOND_HAND = "CC BY 4.0, as a third party reports it"
# By the start of their files' names.
PUBLIC = {
    "throat/yoo_": DataSource(
        name="Throat photos",
        credit="Yoo et al., Computers in Biology and Medicine 125, 2020; collected from the web. "
        "That the pharynx is in view is model-labelled.",
        terms=_SECOND_HAND,
    ),
    "mouth/oral_": DataSource(
        name="Oral Images Dataset",
        credit="Chandrashekar et al., 2021. That no pharynx is in view is model-labelled.",
        terms=_SECOND_HAND,
    ),
    "everyday/everyday_": DataSource(
        name="Grocery Store Dataset", credit="Klasson et al., WACV 2019.", terms="MIT"
    ),
}


def train(request: TrainingRequest, design: str) -> Card | None:
    stills = read_stills(request.manifest, request.seed)
    if request.dry_run:
        return None
    # Imported here so that a dry run needs no torch.
    from pharynx_training.pharyngeal_images.gate.run import Run

    cache_key = [(s.sha256, s.visible, s.fold) for s in stills], request.seed, request.effort
    run = Run(stills, request.seed, request.effort, request.cache.folder("gate", cache_key))
    metrics, command = summarise(run.fit_all()), request.command(PharyngealImages.kind, design)
    return write_pack(request.out, lambda to: _card(stills, run.export(to), metrics, command))


def _card(
    stills: list[Still],
    files: dict[str, Network],
    metrics: dict[str, dict[str, Metric]],
    command: str,
) -> Card:
    counts = Counter(still.visible for still in stills)
    starts = [next(filter(s.row.text("file").startswith, PUBLIC), None) for s in stills]
    own = [still.row for still, start in zip(stills, starts, strict=True) if not start]
    public = [source for start, source in PUBLIC.items() if start in starts]
    return Card(
        name=GATE_PACK,
        version=version_of(files),
        outcome="photo-quality",
        # Whoever labelled the photos, nobody labelled the faults.
        evidence="model-labelled",
        intended_use="Finds the throat in a photo and says whether it is fit to assess, or what "
        "to do again. A clinician may overrule it. Not a certified medical device.",
        population=f"{counts[True]} photos with the pharynx in view and {counts[False]} without, "
        f"in {len({still.patient for still in stills})} groups.",
        limitations=[
            "Blur, darkness, glare and fog were simulated, in training and in testing alike.",
            "Uncropped photos were simulated by setting a throat into other photos.",
            "The figures are from five-fold cross-validation by group. The pack was then fitted "
            "on every photo.",
        ],
        training_data=[*public, *sources_of(own), imagenet_weights(ENCODER)],
        metrics=metrics,
        baseline={},
        thresholds=THRESHOLDS,
        preprocessing=GateConfig(side=SIDE).model_dump(),
        files=files,
        command=command,
    )
