"""`pharynx move-to-postgresql`."""

import typer

from pharynx.cli.modes import private_settings


def move_to_postgresql(context: typer.Context) -> None:
    """Copy the records, keys and users from SQLite into the empty PHARYNX_DATABASE_URL."""
    from pharynx.store.backups import move

    old = move.move_to_postgresql(private_settings(context))
    print(f"Moved. Delete {old} once you have checked: erasing a record no longer reaches it.")
