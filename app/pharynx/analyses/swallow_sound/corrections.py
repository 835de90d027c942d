"""A clinician's changes to the swallows."""

from collections.abc import Sequence

from pharynx.analyses.core.marks import corrected
from pharynx.analyses.sound.schema import bad_span
from pharynx.analyses.swallow_sound.schema import GivenSwallow, SwallowMark, SwallowSoundMarks


def correct(marks: SwallowSoundMarks, given: Sequence[GivenSwallow]) -> SwallowSoundMarks:
    """A swallow that is moved keeps its id for as long as it overlaps where it was."""
    if any(one.peak_s is not None and not one.start_s <= one.peak_s <= one.end_s for one in given):
        raise bad_span("A swallow's peak must lie between its start and its end.")
    overlaps = [
        (seconds, place, old)
        for place, new in enumerate(given)
        for old in marks.swallows
        if (seconds := min(new.end_s, old.end_s) - max(new.start_s, old.start_s)) > 0
    ]
    earlier: dict[int, SwallowMark] = {}
    for _, place, old in sorted(overlaps, key=lambda overlap: -overlap[0]):
        if all(old is not taken for taken in earlier.values()):
            earlier.setdefault(place, old)
    swallows, last_id = [], max([marks.last_id, *(old.id for old in marks.swallows)])
    for place, new in enumerate(given):
        before = earlier.get(place)
        last_id += before is None
        mark = SwallowMark(**dict(new), id=before.id if before else last_id)
        swallows.append(corrected(before, mark, new.confirm))
    unused = 0 if any(swallow.id == last_id for swallow in swallows) else last_id
    return marks.model_copy(update={"swallows": swallows, "last_id": unused})
