"""`pharynx evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from pharynx.cli.train import trainers_module
from pharynx.disk import replacing
from pharynx.errors import PharynxError
from pharynx.settings import Settings


def evaluate(
    pack: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A pack's folder.")],
    manifest: Annotated[
        Path, typer.Argument(exists=True, help="The CSV or xlsx file that lists the cases.")
    ],
    out: Annotated[Path, typer.Option(help="A new file for the report.")] = Path("evaluation.html"),
    cache: Annotated[
        Path | None,
        typer.Option(help="Where features wait for a rerun. By default, pharynx-cache beside it."),
    ] = None,
) -> None:
    """Report how a pack does on patients that it was not trained on."""
    from pharynx.analyses.pack_checks import analysis_using, check_runnable
    from pharynx.packs.pack import load_pack
    from pharynx_training.cache import DEFAULT_FOLDER, Cache
    from pharynx_training.evaluation_request import EvaluationRequest
    from pharynx_training.report.page import render
    from pharynx_training.training_index import TrainingIndex

    if out.exists() or not out.parent.is_dir():
        message = f"{out} is taken or has no folder. Name a new file with --out."
        raise PharynxError("out_exists", message)
    settings = Settings()
    loaded = load_pack(pack, settings.threads, settings.device)
    check_runnable(loaded.card)
    request = EvaluationRequest(
        loaded,
        manifest,
        Cache(cache or out.parent / DEFAULT_FOLDER),
        TrainingIndex.read(pack),
        pack,
    )
    report = trainers_module(analysis_using(loaded.card).kind, "evaluate").evaluate(request)
    title = "Evaluation on an outside cohort" if request.seen else "Evaluation, overlap unchecked"
    page = render(title, request.independence(), loaded.card, report, request.validation)
    try:
        with replacing(out) as draft:
            draft.write_text(page, encoding="utf-8")
    except OSError as error:
        raise PharynxError("bad_output", f"{out} cannot be written: {error.strerror}.") from error
    print(request.validation, end="\n\n")
    for name, metric in report.headlines.items():
        print(f"  {name:32} {metric}")
    print(report.verdict, request.independence(), f"Wrote {out}", sep="\n")
