"""The PHARYNX_* environment variables."""

import math
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from pydantic import (
    AnyHttpUrl,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from pharynx.packs.networks import Device
from pharynx.settings.access import AccessSettings
from pharynx.settings.analyses import AnalysisSettings
from pharynx.settings.deliveries import DeliverySettings
from pharynx.settings.pacs import PacsSettings

# The secret behind pseudonyms, by its name in the data folder and in a backup.
DATASET_KEY = "dataset.key"


def usable_cpus(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Within a container's quota, which onnxruntime by itself does not heed."""
    if chosen := os.environ.get("PYTHON_CPU_COUNT", "").removeprefix("default"):
        return int(chosen)  # Python's own override, which it heeds itself from 3.13
    cpus = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # Cgroups v2, then v1. With no limit, the quota is `max` or -1.
    for files in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):
            quota, period = (int(n) for file in files for n in (cgroup / file).read_text().split())
            if quota > 0:
                return min(cpus, math.ceil(quota / period))
    return cpus


class Settings(AnalysisSettings, AccessSettings, DeliverySettings, PacsSettings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PHARYNX_", env_ignore_empty=True)

    # No variable sets this: only `pharynx demo` does.
    demo: ClassVar[bool] = False

    data_dir: Path = Path("~/.local/share/pharynx")
    database_url: SecretStr | None = None
    s3_url: AnyHttpUrl | None = None
    s3_key_id: str | None = None
    s3_secret: SecretStr | None = None
    s3_region: str = "us-east-1"
    packs: dict[str, Path] = {}

    idle_minutes: PositiveFloat = 15
    retention_days: int | None = Field(default=None, ge=1, le=100_000)

    wait_seconds: float = Field(default=30, ge=0)
    max_uploads: PositiveInt = 32
    upload_idle_seconds: PositiveFloat = 60
    upload_min_kilobytes_per_second: PositiveFloat = 10
    min_free_megabytes: float = Field(default=1000, ge=0)

    analysers: NonNegativeInt = 2
    device: Device = "auto"
    threads: PositiveInt = min(4, usable_cpus())
    job_seconds: PositiveFloat = 60
    job_megabytes: PositiveInt = 4000
    takeover_seconds: float = Field(default=10, ge=1)
    drain_seconds: NonNegativeInt = 20

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()


class DemoSettings(Settings):
    demo: ClassVar[bool] = True
