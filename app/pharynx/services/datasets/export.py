"""Writes the dataset of one kind."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import ValidationError

from pharynx.analyses.feedback import Cells, LeftOutError
from pharynx.analyses.registry import ANALYSES
from pharynx.analyses.scoring import device_key, usual_devices
from pharynx.cohorts.new_folder import atomic_folder
from pharynx.cohorts.pseudonyms import pseudonym, site_key
from pharynx.errors import PharynxError
from pharynx.jobs.pool import Pool, Spec
from pharynx.media.limits import Limits
from pharynx.media.table_writing import write_table
from pharynx.services.datasets.examples import FILES, Example, ExampleWriter, columns_of
from pharynx.settings import Settings
from pharynx.store import audit
from pharynx.store.records.loading import History
from pharynx.store.records.reviewed import all_reviewed
from pharynx.store.store import Store

if TYPE_CHECKING:  # it loads decoders
    from pharynx.media.deidentify.deidentifier import Deidentifier

MANIFEST = "manifest.csv"
_ERASED = "erased meanwhile"
_IDS_AT_ONCE = 1000


@dataclass(frozen=True)
class Summary:
    records: int
    patients: int
    left_out: Counter[str]


def export(
    store: Store,
    settings: Settings,
    kind: str,
    out: Path,
    track: Callable[[Sequence[str]], Iterable[str]] = iter,
) -> Summary:
    """`out` appears whole, or not at all. `track` may show the progress through the records."""
    left_out, key = Counter[str](), site_key(settings.data_dir)
    with atomic_folder(out, 0o700) as folder, closing(_deidentifier(settings)) as deidentifier:
        (folder / FILES).mkdir(0o700)
        writer, written = ExampleWriter(store, deidentifier, key, folder, settings.demo), []
        for record_id in track(all_reviewed(store.engine, kind)):
            try:
                if (row := store.analyses.find(History.ENTRIES, id=record_id)) is None:
                    raise LeftOutError(_ERASED)
                written.append(writer.write(row))
            except LeftOutError as why:
                left_out[str(why)] += 1
            except ValidationError:
                left_out["the record is damaged"] += 1
        # A voice may have its PAS on one record, and its ratings on a re-analysis.
        merge = bool(ANALYSES[kind].feedback.ratings)
        kept = _distinct(_unerased(store, written, left_out), left_out, merge)
        if not kept:
            raise _nothing(kind, left_out)
        needed = {path for example in kept for path in example.files}
        for path in {path for example in written for path in example.files} - needed:
            path.unlink()
        kept.sort(key=lambda example: (example.patient, example.files))
        write_table(folder / MANIFEST, columns_of(kind), _rows(kept, key))
        for ids in _id_lists(kept):
            store.audit.add(audit.operator(), "export", records=ids, format="dataset")
    return Summary(len(kept), len({example.patient for example in kept}), left_out)


def listing(left_out: Counter[str]) -> list[str]:
    return [f"  {count} left out: {why}" for why, count in left_out.most_common()]


def _deidentifier(settings: Settings) -> Pool["Deidentifier"]:
    """A child, so that a file which crashes its decoder costs only its own record."""
    # A video may be decoded five times, and coded once.
    seconds = settings.job_seconds + 4 * settings.video_seconds
    limits = (Limits(**dict(settings)),)
    spec = Spec(
        "pharynx.media.deidentify.deidentifier:Deidentifier",
        limits,
        seconds,
        settings.job_megabytes,
    )
    return Pool(spec, 1, lazy=True)


def _rows(examples: Sequence[Example], key: bytes) -> Iterator[Cells]:
    """A rare device gets a pseudonym, by which a baseline still tells it from the others."""
    usual = usual_devices((example.device, example.patient) for example in examples)
    for example in examples:
        device = device_key(example.device)
        name = usual.get(device, f"d{pseudonym(key, device)}") if device else None
        yield from ({**example.outcomes, **row, "device": name} for row in example.rows)


def _id_lists(examples: Sequence[Example]) -> Iterator[list[str]]:
    for start in range(0, len(examples), _IDS_AT_ONCE):
        yield sorted(example.record_id for example in examples[start : start + _IDS_AT_ONCE])


def _unerased(store: Store, examples: Sequence[Example], left_out: Counter[str]) -> list[Example]:
    """A long export must not hand out what was erased while it ran."""
    stored = set[str]().union(*map(store.analyses.existing, _id_lists(examples)))
    left_out.update(_ERASED for example in examples if example.record_id not in stored)
    return [example for example in examples if example.record_id in stored]


def _distinct(examples: Sequence[Example], left_out: Counter[str], merge: bool) -> list[Example]:
    """Of re-analyses and repeated uploads, the one last reviewed, unless they disagree."""
    sharing: dict[str, list[Example]] = defaultdict(list)
    patients: dict[str, set[str]] = defaultdict(set)
    in_order = sorted(examples, key=lambda example: example.reviewed_at, reverse=True)
    for example in in_order:
        for digest in example.digests:
            sharing[digest].append(example)
        for digest in example.digests | example.speech_digests:
            patients[digest].add(example.patient)
    kept, taken = [], set[str]()
    for example in in_order:
        others = [other for digest in example.digests for other in sharing[digest]]
        if any(len(patients[digest]) > 1 for digest in example.digests | example.speech_digests):
            left_out["the same recording is filed under two patients"] += 1
        elif len({other.label for other in others} - {None}) > 1:
            left_out["the same recording has two different outcomes"] += 1
        elif example.digests & taken:
            left_out["a later review of the same recording is exported"] += 1
        else:
            kept.append(_completed(example, others) if merge else example)
            taken |= example.digests
    return kept


def _completed(example: Example, newest_first: Sequence[Example]) -> Example:
    """With each outcome from the newest record that has it."""
    outcomes = {n: value for other in reversed(newest_first) for n, value in other.outcomes.items()}
    return replace(example, outcomes=outcomes)


def _nothing(kind: str, left_out: Counter[str]) -> PharynxError:
    advice = f"No {kind} record has labels to export. Sign reviews or record outcomes first."
    return PharynxError("nothing_to_export", "\n".join([advice, *listing(left_out)]))
