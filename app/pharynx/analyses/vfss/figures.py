"""The two frames that each of the slowest swallows lies between."""

from pharynx.analyses.core.report import Figure, Section, Shape
from pharynx.analyses.vfss.measures import response_time
from pharynx.analyses.vfss.schema import Swallow, VfssResult

PICTURED_SWALLOWS = 3
EVENTS = {"ramus": "Bolus at the ramus", "hyoid": "Hyoid starts to rise"}


def illustrate(result: VfssResult) -> Section:
    aspect = result.video.width / result.video.height
    if not result.swallows:
        middle = result.frames // 2
        caption = f"Frame {middle}, the middle of the video"
        return Section(
            figures=[Figure(frame=middle, aspect=aspect, caption=caption)], figures_across=2
        )
    numbered = list(enumerate(result.swallows, 1))
    pictured = sorted(
        sorted(numbered, key=_slowness)[-PICTURED_SWALLOWS:], key=lambda pair: pair[0]
    )
    legend = f"{PICTURED_SWALLOWS} swallows are shown, chosen by the longest response time."
    return Section(
        notes=["The software does not look for aspiration, penetration or residue."],
        figures=[figure for pair in pictured for figure in _frames(aspect, *pair)],
        figures_across=2,
        legend=legend if len(pictured) < len(numbered) else "",
    )


def _slowness(pair: tuple[int, Swallow]) -> tuple[bool, float, int]:
    time = response_time(pair[1])
    return time is not None, time or 0, -pair[0]


def _frames(aspect: float, number: int, swallow: Swallow) -> list[Figure]:
    figures = []
    for name, title in EVENTS.items():
        frame, seconds, state = (getattr(swallow, f"{name}_{of}") for of in ("frame", "s", "state"))
        if frame is not None:
            caption = f"Swallow {number}: {title.lower()}\n{seconds:.2f} s (frame {frame})"
            corners, proposed = [(0.0, 0.0), (1.0, 1.0)], state == "proposed"
            box = Shape(shape="box", points=corners, label=state.capitalize(), proposed=proposed)
            figures.append(Figure(frame=frame, aspect=aspect, caption=caption, marks=[box]))
    return figures
