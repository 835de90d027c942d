"""Puts a trained pack in its folder."""

import hashlib
import tempfile
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from pharynx.packs.card import Card, Network
from pharynx.packs.pack import CARD_FILE

NO_TERMS = "not stated; research use"


def write_pack(out: Path, build: Callable[[Path], Card]) -> Card:
    """`build` fills a folder aside, so that a failed run leaves no half of a pack."""
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        folder = Path(scratch) / "pack"
        folder.mkdir()
        card = build(folder)
        (folder / CARD_FILE).write_text(card.model_dump_json(indent=1) + "\n", encoding="utf-8")
        folder.replace(out)
    return card


def version_of(files: Mapping[str, Network]) -> str:
    weights = hashlib.sha256("".join(file.sha256 for file in files.values()).encode()).hexdigest()
    return f"{datetime.now(UTC):%Y.%m.%d}-{weights[:8]}"
