"""The hypertension score and its heat maps, from an installed pack."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pharynx.analyses.case import Case
from pharynx.analyses.core.reasons import withheld
from pharynx.analyses.declaration import Form
from pharynx.analyses.pharyngeal_images.config import ENCODER_FILE, SCORE_SIDE
from pharynx.analyses.pharyngeal_images.photos import throat_of
from pharynx.analyses.pharyngeal_images.schema import Hypertension, Photo, PhotoMark
from pharynx.analyses.pharyngeal_images.selection import best_of
from pharynx.analyses.pharyngeal_images.views import Pixels, network_input
from pharynx.analyses.scoring import (
    MODEL_FILE,
    SEXES,
    THRESHOLD,
    ScoreConfig,
    check_age_and_sex,
    verdict_on,
)
from pharynx.packs.networks import Networks
from pharynx.packs.pack import Pack

Floats = NDArray[np.float32]

LOOKS = "brightness", "contrast", "redness", "blueness"


def conditions_of(photos: Sequence[PhotoMark]) -> dict[str, str]:
    """A video's frames are compressed harder than photos, which fine vessels show."""
    return {"source": "photo" if all(photo.frame is None for photo in photos) else "video"}


def looks_of(throats: Sequence[Pixels]) -> dict[str, float]:
    """The light and colour, from 0 to 255, by which another lamp or filter shows."""
    pixels = np.reshape(throats, (-1, 3))
    red, green, blue = pixels.mean(0).tolist()
    looks = (red + green + blue) / 3, float(pixels[:, 1].std()), red - green, blue - green
    return dict(zip(LOOKS, looks, strict=True))


def hypertension(pack: Pack, images: Sequence[Photo], case: Case[Form]) -> Hypertension:
    """Also marks the photos that it read, and gives them their heat maps."""
    if not (best := best_of(images)):
        if any(photo.accepted for photo in images):
            raise withheld(
                "no_scorable_photo",
                "No accepted photo can be scored. One must be in colour and large enough, and "
                "where no pharynx was found, its box must be set around the throat.",
            )
        raise withheld("not_assessable", "No photo was accepted.")
    age, sex = check_age_and_sex(case.form)
    config = ScoreConfig.of(pack.card)
    config.check_case(age, case.form.device, conditions_of(best))
    throats = [throat_of(case, photo, SCORE_SIDE) for photo in best]
    config.check_spread(looks_of(throats))
    views = [network_input(throat) for throat in throats]
    person = config.age_as_learnt(age), SEXES.index(sex)
    risk, photos_risk, heat_maps = read_views(pack.networks, views, *person)
    for photo, heat_map in zip(best, heat_maps, strict=True):
        photo.scored, photo.heat_map = True, heat_map.astype(float).round(3).tolist()
    score, threshold = round(risk, 4), pack.card.thresholds[THRESHOLD]
    confirmed = all(photo.state != "proposed" for photo in best)
    return Hypertension(
        score=score,
        photos_score=round(photos_risk, 4),
        threshold=threshold,
        finding=verdict_on(score, threshold) if confirmed else "needs_review",
        unproven=pack.ref.unproven,
    )


def read_views(
    networks: Networks, views: Sequence[Floats], age: float, male: int
) -> tuple[float, float, Floats]:
    """The risk, that from the photos alone, and Grad-CAM (Selvaraju et al., ICCV 2017).

    The maps are averaged over places and photos, so the gradient at every cell is one multiple
    of the gradient at that average, which the graph gives.
    """
    maps = np.concatenate([networks.run(ENCODER_FILE, view)[0] for view in views])
    row = np.append(maps.mean((0, 2, 3), np.float64), [age, male]).astype(np.float32)
    risk, photos_risk, gradient = (out[0] for out in networks.run(MODEL_FILE, row[None]))
    heat = np.einsum("c,pcyx->pyx", gradient, maps).clip(0)
    return float(risk), float(photos_risk), heat / (heat.max() or 1)
