"""Every analysis that Pharynx offers."""

from typing import Any

from pharynx.analyses.cephalogram.analysis import Cephalogram
from pharynx.analyses.declaration import Analysis
from pharynx.errors import PharynxError

AnyAnalysis = Analysis[Any, Any, Any, Any]

ANALYSES: dict[str, AnyAnalysis] = {analysis.kind: analysis for analysis in [Cephalogram()]}


def analysis_of(kind: str) -> AnyAnalysis:
    if kind not in ANALYSES:
        raise PharynxError("unknown_kind", f"The kinds of analysis are: {', '.join(ANALYSES)}.")
    return ANALYSES[kind]
