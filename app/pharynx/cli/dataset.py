"""`pharynx dataset`."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from pharynx.analyses.registry import analysis_of
from pharynx.cli.modes import private_settings

app = typer.Typer(help="Turn this site's reviews into training data.", no_args_is_help=True)


@app.command()
def export(
    context: typer.Context,
    kind: Annotated[str, typer.Argument(help="The kind of analysis.")],
    out: Annotated[Path, typer.Option(help="A new folder, for the manifest and the files.")],
) -> None:
    """Write signed marks and recorded outcomes as a manifest, without names, ids or dates."""
    from rich.console import Console
    from rich.progress import track

    from pharynx.analyses.core.report import counted
    from pharynx.services.datasets import export as exporting
    from pharynx.store.store import Store

    analysis_of(kind)
    settings = private_settings(context)
    # So that the unfinished folder is removed, as it is after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    console = Console(stderr=True)
    shown = partial(track, description="Copying", console=console, disable=not console.is_terminal)
    summary = exporting.export(Store.existing(settings), settings, kind, out, shown)
    cohort = f"{counted(summary.records, 'record')} of {counted(summary.patients, 'patient')}"
    print(f"{out / exporting.MANIFEST} lists {cohort}.")
    for line in exporting.listing(summary.left_out):
        print(line)
    print("Voices, faces and text in the pictures remain. Keep the folder as patient data.")
