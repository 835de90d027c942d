"""The verdict on each photo, and the score. `population_rate` is no finding, so it is left out."""

from pharynx.analyses.pharyngeal_images.schema import Photo, PhotosResult
from pharynx.exports.report import Conclusion, Figure, Mark, Row, Section, Table
from pharynx.exports.sections.scores import score_conclusion, score_facts
from pharynx.exports.wording import counted, plain, unrecognised

PICTURED_PHOTOS = 6


def section(result: PhotosResult) -> Section:
    photos = result.images
    if not photos:
        return Section()
    best = sorted(range(len(photos)), key=lambda n: (not photos[n].scored, not photos[n].accepted))
    table = Table(
        title="Photos",
        columns=["Photo", "Verdict", "Quality check"],
        rows=[_row(index, photo) for index, photo in enumerate(photos)],
    )
    part = Section(
        figures=[_figure(index, photos[index]) for index in sorted(best[:PICTURED_PHOTOS])],
        figures_across=3,
        tables=[table],
    )
    legend = ["The box is the part that was judged."]
    if len(photos) > PICTURED_PHOTOS:
        legend.append(f"{PICTURED_PHOTOS} of {len(photos)} photos are shown, accepted ones first.")
    if any(photo.heat_map for photo in photos):
        legend.append("Blue shows what raised the score, not where a disease is.")
    part.legend = " ".join(legend)
    if score := result.hypertension:
        proposed = any(photo.scored and photo.state == "proposed" for photo in photos)
        part.conclusions = [score_conclusion("pharyngeal-images", "hypertension", score.finding)]
        part.measures = score_facts("hypertension", score, proposed)
    elif accepted := sum(photo.accepted for photo in photos):
        headline = f"{accepted} of {counted(len(photos), 'photo')} accepted"
        sentence = "This is a check of picture quality. It says nothing about the throat's health."
        part.conclusions = [Conclusion(headline=headline, sentence=sentence)]
    if any(why.code == "no_pharynx" for photo in photos if photo.accepted for why in photo.reasons):
        part.conclusions.insert(0, Conclusion.of(unrecognised("throat")))
    return part


def _verdict(photo: Photo) -> str:
    verdict = "Accepted" if photo.accepted else "Refused"
    return verdict + " by a clinician" * (photo.state != "proposed") + ", scored" * photo.scored


def _row(index: int, photo: Photo) -> Row:
    faults = " ".join(plain(why.message) for why in photo.reasons) or "Passed"
    return Row(cells=[str(index + 1), _verdict(photo), faults], proposed=photo.state == "proposed")


def _figure(index: int, photo: Photo) -> Figure:
    box = photo.throat
    left, top = box.x / photo.width, box.y / photo.height
    width, height = box.width / photo.width, box.height / photo.height
    corners = [(left, top), (left + width, top + height)]
    return Figure(
        frame=index,
        aspect=photo.width / photo.height,
        caption=f"Photo {index + 1}: {_verdict(photo).lower()}",
        marks=[Mark(shape="box", points=corners, proposed=photo.state == "proposed")],
        heat_map=((left, top, width, height), photo.heat_map) if photo.heat_map else None,
    )
