"""The film with the lines that the ratio was measured along, and where its scale came from."""

from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS, TITLES
from pharynx.analyses.cephalogram.ratio import Nasopharynx
from pharynx.analyses.cephalogram.schema import CephalogramResult
from pharynx.analyses.core.report import Fact, Figure, Position, Section, Shape

_ENLARGED = "Magnification is uncorrected, so lengths read larger than they are in the patient."
# By a scale's `source`.
SCALES = {
    "review": "set by a reviewer. Magnification is uncorrected unless the known length lay in the "
    "patient's midline.",
    "ruler": "taken from a ruler on the film, which a reviewer checked. Magnification is "
    "uncorrected unless the ruler lay in the patient's midline.",
    "caller": "given with the upload. Magnification is uncorrected unless the sender allowed "
    "for it.",
    "calibrated": "taken from the file's calibration. Magnification is corrected.",
    "detector": f"taken from the detector's pixel size. {_ENLARGED}",
    "scanned_film": f"taken from the scanner's pixel size. {_ENLARGED}",
    "pixel_spacing": "taken from the file's pixel spacing. Magnification may be uncorrected: the "
    "file does not say.",
}


def scale_note(result: CephalogramResult) -> str:
    return f"The scale was {SCALES[result.scale.source]}" if result.scale else ""


def places(result: CephalogramResult) -> dict[str, complex]:
    """In square pixels."""
    aspect = result.image.pixel_aspect
    return {name: complex(point.x, point.y * aspect) for name, point in result.landmarks.items()}


def lines(result: CephalogramResult) -> list[Shape]:
    """The Ba-Ar line; A, from it to Ad; and N, from the same foot to PNS."""
    at = places(result)
    if not at.keys() >= set(RATIO_LANDMARKS) or at["Ba"] == at["Ar"]:
        return []
    four = Nasopharynx(*(at[name] for name in RATIO_LANDMARKS))
    foot, along = four.foot(), four.ar - four.ba
    first, _, last = sorted((four.ba, four.ar, foot), key=lambda point: (point / along).real)
    ends = {
        "": (first - 0.4 * along, last + 0.6 * along),
        "N": (foot, four.pns),
        "A": (foot, four.ad),
    }
    proposed = any(result.landmarks[name].state == "proposed" for name in RATIO_LANDMARKS)
    return [
        Shape(shape="line", points=[(p.real, p.imag) for p in line], label=name, proposed=proposed)
        for name, line in ends.items()
    ]


def illustrate(result: CephalogramResult) -> Section:
    four = {name: result.landmarks[name] for name in RATIO_LANDMARKS if name in result.landmarks}
    legend = (f"{name}: {TITLES[name].lower()}, {point.state}." for name, point in four.items())
    section = Section(figures=_figures(result), figures_across=2, legend=" ".join(legend))
    if scale := result.scale:
        section.measures.append(Fact(label="Scale", value=f"{scale.mm_per_px:.4g} mm per pixel"))
        section.notes.append(scale_note(result))
    elif result.an_ratio is not None:
        section.notes.append(
            "The film has no scale, so depths are in pixels. The ratio needs none."
        )
    if result.an_ratio_interval:
        section.notes.append(
            "The interval covers the model's distance from its training labels, and leaves out "
            "the error of those labels."
        )
    return section


def _figures(result: CephalogramResult) -> list[Figure]:
    width, height = result.image.width, result.image.height * result.image.pixel_aspect
    at = places(result)

    def shares(*points: complex) -> list[Position]:
        return [(point.real / width, point.imag / height) for point in points]

    def dots(labelled: bool) -> list[Shape]:
        return [
            Shape(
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
    side = 1.5 * max(abs(one - other) for one in (*four, four.foot()) for other in four)
    corner = (four.ba + four.ar + 2 * four.pns) / 4 - side * (0.5 + 0.5j)
    # A and N nearly coincide, so their labels go on opposite sides.
    aside = 0.06 * side * (four.ar - four.ba) / abs(four.ar - four.ba)
    marks = dots(labelled=True)
    for line in lines(result):
        start, end = (complex(*point) for point in line.points)
        middle = (start + end) / 2 + (aside if line.label == "N" else -aside)
        marks.insert(0, line.model_copy(update={"points": shares(start, end)}))
        marks.append(line.model_copy(update={"shape": "label", "points": shares(middle)}))
    caption = "A runs from Ad to the Ba-Ar line, and N from there to PNS"
    view = *shares(corner)[0], side / width, side / height
    return [film, Figure(frame=0, aspect=film.aspect, caption=caption, view=view, marks=marks)]
