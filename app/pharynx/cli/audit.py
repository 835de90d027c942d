"""`pharynx audit`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharynx.cli.modes import private_settings
from pharynx.disk import replacing
from pharynx.errors import PharynxError

if TYPE_CHECKING:
    from sqlalchemy import Engine

app = typer.Typer(help="Verify and export the audit trail.", no_args_is_help=True)

Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Inclusive, in UTC.")]


@app.command()
def verify(
    context: typer.Context,
    heads: Annotated[
        list[str] | None,
        typer.Option(
            "--head", metavar="NUMBER:SEAL", help="Where the trail ended at an earlier time."
        ),
    ] = None,
) -> None:
    """Check that no entry was changed or removed, and print where the trail ends."""
    from pharynx.store import trail
    from pharynx.store.database.engine import existing, open_database

    kept = [trail.Head.parse(text) for text in heads or []]
    head = trail.verify(open_database(existing(private_settings(context))), kept)
    print(f"The chain is whole. It ends at {head}")
    if not kept:
        print("Keep that elsewhere. Only with --head is a cut-off or rewritten trail noticed.")


@app.command()
def export(
    context: typer.Context,
    out: Annotated[
        Path | None, typer.Option(help="A .jsonl, .csv or .xlsx file. Else JSON lines are printed.")
    ] = None,
    since: Day = None,
    until: Day = None,
    actor: Annotated[str | None, typer.Option(help="A user name, or a key's name or id.")] = None,
    records: Annotated[
        list[str] | None, typer.Option("--record", metavar="ID", help="May be repeated.")
    ] = None,
    patient: Annotated[
        str | None, typer.Option(metavar="ID", help="With -, it is read from standard input.")
    ] = None,
) -> None:
    """Write the entries, oldest first: all, or those that pass every filter."""
    from pharynx.media.table_writing import write_table
    from pharynx.store import audit, trail
    from pharynx.store.database.engine import existing, open_database
    from pharynx.store.records import patients

    if out and out.suffix.lower() not in (".jsonl", ".csv", ".xlsx"):
        raise PharynxError("bad_output", f"The name {out.name} must end in .jsonl, .csv or .xlsx.")
    # Not the whole store: before a restore, the database may be all that is left of it.
    engine = open_database(existing(private_settings(context)))
    if out and out.suffix.lower() == ".jsonl" and out.exists():
        _require_continued(engine, out)
    record_ids = set(records) if records else None
    if patient is not None:
        patient_id = (sys.stdin.readline() if patient == "-" else patient).strip()
        for other in patients.spellings(engine, patient_id):
            print(f"Records are also kept under {other!r}. Export those too.", file=sys.stderr)
        if not (theirs := set(patients.records_of(engine, [patient_id]))):
            message = "No record has this patient id. For erased records, use --record."
            raise PharynxError("not_found", message)
        record_ids = theirs if record_ids is None else theirs & record_ids
    audit.Audit(engine).add(audit.operator(), "audit_export")
    found = trail.search(
        engine,
        since=since and since.replace(tzinfo=UTC),
        until=until and datetime.combine(until, time.max, UTC),
        actor=actor,
        record_ids=record_ids,
    )
    lines = (f"{json.dumps(entry)}\n" for entry in found)
    if out is None:
        sys.stdout.writelines(lines)
    elif out.suffix.lower() != ".jsonl":
        write_table(out, trail.COLUMNS, found)
    else:
        with _writing_to(out), replacing(out) as draft, draft.open("w") as file:
            file.writelines(lines)


def _require_continued(engine: "Engine", older: Path) -> None:
    """After a database is lost or cut short, a timed export must not destroy the last good one."""
    from pharynx.store import trail

    with _writing_to(older), older.open("rb") as file:
        end = trail.end_of(file)
    with engine.connect() as connection:
        if not trail.holds(connection, end):
            raise PharynxError(
                "trail_broken",
                f"{older} was not replaced, as it ends at {end}, which this store's trail lacks. "
                "The trail was changed, or this is another store. Keep that file.",
            )


@contextmanager
def _writing_to(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PharynxError("bad_output", f"{out} cannot be written: {error.strerror}.") from error
