"""`pharynx train`. It is the one place where the service's package reaches the trainers."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from pharynx.errors import PharynxError
from pharynx_training.request import Request


def train(
    kind: Annotated[str, typer.Argument(help="For example, cephalogram.")],
    manifest: Annotated[
        Path, typer.Argument(exists=True, help="The CSV file that lists the cases.")
    ],
    out: Annotated[Path, typer.Option(help="A new folder for the pack.")],
    design: Annotated[
        str | None, typer.Option(help="For cephalograms: cascade or headnet.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    effort: Annotated[float, typer.Option(min=0.001, help="Scales the number of steps.")] = 1,
    checkpoints: Annotated[
        Path | None, typer.Option(help="Keep each finished network here, for a rerun to reuse.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only check files and labels.")
    ] = False,
) -> None:
    """Train a model pack and export it to ONNX."""
    from pharynx.analyses.registry import analysis_of

    package = analysis_of(kind).kind.replace("-", "_")
    request = Request(manifest, out, design, seed, effort, checkpoints, dry_run)
    if not dry_run and not all(map(find_spec, ("torch", "timm", "onnxscript"))):
        raise PharynxError("no_torch", "Training needs the `train` extra: pip install '.[train]'.")
    card = import_module(f"pharynx_training.{package}.train").train(request)
    if card is None:
        print("The files and labels are fit for training.")
        return
    for held_out, metrics in (card.metrics | {"baseline": card.baseline}).items():
        print(held_out)
        for name, metric in metrics.items():
            print(f"  {name:32} {metric}")
    print(f"Wrote {card.name} {card.version} ({card.evidence}) to {out}")
