"""The pack registry: a site's installed packs, and who installed them and why."""

import getpass
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from pharynx.disk import flush_to_disk, locked, replacing
from pharynx.errors import PharynxError
from pharynx.packs.pack import CARD_FILE, read_card


class Event(BaseModel):
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    user: str
    action: Literal["install", "rollback"]
    name: str
    version: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    override: str | None = Field(default=None, description="Why an unproven pack was let in.")


class History(BaseModel):
    format: Literal[1] = 1
    events: list[Event] = []

    def installs(self, name: str) -> list[Event]:
        """Those not rolled back, oldest first. The last is in service."""
        active: list[Event] = []
        for event in self.events:
            if event.name == name:
                active = [*active, event] if event.action == "install" else active[:-1]
        return active


class PackRegistry:
    """Plain files, so that `pharynx analyze` finds its packs without a database."""

    def __init__(self, data_dir: Path) -> None:
        self._root = data_dir / "packs"
        self._history = self._root / "history.json"

    def history(self) -> History:
        try:
            return History.model_validate_json(self._history.read_bytes())
        except FileNotFoundError:
            return History()
        except (OSError, ValidationError) as error:
            message = "packs/history.json in the data folder cannot be read by this release."
            raise PharynxError("bad_pack", message) from error

    def folder(self, event: Event) -> Path:
        return self._root / event.sha256

    def install(self, source: Path, admit: Callable[[Path], str | None]) -> Event:
        """`admit` checks the copy, and gives the reason for the override if it needed one."""
        card, _ = read_card(source)
        with self._changing() as history, tempfile.TemporaryDirectory(dir=self._root) as scratch:
            copy = Path(scratch) / "pack"
            copy.mkdir()
            for file in CARD_FILE, *card.files:
                shutil.copyfile(source / file, copy / file)
                flush_to_disk(copy / file)
            override = admit(copy)
            card, sha256 = read_card(copy)
            event = Event(
                user=account_name(),
                action="install",
                name=card.name,
                version=card.version,
                sha256=sha256,
                override=override,
            )
            # File by file, so that installing again mends a damaged copy that is in service.
            self.folder(event).mkdir(exist_ok=True)
            for path in list(copy.iterdir()):
                path.replace(self.folder(event) / path.name)
            flush_to_disk(self.folder(event))
            if sha256 not in [last.sha256 for last in history.installs(card.name)[-1:]]:
                history.events.append(event)
        return event

    def rollback(self, name: str) -> Event:
        """Withdraws the pack in service. Its files stay, since records name it."""
        with self._changing() as history:
            if not (installs := history.installs(name)):
                raise PharynxError("not_installed", f"No {name} pack is installed.")
            withdrawn = installs[-1].model_dump(include={"name", "version", "sha256"})
            history.events.append(Event(user=account_name(), action="rollback", **withdrawn))
        return history.events[-1]

    def catch_up(self, longer: History) -> None:
        """For a registry that mirrors another. The packs' files must be there already."""
        with self._changing() as history:
            history.events += longer.events[len(history.events) :]

    @contextmanager
    def _changing(self) -> Iterator[History]:
        try:
            self._root.mkdir(parents=True, exist_ok=True)
            with locked(self._root / "lock"):
                history = self.history()
                yield history
                with replacing(self._history) as draft:
                    draft.write_text(history.model_dump_json(indent=1), encoding="utf-8")
        except OSError as error:
            raise PharynxError("bad_pack", f"{error.filename}: {error.strerror}.") from error


def account_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return f"uid {os.getuid()}"
