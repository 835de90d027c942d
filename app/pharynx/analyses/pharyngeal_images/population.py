"""How common hypertension is at an age. It is context, and reads nothing from the patient."""

import numpy as np

from pharynx.analyses.declaration import Form
from pharynx.analyses.pharyngeal_images.config import PopulationConfig
from pharynx.analyses.pharyngeal_images.schema import PopulationRate
from pharynx.analyses.scoring import MODEL_FILE, SEXES
from pharynx.packs.pack import Pack


def population_rate(pack: Pack, form: Form) -> PopulationRate | None:
    config = PopulationConfig.model_validate(pack.card.preprocessing)
    if form.age is None or form.age < config.youngest:
        return None
    age = min(int(form.age), config.oldest)
    group = SEXES.index(form.sex) if form.sex in SEXES else len(SEXES)
    (rates,) = pack.networks.run(MODEL_FILE, np.array([[age]], np.float32))
    share = round(float(rates[0, group]), 3)
    years = f"{age} or more" if age == config.oldest else age
    who = f"{('women', 'men', 'people')[group]} aged {years}"
    return PopulationRate(
        share=share,
        note=f"Context, not this patient's result: about {share:.0%} of {who} in {config.country} "
        "have been told that they have hypertension. The photos play no part in this figure.",
    )
