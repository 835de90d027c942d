"""Published norms, by a measure's key. They are context, and never give a finding."""

from pharynx.analyses.core.measures import Norm

# He names no ages for his "average American child", so these are ours.
STEINER_AGES = range(8, 18)
STEINER = {"sna_deg": 82, "snb_deg": 80, "anb_deg": 2}
STEINER_SPREAD = 2
# Mean and standard deviation by age. The years between take the younger group's.
PNS_AD1_MM = {6: (19.6, 2.5), 8: (22.5, 2.3), 10: (24.9, 3.0), 12: (26.2, 2.6)}
PNS_AD1_AGES = range(6, 13)
ADULT_AGE, ADULT_GAP_MM = 18, 17.4


def norms_for(age: float | None) -> dict[str, Norm]:
    """Only those of people of the patient's age."""
    if age is None:
        return {}
    years, norms = int(age), {}
    if years in STEINER_AGES:
        for key, ideal in STEINER.items():
            norms[key] = Norm.around(
                ideal,
                STEINER_SPREAD,
                label="Ideal",
                applies_to="white North American children",
                source="Steiner's analysis",
            )
    if years in PNS_AD1_AGES:
        group = years - years % 2
        norms["pns_ad1_mm"] = Norm.around(
            *PNS_AD1_MM[group],
            label="Mean and standard deviation",
            applies_to=f"white children aged {group}",
            source="Pérez-Rodríguez et al., J Clin Exp Dent 13:e941, 2021",
        )
    if years >= ADULT_AGE:
        norms["airway_gap_mm"] = Norm(
            mean=ADULT_GAP_MM,
            label="Mean",
            applies_to="North American adults",
            source="McNamara, Am J Orthod 86:449, 1984",
        )
    return norms
