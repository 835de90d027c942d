"""`pharynx backup` and `pharynx restore`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.errors import PharynxError

if TYPE_CHECKING:
    from pharynx.store.backups.replay import Replayed


def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A new file, such as pharynx-2027-01-31.tar.")],
) -> None:
    """Write the records, media, users, keys, audit trail and packs to one file, while serving."""
    from pharynx.store.backups.backup import back_up
    from pharynx.store.store import Store

    with _stoppable("No backup was made"):
        summary = back_up(Store.existing(private_settings(context)), file)
    print(f"Records in {file}: {summary.records}. Its audit trail ends at {summary.head}")
    if summary.incomplete:
        raise PharynxError(
            "files_missing",
            f"The backup was made, but the store has lost uploads of {len(summary.incomplete)} of "
            f"its records, such as {summary.incomplete[0]}. Keep your older backups.",
        )


def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From `backup`.")],
    trail: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="The newest `audit export`. What it says was erased or revoked stays so.",
        ),
    ] = None,
    no_trail: Annotated[
        bool, typer.Option("--no-trail", help="Bring back what was erased or revoked since.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Only verify the backup.")] = False,
) -> None:
    """Verify a backup, and put it into an empty store that no process is using."""
    from pharynx.jobs.queue import Queue
    from pharynx.store.backups import restoring
    from pharynx.store.store import Store

    if not (trail or no_trail or check):
        raise PharynxError(
            "no_trail",
            "This would bring back whatever was erased or revoked after the backup. Give --trail "
            "the newest file from `pharynx audit export`, or --no-trail if there is none.",
        )
    settings = private_settings(context)
    with _stoppable("Nothing was restored"), ExitStack() as stack:
        kept = stack.enter_context(restoring.checked(file, settings.data_dir, trail))
        made_at = _time(kept.label.made_at)
        print(f"The backup of {made_at} is sound. Records in it: {len(kept.record_ids)}")
        if trail:
            _print_replayed(kept.replayed)
        if check:
            return
        store = Store(settings)
        stack.callback(store.engine.dispose)
        restoring.require_empty_store(store, kept)
        # With no slots it takes no job. Starting it makes the queue's tables.
        queue = Queue(store.engine, "restore", slots=0)
        queue.start(lambda _: None)
        stack.callback(queue.stop, 0)
        restoring.restore(store, kept, queue.enqueue)
        if any(delivery.due_at is None for delivery in store.deliveries.unsent()):
            print("Some deliveries wait for your decision: see `pharynx deliveries list`.")
    known_until = kept.replayed.until or kept.label.made_at
    print(
        f"Restored. If anything was erased, revoked or disabled after {_time(known_until)}, do "
        "that again before you let anyone in."
    )


def _print_replayed(replayed: "Replayed") -> None:
    print(f"Records left out, as they were erased since: {len(replayed.erased)}")
    lost = (f"{count} {action}" for action, count in replayed.lost.items())
    for what, names in {
        "Keys revoked or rotated since, which work only after `keys rotate`": replayed.revoked_keys,
        "Users whose password changed since, who need a new link": replayed.voided_logins,
        "Changes since that the backup lacks, by their action in the trail": [*lost],
    }.items():
        if names:
            print(f"{what}: {', '.join(sorted(names))}")


def _time(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


@contextmanager
def _stoppable(outcome: str) -> Iterator[None]:
    """Scratch files hold patients' data, so SIGTERM too must unwind and remove them."""
    from sqlalchemy.exc import SQLAlchemyError

    from pharynx.store.database.outages import name_of

    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(f"pharynx: {outcome}: stopped."))
    try:
        yield
    except OSError as error:
        raise PharynxError("copy_failed", f"{outcome}: {error}") from error
    except SQLAlchemyError as error:
        # Its message may quote a row.
        message = f"{outcome}: a database failed with {name_of(error)}."
        raise PharynxError("copy_failed", message) from error
    finally:
        signal.signal(signal.SIGTERM, before)
