"""Every analysis that Pharynx offers."""

from typing import Any

from pharynx.analyses.cephalogram.definition import Cephalogram
from pharynx.analyses.declaration import Analysis
from pharynx.analyses.pharyngeal_images.definition import PharyngealImages
from pharynx.analyses.phonation.definition import Phonation
from pharynx.analyses.swallow_sound.definition import SwallowSound
from pharynx.analyses.vfss.definition import Vfss
from pharynx.errors import PharynxError

AnyAnalysis = Analysis[Any, Any, Any, Any]

_ALL: list[AnyAnalysis] = [Cephalogram(), Phonation(), SwallowSound(), Vfss(), PharyngealImages()]
ANALYSES = {analysis.kind: analysis for analysis in _ALL}


def analysis_of(kind: str) -> AnyAnalysis:
    if kind not in ANALYSES:
        raise PharynxError("unknown_kind", f"The kinds of analysis are: {', '.join(ANALYSES)}.")
    return ANALYSES[kind]
