"""Every analysis that Pharynx offers."""

from typing import Any

from pharynx.analyses.cephalogram.analysis import Cephalogram
from pharynx.analyses.declaration import Analysis
from pharynx.analyses.pharyngeal_images.analysis import PharyngealImages
from pharynx.analyses.phonation.analysis import Phonation
from pharynx.analyses.swallow_sound.analysis import SwallowSound
from pharynx.analyses.vfss.analysis import Vfss
from pharynx.errors import PharynxError

AnyAnalysis = Analysis[Any, Any, Any, Any]

_ALL: list[AnyAnalysis] = [Cephalogram(), Phonation(), SwallowSound(), Vfss(), PharyngealImages()]
ANALYSES = {analysis.kind: analysis for analysis in _ALL}


def analysis_of(kind: str) -> AnyAnalysis:
    if kind not in ANALYSES:
        raise PharynxError("unknown_kind", f"The kinds of analysis are: {', '.join(ANALYSES)}.")
    return ANALYSES[kind]
