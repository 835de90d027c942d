"""`pharynx users`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.roles import Role

if TYPE_CHECKING:
    from pharynx.services.auth.accounts import Accounts
    from pharynx.store.store import Store

app = typer.Typer(help="Manage who can sign in to the web pages.", no_args_is_help=True)

Login = Annotated[str, typer.Argument(help="The user name.")]
LOCAL = "http://127.0.0.1:8000"
Url = Annotated[
    str, typer.Option(envvar="PHARYNX_PUBLIC_URL", help="Where browsers reach Pharynx.")
]


def _store(context: typer.Context) -> "Store":
    from pharynx.store.store import Store

    return Store(private_settings(context))


def _accounts(context: typer.Context) -> "Accounts":
    from pharynx.services.auth.accounts import Accounts

    return Accounts(_store(context))


def _print_link(url: str, secret: str) -> None:
    from pharynx.web.links import password_link

    print(url.rstrip("/") + password_link(secret))


@app.command()
def add(
    context: typer.Context,
    login: Login,
    name: Annotated[str, typer.Option(help="The full name, which signs records.")],
    role: Annotated[Role, typer.Option(help="Each role includes the ones before it.")],
    url: Url = LOCAL,
) -> None:
    """Add a user, and print the one-time link with which they choose a password."""
    _print_link(url, _accounts(context).add(login, name, role))


@app.command("list")
def list_users(context: typer.Context) -> None:
    """List the users: user name, role, state and full name."""
    for user in _store(context).users.all():
        print(f"{user.login:20}  {user.role:6}  {user.state:8}  {user.name}")


@app.command()
def reset(context: typer.Context, login: Login, url: Url = LOCAL) -> None:
    """Void a password, and print a one-time link with which to choose another."""
    _print_link(url, _accounts(context).reset(login))


@app.command()
def disable(context: typer.Context, login: Login) -> None:
    """Sign a user out and keep them out. Their reviews stay."""
    _accounts(context).set_disabled(login, True)


@app.command()
def enable(context: typer.Context, login: Login) -> None:
    """Let a disabled user sign in again."""
    _accounts(context).set_disabled(login, False)
