"""`pharynx retention`."""

from typing import Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError


def retention(
    context: typer.Context,
    erase: Annotated[
        int | None,
        typer.Option(min=1, metavar="COUNT", help="Erase them, if no more than this are due."),
    ] = None,
) -> None:
    """Count the records that are older than PHARYNX_RETENTION_DAYS, or erase them."""
    from pharynx.store import audit
    from pharynx.store.erasure import BATCH
    from pharynx.store.store import Store

    erasure = Store.existing(private_settings(context)).erasure
    if (policy := erasure.retention) is None:
        message = "PHARYNX_RETENTION_DAYS is not set, so records are kept until they are erased."
        raise PharynxError("no_retention", message)
    due, total = policy.counts()
    print(f"Older than {policy.days} days: {due} of {total} records.")
    if erase is None:
        if due:
            print(f"To erase them for good, run this again with --erase {due}")
        return
    if due > erase:
        raise PharynxError("more_are_due", f"That is more than {erase}, so nothing was erased.")
    erased = 0
    while erased < due and (batch := policy.due(min(BATCH, due - erased))):
        erased += len(erasure.erase(batch, audit.operator(), "retention"))
    erasure.vacuum.run_if_small()
    print(f"Erased: {erased}")
