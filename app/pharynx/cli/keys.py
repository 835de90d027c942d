"""`pharynx keys`."""

from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError
from pharynx.roles import Role

if TYPE_CHECKING:
    from pharynx.store.auth.keys import Keys
    from pharynx.store.tables import KeyRow

app = typer.Typer(help="Create, list, rotate and revoke API keys.", no_args_is_help=True)

KeyId = Annotated[str, typer.Argument(metavar="ID", help="From `keys list`.")]
Days = Annotated[int | None, typer.Option(min=1, max=36_500, help="It expires after so many days.")]


def _keys(context: typer.Context) -> "Keys":
    from pharynx.store.auth.keys import Keys
    from pharynx.store.database.engine import open_database

    return Keys(open_database(private_settings(context)))


def _lifetime(days: int | None) -> timedelta | None:
    return timedelta(days=days) if days else None


def _ending(key: "KeyRow") -> str:
    if key.revoked_at:
        return f"  (revoked {key.revoked_at:%Y-%m-%d})"
    if key.expires_at:
        verb = "expires" if key.expires_at > datetime.now(UTC) else "expired"
        return f"  ({verb} {key.expires_at:%Y-%m-%d %H:%M} UTC)"
    return ""


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Who holds it. Reviews carry this name.")],
    role: Annotated[Role, typer.Option(help="Each role includes the ones before it.")],
    days: Days = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    if not (name.strip() and name.isprintable()):
        raise PharynxError("bad_name", "A key's name must be one line of text.")
    print(_keys(context).create(name.strip(), role, _lifetime(days)))


@app.command("list")
def list_keys(
    context: typer.Context,
    ended_too: Annotated[
        bool, typer.Option("--all", help="Also expired and revoked ones.")
    ] = False,
) -> None:
    """List the keys in force: id, role, date of issue, name and any expiry."""
    keys = _keys(context)
    for key in keys.all() if ended_too else keys.active():
        print(f"{key.id}  {key.role:6}  {key.created_at:%Y-%m-%d}  {key.name}{_ending(key)}")


@app.command()
def rotate(
    context: typer.Context,
    key_id: KeyId,
    days: Days = None,
    overlap_hours: Annotated[
        int, typer.Option(min=0, max=720, help="How long the old secret goes on working.")
    ] = 0,
) -> None:
    """Print a new secret for a key, which keeps its records. It renews one that has ended, too."""
    print(_keys(context).rotate(key_id, _lifetime(days), timedelta(hours=overlap_hours)))


@app.command()
def revoke(context: typer.Context, key_id: KeyId) -> None:
    """Stop a key from working, at once."""
    _keys(context).revoke(key_id)
