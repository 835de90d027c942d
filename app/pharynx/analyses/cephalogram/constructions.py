"""The lines along which a measure is taken, in square pixels."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pharynx.analyses.cephalogram.geometry import Places, foot, occlusal_plane

Ends = tuple[complex, complex]


class Stroke(NamedTuple):
    """Drawn as soon as its own points are there, to help with placing the rest."""

    needs: tuple[str, ...]
    ends: Callable[..., Ends]
    # It is the length that is measured, and no mere guide.
    measured: bool = False


def drawn(strokes: Sequence[Stroke], at: Places) -> Iterator[tuple[Stroke, Ends]]:
    for stroke in strokes:
        if all(name in at for name in stroke.needs):
            yield stroke, stroke.ends(*(at[name] for name in stroke.needs))


def line(start: str, end: str, before: float = 0, beyond: float = 0) -> Stroke:
    """Drawn on past each point by a share of their distance."""
    return Stroke(
        (start, end), lambda one, two: (one - before * (two - one), two + beyond * (two - one))
    )


def length(start: str, end: str) -> Stroke:
    return line(start, end)._replace(measured=True)


def _feet(a: complex, b: complex, *cusps: complex) -> Ends:
    plane = occlusal_plane(*cusps)
    return foot(a, *plane), foot(b, *plane)


def _through_cusps(*cusps: complex) -> Ends:
    molar, premolar = occlusal_plane(*cusps)
    return 2 * molar - premolar, premolar + 3 * (premolar - molar)


def _onto_occlusal_plane(point: complex, *cusps: complex) -> Ends:
    return point, foot(point, *occlusal_plane(*cusps))


CUSPS = "U6", "L6", "U5", "L5"
S_N, N_A, N_B = line("S", "N"), line("N", "A", beyond=0.5), line("N", "B", beyond=0.15)
GO_GN, GO_ME = line("Go", "Gn"), line("Go", "Me", beyond=0.1)
FRANKFORT = line("Po", "Or", beyond=0.15)
UPPER_INCISOR, LOWER_INCISOR = line("U1A", "U1", 1, 0.3), line("L1A", "L1", 1.2, 0.3)
TOWARD_S_BA = Stroke(("PNS", "S", "Ba"), lambda pns, s, ba: (pns, foot(pns, s, ba)))
WITS = (
    Stroke(CUSPS, _through_cusps),
    Stroke(("A", *CUSPS), _onto_occlusal_plane),
    Stroke(("B", *CUSPS), _onto_occlusal_plane),
    Stroke(("A", "B", *CUSPS), _feet, measured=True),
)
