"""What a pack learnt from, in a form that finds an overlap and names nobody."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, ValidationError

from pharynx.cohorts.pseudonyms import fingerprint, pseudonym, site_key
from pharynx.errors import PharynxError
from pharynx.media.table import Row
from pharynx.settings import Settings
from pharynx_training.perceptual_hash import Sketches
from pharynx_training.validation_report import Fault, ValidationReport

SEEN_FILE = "seen.json"
_DIGITS = 16


class Sighting(NamedTuple):
    row: Row
    patient: str
    hashes: Collection[str]  # hexadecimal; best of the decoded media, which a new container keeps
    sketches: Collection[str] = ()


class Seen(BaseModel):
    """Ids can be guessed, so they are hashed with a key that stays at the site that trained."""

    format: Literal[1] = 1
    recordings: list[str]
    sketches: list[str] = []
    patients: dict[str, list[str]]  # by the mark of the key
    # False if it was tuned from a pack that lists nothing.
    whole: bool = True

    @classmethod
    def of(cls, sightings: Sequence[Sighting], *parents: Self | None) -> Self:
        """`parents` has the list of the pack that this one was tuned from, or None for no list."""
        key, earlier = _site_key(), next(filter(None, parents), cls(recordings=[], patients={}))
        recordings = {found[:_DIGITS] for sighting in sightings for found in sighting.hashes}
        sketches = {sketch for sighting in sightings for sketch in sighting.sketches if sketch}
        patients = {fingerprint(key, sighting.patient) for sighting in sightings}
        patients.update(earlier.patients.get(_mark(key), []))
        return cls(
            recordings=sorted({*recordings, *earlier.recordings}),
            sketches=sorted({*sketches, *earlier.sketches}),
            patients=earlier.patients | {_mark(key): sorted(patients)},
            whole=earlier.whole and None not in parents,
        )

    @classmethod
    def read(cls, pack: Path) -> Self | None:
        try:
            return cls.model_validate_json((pack / SEEN_FILE).read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError) as error:
            raise PharynxError("bad_pack", f"{pack / SEEN_FILE} cannot be read.") from error

    def knows_ids(self) -> bool:
        return _mark(_site_key()) in self.patients

    def check_apart(self, sightings: Iterable[Sighting], checkup: ValidationReport) -> None:
        key, recordings = _site_key(), set(self.recordings)
        patients = set(self.patients.get(_mark(key), []))
        like = Sketches(self.sketches).like
        for row, patient, hashes, sketches in sightings:
            if any(map(like, sketches)) or any(found[:_DIGITS] in recordings for found in hashes):
                checkup.fault(Fault.OVERLAP, f"{row.place}: the pack learnt from this recording.")
            elif fingerprint(key, patient) in patients:
                checkup.fault(
                    Fault.OVERLAP,
                    f"{row.place}: the pack learnt from a patient with this id. Remove the row, "
                    "or if this is someone else, give them another id.",
                )


def _site_key() -> bytes:
    return site_key(Settings().data_dir)


def _mark(key: bytes) -> str:
    return pseudonym(key, "")
