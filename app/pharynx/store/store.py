"""The store: the database, the uploaded files and the installed packs."""

import uuid
from contextlib import AbstractContextManager, ExitStack, nullcontext
from typing import Self

import sqlalchemy as sa

from pharynx.errors import PharynxError
from pharynx.packs.registry import PackRegistry
from pharynx.settings import Settings
from pharynx.store.audit import Audit
from pharynx.store.auth.keys import Keys
from pharynx.store.auth.sign_ins import SignIns
from pharynx.store.auth.throttle import Throttle
from pharynx.store.auth.users import Users
from pharynx.store.database import postgresql, sqlite
from pharynx.store.database.engine import existing, is_postgresql, open_database, purge_deleted
from pharynx.store.deliveries import Outbox
from pharynx.store.erasure import Erasure
from pharynx.store.files.blobs import Blobs
from pharynx.store.files.bucket import Bucket
from pharynx.store.files.bucket_blobs import BucketBlobs
from pharynx.store.files.bucket_packs import BucketPackRegistry
from pharynx.store.records.analyses import Analyses
from pharynx.store.records.instances import Instances
from pharynx.store.tables import SiteRow
from pharynx.store.workers import Workers


class Store:
    def __init__(self, settings: Settings) -> None:
        bucket = Bucket(settings) if settings.s3_url else None
        self.data_dir, self.engine = settings.data_dir, open_database(settings)
        self.audit = Audit(self.engine)
        self.keys = Keys(self.engine)
        self.users = Users(self.engine)
        self.sign_ins = SignIns(self.engine, settings.idle_minutes)
        self.throttle = Throttle(self.engine)
        self.deliveries = Outbox(self.engine, settings)
        self.analyses = Analyses(self.engine, self.deliveries)
        self.instances = Instances(self.engine)
        self.workers = Workers(self.engine, settings.takeover_seconds)
        self.pack_registry = PackRegistry(settings.data_dir)
        self._bucket_registry: BucketPackRegistry | None = None
        if bucket:
            self.blobs: Blobs = BucketBlobs(settings, self.analyses, bucket)
            self._bucket_registry = BucketPackRegistry(settings.data_dir, self.engine, bucket)
        else:
            self.blobs = Blobs(settings.data_dir, self.analyses)
        self.erasure = Erasure(settings, self.engine, self.analyses, self.blobs)
        try:
            if is_postgresql(self.engine):
                self._pair_with_files()
            self.sync_packs()
        except OSError as error:
            message = f"{self.blobs.place} cannot be used: {str(error).splitlines()[0]}"
            raise PharynxError("bad_data_dir", message) from error

    @classmethod
    def existing(cls, settings: Settings) -> Self:
        return cls(existing(settings))

    def sync_packs(self) -> None:
        """Puts in this data folder whatever packs were installed from another."""
        if self._bucket_registry:
            self._bucket_registry.sync()

    def changing_packs(self) -> AbstractContextManager[PackRegistry]:
        return (
            self._bucket_registry.changing()
            if self._bucket_registry
            else nullcontext(self.pack_registry)
        )

    def run_maintenance(self) -> None:
        """Applies retention, and finishes what a crash or a long reader held up."""
        # Each is done, from the last up, even if another fails for a full disk or an outage.
        with ExitStack() as tasks:
            if not is_postgresql(self.engine):
                tasks.callback(sqlite.create_reserves, self.engine)
            tasks.callback(self.audit.log_head)
            tasks.callback(purge_deleted, self.engine)
            tasks.callback(self.erasure.run_maintenance)
            tasks.callback(self.blobs.sweep)
            tasks.callback(self.throttle.delete_expired)
            tasks.callback(self.workers.delete_expired)

    def _pair_with_files(self) -> None:
        """A worker that looked for the uploads in the wrong place would fail every record."""
        with postgresql.locked_transaction(self.engine, "site") as connection:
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
