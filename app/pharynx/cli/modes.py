"""The settings of a command, which runs either for real or under `pharynx demo`."""

import os

import typer

from pharynx.errors import PharynxError
from pharynx.settings import DemoSettings, Settings

DEMO_MARKER = "DEMO"


def settings_for(context: typer.Context) -> Settings:
    """Real and demo data never share a folder, a database or a bucket."""
    settings = Settings()
    if context.obj is not DemoSettings:
        if (settings.data_dir / DEMO_MARKER).is_file():
            message = f"{settings.data_dir} is the demo's folder. Use `pharynx demo`, or another."
            raise PharynxError("bad_data_dir", message)
        return settings
    folder = settings.data_dir / "demo"
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        if any(folder.iterdir()) and not (folder / DEMO_MARKER).is_file():
            raise PharynxError("bad_data_dir", f"{folder} holds something other than the demo.")
        (folder / DEMO_MARKER).touch()
    except OSError as error:
        raise PharynxError("bad_data_dir", f"{folder} cannot be used: {error.strerror}.") from error
    analysers = max(1, settings.analysers)  # no other worker would take its samples
    return DemoSettings(data_dir=folder, database_url=None, s3_url=None, analysers=analysers)


def private_settings(context: typer.Context) -> Settings:
    """The same, with whatever this process writes readable by its own user only."""
    os.umask(0o077)
    return settings_for(context)
