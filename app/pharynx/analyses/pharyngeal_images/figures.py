"""The best photos, with the part that was judged and any heat map."""

from pharynx.analyses.core.report import Conclusion, Figure, Section, Shape, counted, unrecognised
from pharynx.analyses.pharyngeal_images.schema import Photo, PhotosResult

PICTURED_PHOTOS = 6


def illustrate(result: PhotosResult) -> Section:
    photos = result.images
    best = sorted(range(len(photos)), key=lambda n: (not photos[n].scored, not photos[n].accepted))
    figures = [_figure(index, photos[index]) for index in sorted(best[:PICTURED_PHOTOS])]
    legend = ["The box is the part that was judged."]
    if len(photos) > PICTURED_PHOTOS:
        legend.append(f"{PICTURED_PHOTOS} of {len(photos)} photos are shown, accepted ones first.")
    if any(photo.heat_map for photo in photos):
        legend.append("Blue shows what raised the score, not where a disease is.")
    section = Section(figures=figures, figures_across=3, legend=" ".join(legend))
    accepted = [photo for photo in photos if photo.accepted]
    if any(why.code == "no_pharynx" for photo in accepted for why in photo.reasons):
        section.conclusions.append(unrecognised("throat"))
    if not result.hypertension:
        headline = f"{len(accepted)} of {counted(len(photos), 'photo')} accepted"
        sentence = "This is a check of picture quality. It says nothing about the throat's health."
        section.conclusions.append(Conclusion(headline=headline, sentence=sentence))
    if result.population_rate_note:
        section.context = {"In the population": result.population_rate_note}
    return section


def verdict(photo: Photo) -> str:
    words = "Accepted" if photo.accepted else "Refused"
    words += "" if photo.state == "proposed" else " by a clinician"
    return f"{words}, scored" if photo.scored else words


def _figure(index: int, photo: Photo) -> Figure:
    box = photo.throat
    left, top = box.x / photo.width, box.y / photo.height
    width, height = box.width / photo.width, box.height / photo.height
    corners = [(left, top), (left + width, top + height)]
    return Figure(
        frame=index,
        aspect=photo.width / photo.height,
        caption=f"Photo {index + 1}: {verdict(photo).lower()}",
        marks=[Shape(shape="box", points=corners, proposed=photo.state == "proposed")],
        heat_map=((left, top, width, height), photo.heat_map) if photo.heat_map else None,
    )
