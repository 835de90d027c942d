"""Everything that a site keeps."""

import uuid

import sqlalchemy as sa

from pharynx.errors import PharynxError
from pharynx.settings import Settings
from pharynx.store import postgresql
from pharynx.store.analyses import Analyses
from pharynx.store.blobs import Blobs
from pharynx.store.database import forget_deleted, is_shared, open_database
from pharynx.store.keys import Keys
from pharynx.store.sign_ins import SignIns
from pharynx.store.tables import SiteRow
from pharynx.store.throttle import Throttle
from pharynx.store.users import Users
from pharynx.store.workers import Workers


class Store:
    def __init__(self, settings: Settings) -> None:
        self.engine = open_database(settings)
        self.keys = Keys(self.engine)
        self.users = Users(self.engine)
        self.sign_ins = SignIns(self.engine, settings.idle_minutes)
        self.throttle = Throttle(self.engine)
        self.analyses = Analyses(self.engine)
        self.workers = Workers(self.engine, settings.takeover_seconds)
        self.blobs = Blobs(settings.data_dir, lambda id: self.analyses.status(id) is not None)
        if is_shared(self.engine):
            self._pair_with_files()

    def tidy(self) -> None:
        """Finishes any erasure or upload that a crash or a long reader held up."""
        self.workers.forget_silent()
        self.throttle.forget_old()
        self.blobs.sweep()
        forget_deleted(self.engine)

    def _pair_with_files(self) -> None:
        """A worker that looked for the uploads in the wrong place would fail every record."""
        with postgresql.alone(self.engine, "site") as connection:
            ours, theirs = connection.scalar(sa.select(SiteRow.id)), self.blobs.site()
            if ours is None and theirs is None:
                self.blobs.set_site(theirs := uuid.uuid4().hex)
            if ours is None:
                connection.execute(sa.insert(SiteRow).values(id=theirs))
            elif ours != theirs:
                raise PharynxError(
                    "bad_data_dir",
                    f"This database's uploads are not in {self.blobs.place}. Every process must "
                    "be given the same place for them.",
                )
