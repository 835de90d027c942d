"""Fills the report's template. Every value is escaped, and an unknown name is an error."""

from datetime import UTC, datetime
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from pharynx.exports.wording import EVIDENCE
from pharynx.packs.card import Card, Metric
from pharynx_training.report.charts import Axis, Chart
from pharynx_training.report.parts import Report, Shaded, Table
from pharynx_training.validation_report import ValidationReport

REPORT_FILE = "report.html"

_templates = Environment(
    loader=PackageLoader("pharynx_training", "report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["Axis"] = Axis
_templates.tests.update(
    chart=lambda part: isinstance(part, Chart),
    table=lambda part: isinstance(part, Table),
    metric=lambda part: isinstance(part, Metric),
    shaded=lambda part: isinstance(part, Shaded),
)


def render(title: str, basis: str, card: Card, report: Report, validation: ValidationReport) -> str:
    """`basis` says which patients the figures come from."""
    return _templates.get_template("report.html").render(
        title=title,
        basis=basis,
        card=card,
        evidence=EVIDENCE[card.evidence],
        report=report,
        counts=validation.counts,
        left_out=validation.left_out_counts(),
        day=datetime.now(UTC).date(),
        release=version("pharynx"),
    )
