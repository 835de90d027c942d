"""A skull drawn with ruler and protractor, in millimetres. It faces right, and y runs down."""

import cmath
import math

from pharynx.analyses.cephalogram.schema import CephalogramMarks

MM_PER_PX = 0.2
RULER = {"start": {"x": 900, "y": 100}, "end": {"x": 900, "y": 300}, "length_mm": 40}
KNOWN = {
    "pns_ad1_mm": 20,
    "pns_ad2_mm": 15,
    "airway_gap_mm": 10,
    "sna_deg": 84,
    "snb_deg": 79,
    "anb_deg": 5,
    "wits_mm": 95 * math.cos(math.radians(79)) - 58 * math.cos(math.radians(84)),
    "sn_gogn_deg": 30,
    "fma_deg": 25,
    "u1_na_deg": 22,
    "l1_nb_deg": 25,
    "impa_deg": 93,
    "interincisal_deg": 128,
}


def toward(start, millimetres, degrees):
    """Clockwise from forward."""
    return start + cmath.rect(millimetres, math.radians(degrees))


def skull(snb=79, u1_na=22, sn_gogn=30):
    """S-N and the occlusal plane are level, and S-Ba is upright."""
    n, go, po, pns = 150 + 40j, 75 + 115j, 55 + 62j, 110 + 80j
    u1a, l1a = 140 + 98j, 130 + 138j
    return {
        **{"S": 80 + 40j, "N": n, "A": toward(n, 58, 96), "B": toward(n, 95, 180 - snb)},
        **{"Go": go, "Gn": toward(go, 72, sn_gogn), "Me": toward(go, 68, 33)},
        **{"Po": po, "Or": toward(po, 80, 8)},
        **{"U1A": u1a, "U1": toward(u1a, 24, 96 - u1_na)},
        **{"L1A": l1a, "L1": toward(l1a, 22, -54)},
        **{"U6": 116 + 119j, "L6": 118 + 121j, "U5": 127 + 119.5j, "L5": 128 + 120.5j},
        **{"Ba": 80 + 96j, "Ar": 86 + 85j, "PNS": pns, "Ad": 96 + 78j},
        **{"Ad1": pns + 20 * (-30 + 16j) / 34, "Ad2": pns - 15, "SP": 104 + 95j, "PW": 96 + 101j},
    }


def positions(points, aspect=1):
    return {
        name: {"x": at.real / MM_PER_PX, "y": at.imag / MM_PER_PX / aspect}
        for name, at in points.items()
    }


def proposed(points, aspect=1, radius_px=5, **fields):
    doubt = {"state": "proposed", "uncertainty_px": radius_px, "training_labels": None}
    return CephalogramMarks(
        image={"width": 1000, "height": 1200, "pixel_aspect": aspect},
        landmarks={name: at | doubt for name, at in positions(points, aspect).items()},
        interval_factor=1,
        **{"scale": {"mm_per_px": MM_PER_PX, "source": "caller"}} | fields,
    )
