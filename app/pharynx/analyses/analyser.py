"""Runs analyses in this process, with their packs loaded once."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from pharynx.analyses.case import Case
from pharynx.analyses.declaration import Form
from pharynx.analyses.findings import Findings
from pharynx.analyses.registry import ANALYSES
from pharynx.errors import PharynxError
from pharynx.packs.card import Card, ModelRef
from pharynx.packs.pack import load_pack
from pharynx.settings import Settings


class LoadedModel(ModelRef):
    card: Card


class Analyser:
    def __init__(self, settings: Settings, kinds: Iterable[str] = ANALYSES) -> None:
        known = {name for analysis in ANALYSES.values() for name in analysis.packs}
        if not settings.packs.keys() <= known:
            raise PharynxError("bad_pack", f"PHARYNX_PACKS may name: {', '.join(sorted(known))}.")
        self._settings = settings
        names = {name for kind in kinds for name in ANALYSES[kind].packs}
        self._packs = {name: load_pack(name, settings.packs, settings.threads) for name in names}

    @classmethod
    def warmed(cls, settings: Settings) -> Self:
        """One whose first analysis is as fast as its later ones."""
        analyser = cls(settings)
        for analysis in ANALYSES.values():
            analysis.warm_up()
        for pack in analyser._packs.values():
            pack.networks.warm_up()
        return analyser

    def models(self) -> list[LoadedModel]:
        return [LoadedModel(**dict(pack.ref), card=pack.card) for pack in self._packs.values()]

    def analyse(
        self, kind: str, files: Sequence[Path], form: Form
    ) -> tuple[Findings, list[ModelRef]]:
        analysis = ANALYSES[kind]
        packs = {name: self._packs[name] for name in analysis.packs}
        case = Case(form, files, limits=self._settings, packs=packs)
        marks: BaseModel = analysis.propose(case)
        return Findings.measured(analysis, marks, case), [pack.ref for pack in packs.values()]
