"""The settings that an analysis reads."""

from pydantic import Field, FiniteFloat

from pharynx.media.limits import Limits


class AnalysisSettings(Limits):
    # By language. The first is that of a recording which names none.
    avqi_cut_offs: dict[str, FiniteFloat] = Field(default={})
