"""The swallows that were heard, and their grade."""

from pharynx.analyses.swallow_sound.schema import Dysphagia, Swallow, SwallowSoundResult
from pharynx.exports.report import Conclusion, Fact, Row, Section, Table
from pharynx.exports.sections.scores import score_conclusion
from pharynx.exports.sections.sound import any_proposed, channel_notes, recording_figures
from pharynx.exports.wording import FINDINGS, MEASURES, counted

COLUMNS = "start_s", "duration_s", "peak_s", "since_previous_s", "spectrum_median_hz"


def section(result: SwallowSoundResult) -> Section:
    part = Section(figures=recording_figures(result.recording, result.swallows, "swallow"))
    part.notes = channel_notes(result.recording)
    if result.count is None:
        return part
    proposed = any_proposed(result.swallows)
    part.measures = [
        Fact(label=MEASURES[name].label, value=MEASURES[name].text(value), proposed=proposed)
        for name, value in (("count", result.count), ("mean_spacing_s", result.mean_spacing_s))
        if value is not None
    ]
    if grade := result.dysphagia:
        part.conclusions = [score_conclusion("swallow-sound", "dysphagia", grade.finding)]
        part.measures += _probabilities(grade, proposed)
    elif proposed:
        label = f"{counted(result.count, 'possible swallow')} marked"
        awaiting = FINDINGS["swallow-sound"]["needs_review"]
        part.conclusions = [Conclusion.of(awaiting._replace(label=label))]
    else:
        part.conclusions = [Conclusion(headline=f"{counted(result.count, 'swallow')} marked")]
    if proposed:
        part.notes += ["The software also takes coughs and knocks for swallows. Listen to each."]
    table = Table(
        title="Swallows",
        columns=["Swallow", *(MEASURES[name].label for name in COLUMNS)],
        rows=[_row(number, swallow) for number, swallow in enumerate(result.swallows, 1)],
        in_summary=False,
    )
    part.tables = [table]
    return part


def _probabilities(grade: Dysphagia, proposed: bool) -> list[Fact]:
    share = MEASURES["probability"]
    if grade.threshold is not None:
        value, threshold = share.beside(grade.probabilities["dysphagic"], grade.threshold)
        return [
            Fact(label="Probability of dysphagia", value=value, proposed=proposed),
            Fact(label="Threshold", value=threshold),
        ]
    return [
        Fact(
            label=f"Probability: {FINDINGS['swallow-sound'][name].label.lower()}",
            value=share.text(probability),
            proposed=proposed,
        )
        for name, probability in grade.probabilities.items()
    ]


def _row(number: int, swallow: Swallow) -> Row:
    values = {
        **dict(swallow),
        "duration_s": swallow.end_s - swallow.start_s,
        "spectrum_median_hz": getattr(swallow.features, "spectrum_median_hz", None),
    }
    cells = [
        "" if (name, number) == ("since_previous_s", 1) else MEASURES[name].text(values[name])
        for name in COLUMNS
    ]
    return Row(cells=[str(number), *cells], proposed=swallow.state == "proposed")
