"""The PHARYNX_* environment variables."""

import os
from pathlib import Path
from typing import ClassVar

from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from pharynx.media.limits import Limits


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(Limits, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PHARYNX_", env_ignore_empty=True)

    # No variable sets this: only `pharynx demo` does.
    demo: ClassVar[bool] = False

    data_dir: Path = Path("~/.local/share/pharynx")
    packs: dict[str, Path] = {}

    idle_minutes: PositiveFloat = 15

    wait_seconds: float = Field(default=30, ge=0)
    max_uploads: PositiveInt = 32
    upload_idle_seconds: PositiveFloat = 60
    min_free_megabytes: float = Field(default=1000, ge=0)

    analysers: PositiveInt = 2
    threads: PositiveInt = min(4, usable_cpus())
    job_seconds: PositiveFloat = 60
    job_megabytes: PositiveInt = 4000
    takeover_seconds: float = Field(default=10, ge=1)

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()


class DemoSettings(Settings):
    demo: ClassVar[bool] = True
