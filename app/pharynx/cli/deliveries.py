"""`pharynx deliveries`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError

if TYPE_CHECKING:
    from pharynx.store.deliveries import Outbox

app = typer.Typer(
    help="See and repeat what has not reached a webhook, the FHIR server or the PACS.",
    no_args_is_help=True,
)

Id = Annotated[str | None, typer.Argument(metavar="[ID]", help="From `deliveries list`.")]
To = Annotated[str | None, typer.Option(help="Only to `fhir`, `pacs` or `webhook:NAME`.")]


def _outbox(context: typer.Context) -> "Outbox":
    from pharynx.store.database.engine import existing, open_database
    from pharynx.store.deliveries import Outbox

    settings = private_settings(context)
    return Outbox(open_database(existing(settings)), settings)


def _chosen(delivery_id: str | None, to: str | None) -> dict[str, str]:
    chosen = {"id": delivery_id, "destination": to}
    return {name: value for name, value in chosen.items() if value is not None}


def _report(count: int, delivery_id: str | None, verb: str) -> None:
    if delivery_id is not None and not count:
        raise PharynxError("not_found", "No delivery has this id. It may have arrived by now.")
    print(f"{verb} {count} {'delivery' if count == 1 else 'deliveries'}.")


@app.command("list")
def list_deliveries(context: typer.Context, to: To = None) -> None:
    """List what is unsent: id, state, tries, destination, record, event and last error."""
    for row in _outbox(context).unsent(**_chosen(None, to)):
        state = "pending" if row.due_at else "failed"
        what = f"{row.destination}  {row.record_id}  {row.event}  {row.error or ''}"
        print(f"{row.id}  {state:7}  {row.tries:3}  {what}".rstrip())


@app.command()
def retry(context: typer.Context, delivery_id: Id = None, to: To = None) -> None:
    """Have a server try one delivery, or all, at once and with a fresh count of tries."""
    from pharynx.store.audit import operator

    count = _outbox(context).retry(operator(), **_chosen(delivery_id, to))
    _report(count, delivery_id, "Retrying")


@app.command()
def drop(context: typer.Context, delivery_id: Id = None, to: To = None) -> None:
    """Never send one delivery, or all that wait for a destination."""
    from pharynx.store.audit import operator

    if not (chosen := _chosen(delivery_id, to)):
        raise PharynxError("invalid_request", "Name a delivery, or a destination with --to.")
    _report(_outbox(context).drop(operator(), **chosen), delivery_id, "Dropped")
