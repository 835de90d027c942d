"""The voice's measures beside those of healthy speakers."""

from pharynx.analyses.phonation.schema import AspirationRisk, PhonationResult
from pharynx.exports.report import Conclusion, Row, Section, Table
from pharynx.exports.sections.scores import score_conclusion, score_facts
from pharynx.exports.sections.sound import any_proposed, channel_notes, recording_figures
from pharynx.exports.wording import MAIN_VOICE_MEASURES, MEASURES, counted

STRONGEST_CONTRIBUTIONS = 4


def section(result: PhonationResult) -> Section:
    part = Section(figures=recording_figures(result.recording, result.clips, "measured clip"))
    part.notes = channel_notes(result.recording)
    if result.features is None:
        return part
    proposed = any_proposed(result.clips)
    part.tables = [_measures(result, proposed)]
    if risk := result.aspiration_risk:
        part.conclusions = [score_conclusion("phonation", "aspiration_risk", risk.finding)]
        part.measures = score_facts("aspiration_risk", risk, proposed)
        part.tables.append(_contributions(result, risk, proposed))
    else:
        measured = sum(clip.features is not None for clip in result.clips)
        part.conclusions = [Conclusion(headline=f"Voice measured on {counted(measured, 'clip')}")]
    return part


def _measures(result: PhonationResult, proposed: bool) -> Table:
    table, healthy = Table(title="Voice", columns=["Measure", "Value"], rows=[]), result.comparison
    for name in MAIN_VOICE_MEASURES:
        measure = MEASURES[name]
        cells = [measure.label, measure.text(getattr(result.features, name))]
        if healthy:
            span = healthy.measures[name]
            cells += [measure.span(span.low, span.high), measure.text(span.median)]
        table.rows.append(Row(cells=cells, proposed=proposed))
    if healthy:
        table.columns += ["Healthy speakers' range", "Their median"]
        table.note = (
            f"The range is that of {healthy.speakers} healthy {healthy.sex} speakers aged "
            f"{healthy.ages[0]:g} to {healthy.ages[1]:g}. It is not a clinical norm."
        )
    return table


def _contributions(result: PhonationResult, risk: AspirationRisk, proposed: bool) -> Table:
    strongest = sorted(risk.contributions.items(), key=lambda entry: -abs(entry[1]))
    rows = [
        [MEASURES[name].label, MEASURES[name].text(getattr(result.features, name)), f"{odds:+z.2f}"]
        for name, odds in strongest[:STRONGEST_CONTRIBUTIONS]
    ]
    return Table(
        title="What moved the score most",
        columns=["Measure", "Value", "Effect in log-odds; plus raises the score"],
        rows=[Row(cells=cells, proposed=proposed) for cells in rows],
        in_summary=False,
    )
