"""Finds a pack and loads it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from pydantic import ValidationError

from pharynx.errors import PharynxError
from pharynx.packs.card import Card, ModelRef
from pharynx.packs.networks import Networks

CARD_FILE = "card.json"


@dataclass(frozen=True)
class Pack:
    card: Card
    ref: ModelRef
    networks: Networks


def load_pack(name: str, chosen: Mapping[str, Path], threads: int) -> Pack:
    """Loads the folder that a site chose for this pack, or else the shipped one."""
    folder = chosen.get(name) or Path(str(files("pharynx_models") / name))
    try:
        content = (folder / CARD_FILE).read_bytes()
        card = Card.model_validate_json(content)
    except (OSError, ValidationError) as error:
        message = f"{folder} is no model pack: it has no readable {CARD_FILE}."
        raise PharynxError("bad_pack", message) from error
    if card.name != name:
        raise PharynxError("bad_pack", f"{folder} holds the pack {card.name}, not {name}.")
    networks = Networks(folder, card.files, threads)
    ref = ModelRef(
        name=card.name,
        version=card.version,
        sha256=hashlib.sha256(content).hexdigest(),
        evidence=card.evidence,
        provider=networks.provider,
    )
    return Pack(card, ref, networks)
