"""`pharynx packs`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError
from pharynx.settings import Settings

if TYPE_CHECKING:
    from pharynx.packs.registry import Event, PackRegistry

app = typer.Typer(help="List, install and roll back model packs.", no_args_is_help=True)


def _pack_registry(settings: Settings) -> AbstractContextManager["PackRegistry"]:
    from pharynx.packs.registry import PackRegistry

    if settings.database_url is None:
        return nullcontext(PackRegistry(settings.data_dir))
    from pharynx.store.store import Store

    return Store(settings).changing_packs()


def _change(settings: Settings, change: Callable[["PackRegistry"], "Event"]) -> "Event":
    from pharynx.store import audit
    from pharynx.store.store import Store

    # Opened first, so that nothing changes where the audit trail cannot be reached.
    store = Store(settings)
    with store.changing_packs() as pack_registry:
        event = change(pack_registry)
    store.audit.add(
        audit.operator(),
        "pack_install" if event.action == "install" else "pack_rollback",
        **event.model_dump(include={"name", "version", "sha256", "override"}),
    )
    return event


@app.command("list")
def list_packs(context: typer.Context) -> None:
    """Show the pack in service for each purpose, then every installation and rollback."""
    from pharynx.analyses.analyser import source_in_service
    from pharynx.analyses.pack_checks import MARKERS, SCORERS
    from pharynx.packs.pack import read_card

    settings = private_settings(context)
    with _pack_registry(settings) as pack_registry:
        events = pack_registry.history().events
    for name in *MARKERS, *SCORERS:
        if source := source_in_service(name, settings):
            card, _ = read_card(source.folder)
            notes = [card.evidence, source.origin, *["unproven"] * bool(source.override)]
            print(f"{name:17} {card.version}  {card.outcome} ({', '.join(notes)})")
        else:
            print(f"{name:17} none, so its score is null")
    for event in events:
        override = f", overriding the evidence rule: {event.override}" if event.override else ""
        what = f"{event.action} {event.name} {event.version}"
        print(f"{event.at:%Y-%m-%d %H:%M} UTC  {what} by {event.user}{override}")


@app.command()
def install(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    override: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Install a score that did not beat age and sex."),
    ] = None,
) -> None:
    """Check a pack and put it in service. Running workers use it from their next analysis."""
    from pharynx.analyses.pack_checks import admit

    if override is not None and not (override.strip() and override.isprintable()):
        raise PharynxError("bad_reason", "The reason for an override must be one line of text.")
    settings = private_settings(context)

    def admitted(candidate: Path) -> str | None:
        pack = admit(candidate, settings, override)
        pack.networks.warm_up()
        if pack.card.name in settings.packs:
            message = f"PHARYNX_PACKS chooses the {pack.card.name} pack. Unset it first."
            raise PharynxError("pack_pinned", message)
        return override if pack.ref.unproven else None

    admitted(folder)
    event = _change(settings, lambda pack_registry: pack_registry.install(folder, admitted))
    print(f"Installed {event.name} {event.version}{', as unproven' if event.override else ''}")


@app.command()
def rollback(
    context: typer.Context, name: Annotated[str, typer.Argument(help="From `packs list`.")]
) -> None:
    """Withdraw the pack last installed under a name. The one before it serves again."""
    event = _change(private_settings(context), lambda pack_registry: pack_registry.rollback(name))
    print(f"Withdrew {event.name} {event.version}")
