"""The ratio, and the film with the lines that it was measured along."""

from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS
from pharynx.analyses.cephalogram.ratio import Nasopharynx
from pharynx.analyses.cephalogram.schema import CephalogramResult
from pharynx.exports.report import Conclusion, Fact, Figure, Mark, Point, Section
from pharynx.exports.wording import FINDINGS, LANDMARKS, MARK_STATES, MEASURES, SCALES

RATIO = MEASURES["an_ratio"]


def section(result: CephalogramResult) -> Section:
    four = {name: result.landmarks[name] for name in RATIO_LANDMARKS if name in result.landmarks}
    proposed = any(point.state == "proposed" for point in four.values())
    part = Section(
        measures=_measures(result, proposed),
        figures=_figures(result, proposed),
        figures_across=2,
        legend=" ".join(
            f"{name}: {LANDMARKS[name].lower()}, {MARK_STATES[point.state].label.lower()}."
            for name, point in four.items()
        ),
    )
    if result.finding:
        part.conclusions = [Conclusion.of(FINDINGS["cephalogram"][result.finding])]
    if scale := result.scale:
        part.measures.append(Fact(label="Scale", value=f"{scale.mm_per_px:.4g} mm per pixel"))
    part.notes = scale_notes(result)
    if result.an_ratio_interval:
        part.notes.append(
            "The interval covers the model's distance from its training labels, and leaves out "
            "the error of those labels."
        )
    if result.an_ratio is not None and not result.scale:
        part.notes.append("The film has no scale, so depths are in pixels. The ratio needs none.")
    return part


def scale_notes(result: CephalogramResult) -> list[str]:
    """To go with every millimetre."""
    if result.scale is None:
        return []
    source, magnification = SCALES[result.scale.source]
    return [f"The scale was {source}. {magnification}"]


def _measures(result: CephalogramResult, proposed: bool) -> list[Fact]:
    if result.an_ratio is None:
        return []
    ratio, _ = RATIO.beside(result.an_ratio, result.cut_off.an_ratio)
    values = {RATIO.label: ratio}
    if result.an_ratio_interval:
        values["90% interval"] = RATIO.span(*result.an_ratio_interval)
    facts = [Fact(label=label, value=value, proposed=proposed) for label, value in values.items()]
    youngest, oldest = result.cut_off.ages
    cut_off = RATIO.text(result.cut_off.an_ratio)
    if margin := result.cut_off.margin:
        cut_off += f" ± {RATIO.text(margin)}"
    facts.append(Fact(label=f"Cut-off, ages {youngest} to {oldest}", value=cut_off))
    for depth in "adenoid_depth", "nasopharynx_depth":
        name = depth if result.adenoid_depth_mm is None else f"{depth}_mm"
        value = MEASURES[name].text(getattr(result, name))
        facts.append(Fact(label=MEASURES[name].label, value=value, proposed=proposed))
    return facts


def _figures(result: CephalogramResult, proposed: bool) -> list[Figure]:
    image = result.image
    width, height = image.width, image.height * image.pixel_aspect
    at = {name: complex(p.x, p.y * image.pixel_aspect) for name, p in result.landmarks.items()}

    def shares(*points: complex) -> list[Point]:
        return [(point.real / width, point.imag / height) for point in points]

    def dots(labelled: bool) -> list[Mark]:
        return [
            Mark(
                shape="dot",
                points=shares(at[name]),
                label=name if labelled else "",
                proposed=point.state == "proposed",
            )
            for name, point in result.landmarks.items()
            if name in RATIO_LANDMARKS or not labelled
        ]

    film = Figure(frame=0, aspect=width / height, caption="The film", marks=dots(labelled=False))
    if result.an_ratio is None:
        return [film]
    four = Nasopharynx(*(at[name] for name in RATIO_LANDMARKS))
    foot = four.foot()
    ends = sorted((four.ba, four.ar, foot), key=lambda p: (p / (four.ar - four.ba)).real)
    lines = (ends[0], ends[-1]), (foot, four.ad), (foot, four.pns)
    side = 1.5 * max(abs(one - other) for one in (*four, foot) for other in four)
    corner = (four.ba + four.ar + 2 * four.pns) / 4 - side * (0.5 + 0.5j)
    # A and N nearly coincide, so their labels go on opposite sides.
    aside = 0.06 * side * (four.ar - four.ba) / abs(four.ar - four.ba)
    labels = {"A": (foot + four.ad) / 2 - aside, "N": (foot + four.pns) / 2 + aside}
    close_up = Figure(
        frame=0,
        aspect=film.aspect,
        caption="A runs from Ad to the Ba-Ar line, and N from there to PNS",
        view=(*shares(corner)[0], side / width, side / height),
        marks=[
            *(Mark(shape="line", points=shares(*line), proposed=proposed) for line in lines),
            *dots(labelled=True),
            *(
                Mark(shape="label", points=shares(at), label=name, proposed=proposed)
                for name, at in labels.items()
            ),
        ],
    )
    return [film, close_up]
