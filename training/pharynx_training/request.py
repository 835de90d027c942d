"""What `pharynx train` asks of any trainer."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from pharynx.errors import PharynxError


@dataclass(frozen=True)
class Request:
    manifest: Path
    out: Path
    design: str | None = None
    seed: int = 0
    effort: float = 1
    checkpoints: Path | None = None
    dry_run: bool = False

    def __post_init__(self) -> None:
        if self.out.exists() and (self.out.is_file() or any(self.out.iterdir())):
            raise PharynxError("out_exists", f"{self.out} is in use. Name a new or empty folder.")
        if self.checkpoints and self.checkpoints.resolve().is_relative_to(self.out.resolve()):
            raise PharynxError("out_exists", "Keep the checkpoints outside the pack's folder.")

    def command(self, kind: str, design: str) -> str:
        """For the card, which is shared, so without the folders of the training machine."""
        words = f"--design {design} --seed {self.seed} --effort {self.effort:g}".split()
        return shlex.join(
            ["pharynx", "train", kind, self.manifest.name, "--out", self.out.name, *words]
        )
