"""Puts a trained pack in its folder."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path

from pharynx.media.table import Row
from pharynx.packs.card import Card, DataSource, Network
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


def sources_of(rows: Iterable[Row]) -> list[DataSource]:
    sources = {
        (r.text("source") or r.text("site"), r.text("credit"), r.text("terms")) for r in rows
    }
    return [
        DataSource(
            name=name or "not stated", credit=credit or "not stated", terms=terms or NO_TERMS
        )
        for name, credit, terms in sorted(sources)
    ]


def imagenet_weights(encoder: str) -> DataSource:
    credit = "Initial weights, from ImageNet-1k."
    return DataSource(name=f"timm/{encoder}", credit=credit, terms="see its model card")


def version_of(files: Mapping[str, Network]) -> str:
    weights = hashlib.sha256("".join(file.sha256 for file in files.values()).encode()).hexdigest()
    return f"{datetime.now(UTC):%Y.%m.%d}-{weights[:8]}"
