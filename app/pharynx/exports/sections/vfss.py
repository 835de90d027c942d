"""Each swallow's response time, and the two frames that it lies between."""

from pharynx.analyses.vfss.schema import Reference, Swallow, VfssResult
from pharynx.exports.report import Conclusion, Fact, Figure, Mark, Row, Section, Table
from pharynx.exports.wording import CONSISTENCIES, FINDINGS, MARK_STATES, MEASURES, plain

PICTURED_SWALLOWS = 3
RESPONSE = MEASURES["response_time_s"]
GROUPS = {"young": "young adults", "from_65": "adults from 65"}
GRAVEST_FIRST = "alert", "pending", "caution", "neutral"


def section(result: VfssResult) -> Section:
    if not result.swallows:
        aspect, middle = result.video.width / result.video.height, result.frames // 2
        caption = f"Frame {middle}, the middle of the video"
        figure = Figure(frame=middle, aspect=aspect, caption=caption)
        return Section(figures=[figure], figures_across=2)
    numbered = list(enumerate(result.swallows, 1))
    timed = [s for s in result.swallows if s.response_time_s is not None]
    times = [s.response_time_s for s in timed if s.response_time_s is not None]
    measures = [
        Fact(
            label="Swallows marked",
            value=str(len(numbered)),
            proposed=any(map(is_proposed, result.swallows)),
        )
    ]
    if times:
        longest, proposed = RESPONSE.text(max(times)), any(map(is_proposed, timed))
        measures.append(Fact(label="Longest response time", value=longest, proposed=proposed))
    measures += map(_limit, result.references)
    slowest = sorted(numbered, key=lambda pair: -(pair[1].response_time_s or 0))
    pictured = sorted(slowest[:PICTURED_SWALLOWS], key=lambda pair: pair[0])
    table = Table(
        title="Swallows",
        columns=[
            "Swallow",
            "Bolus",
            *(MEASURES[name].label for name in ("ramus_s", "hyoid_s", "response_time_s")),
            "Finding",
        ],
        rows=[_row(number, swallow) for number, swallow in numbered],
        note="Frames count from 0. A response time is negative if the hyoid moves first.",
    )
    return Section(
        conclusions=_conclusions(result.swallows),
        measures=measures,
        notes=[
            *(f"Swallow {n}: {plain(why.message)}" for n, s in numbered for why in s.reasons),
            "The software does not look for aspiration, penetration or residue.",
        ],
        figures=[figure for pair in pictured for figure in _frames(result, *pair)],
        figures_across=2,
        legend=f"The {PICTURED_SWALLOWS} slowest swallows are shown."
        * (len(pictured) < len(numbered)),
        tables=[table],
    )


def is_proposed(swallow: Swallow) -> bool:
    return "proposed" in (swallow.ramus_state, swallow.hyoid_state)


def _limit(reference: Reference) -> Fact:
    label = f"Upper limit, {GROUPS[reference.group]}"
    return Fact(label=label, value=RESPONSE.text(reference.upper_limit_s))


def _conclusions(swallows: list[Swallow]) -> list[Conclusion]:
    found, conclusions = [swallow.finding for swallow in swallows], []
    for finding in dict.fromkeys(found):
        label, sentence, tone = FINDINGS["vfss"][finding]
        share = f" ({found.count(finding)} of {len(found)} swallows)"
        headline = f"{RESPONSE.label}: {label.lower()}" + share * (len(found) > 1)
        conclusions.append(Conclusion(headline=headline, sentence=sentence, tone=tone))
    return sorted(conclusions, key=lambda conclusion: GRAVEST_FIRST.index(conclusion.tone))


def _when(frame: int | None, seconds: float | None) -> str:
    return "not marked" if frame is None else f"{RESPONSE.text(seconds)} (frame {frame})"


def _row(number: int, swallow: Swallow) -> Row:
    bolus = [f"{swallow.volume_ml:g} ml"] if swallow.volume_ml else []
    bolus += [CONSISTENCIES[swallow.consistency]] if swallow.consistency else []
    cells = [
        str(number),
        ", ".join(bolus) or "unstated",
        _when(swallow.ramus_frame, swallow.ramus_s),
        _when(swallow.hyoid_frame, swallow.hyoid_s),
        RESPONSE.text(swallow.response_time_s),
        FINDINGS["vfss"][swallow.finding].label,
    ]
    return Row(cells=cells, proposed=is_proposed(swallow))


def _frames(result: VfssResult, number: int, swallow: Swallow) -> list[Figure]:
    events = (
        ("ramus_s", swallow.ramus_frame, swallow.ramus_s, swallow.ramus_state),
        ("hyoid_s", swallow.hyoid_frame, swallow.hyoid_s, swallow.hyoid_state),
    )
    return [
        Figure(
            frame=frame,
            aspect=result.video.width / result.video.height,
            caption=f"Swallow {number}: {MEASURES[name].label.lower()}\n{_when(frame, seconds)}",
            marks=[
                Mark(
                    shape="box",
                    points=[(0, 0), (1, 1)],
                    label=MARK_STATES[state].label,
                    proposed=state == "proposed",
                )
            ],
        )
        for name, frame, seconds, state in events
        if frame is not None
    ]
