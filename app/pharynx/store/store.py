"""Everything in a data folder."""

from pharynx.settings import Settings
from pharynx.store.analyses import Analyses
from pharynx.store.blobs import Blobs
from pharynx.store.database import forget_deleted, open_database
from pharynx.store.keys import Keys
from pharynx.store.sign_ins import SignIns
from pharynx.store.users import Users
from pharynx.store.workers import Workers


class Store:
    def __init__(self, settings: Settings) -> None:
        self.engine = open_database(settings.data_dir)
        self.keys = Keys(self.engine)
        self.users = Users(self.engine)
        self.sign_ins = SignIns(self.engine, settings.idle_minutes)
        self.analyses = Analyses(self.engine)
        self.workers = Workers(self.engine, settings.takeover_seconds)
        self.blobs = Blobs(settings.data_dir, lambda id: self.analyses.status(id) is not None)

    def tidy(self) -> None:
        """Finishes any erasure or upload that a crash or a long reader held up."""
        self.blobs.sweep()
        forget_deleted(self.engine)
