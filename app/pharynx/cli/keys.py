"""`pharynx keys`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError
from pharynx.roles import Role

if TYPE_CHECKING:
    from pharynx.store.keys import Keys

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


def _keys(context: typer.Context) -> "Keys":
    from pharynx.store.database import open_database
    from pharynx.store.keys import Keys

    return Keys(open_database(private_settings(context)))


@app.command()
def create(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="Who holds it. Reviews carry this name.")],
    role: Annotated[Role, typer.Option(help="Each role includes the ones before it.")],
) -> None:
    """Print a new key. It cannot be shown again."""
    if not (name.strip() and name.isprintable()):
        raise PharynxError("bad_name", "A key's name must be one line of text.")
    print(_keys(context).create(name.strip(), role))


@app.command("list")
def list_keys(context: typer.Context) -> None:
    """List the keys in force: id, role, date and name."""
    for key in _keys(context).active():
        print(f"{key.id}  {key.role:6}  {key.created_at:%Y-%m-%d}  {key.name}")


@app.command()
def revoke(
    context: typer.Context,
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `keys list`.")],
) -> None:
    """Stop a key from working, at once."""
    _keys(context).revoke(key_id)
