"""The one formula: from a recording and its clips to the result."""

from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.phonation import refusals
from pharynx.analyses.phonation.background import background
from pharynx.analyses.phonation.features import Voicing, differ_in_pitch, mean_features, search_for
from pharynx.analyses.phonation.schema import (
    Clip,
    Features,
    PhonationMarks,
    PhonationResult,
    VoiceFeatures,
)
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.media.audio import Audio, is_clipped

# From here up, inverse filtering errs on a breathy [i]; see benchmarks/phonation_glottal.py.
HIGH_FOR_I_HZ = 180
IRREGULAR_BELOW_DB, IRREGULAR_JITTER = 7, 0.05
NEED_CYCLES = "f0_mean_hz", "jitter_local", "shimmer_local"


def measure(marks: PhonationMarks, audio: Audio) -> tuple[PhonationResult, list[Reason]]:
    """A result with no `features` is a refusal."""
    result = PhonationResult(
        recording=marks.recording, clips=[Clip(**dict(clip)) for clip in marks.clips]
    )
    if audio.rate < refusals.LOWEST_RATE_HZ:
        return result, [refusals.RATE_TOO_LOW]
    if not marks.clips:
        return result, [marks.refusal or refusals.NO_CLIPS]
    cuts = [audio.between(clip.start_s, clip.end_s) for clip in marks.clips]
    voicings = [Voicing(cut, audio.rate) for cut in cuts]
    if any(v.is_machine or not (v.has_cycles or v.timbre.has_resonance) for v in voicings):
        return result, [refusals.NO_VOICE]
    if any(is_clipped(cut, audio.lossy) for cut in cuts):
        return result, [refusals.CLIPPED]
    timbre = Timbre(cuts, audio.rate)
    room = background(audio, marks.clips, voicings, timbre)
    result.signal_to_noise_db = room.signal_to_noise_db
    if room.too_noisy:
        return result, [refusals.TOO_NOISY]

    search = search_for(voicings)
    result.pitch_floor_hz, result.pitch_ceiling_hz = search.floor_hz, search.ceiling_hz
    result.cepstral_floor_hz, result.cepstral_ceiling_hz = search.cepstral_hz
    by_clip = [voicing.features(search) for voicing in voicings]
    for clip, features in zip(result.clips, by_clip, strict=True):
        clip.features = VoiceFeatures(**features)
    overall = mean_features(by_clip)
    result.features = VoiceFeatures(**overall)
    narrow = audio.rate < refusals.FULL_RATE_HZ or timbre.stops_at_4_khz
    result.conditions = {
        "vowel": "i" if timbre.is_like_i else "other",
        "coding": "lossy" if audio.lossy else "lossless",
        "bandwidth": "narrow" if narrow else "full",
        "background": "audible" if room.audible else "none_heard",
    }
    caveats = _caveats(result.conditions, overall)
    unheard = marks.other_pitches and any(clip.state == "proposed" for clip in marks.clips)
    pitches = [hz for features in by_clip if (hz := features["f0_mean_hz"])]
    if unheard or (pitches and differ_in_pitch(pitches)):
        caveats.append(refusals.SEVERAL_PITCHES)
    return result, caveats


def _caveats(conditions: dict[str, str], features: Features) -> list[Reason]:
    caveats = [refusals.CAVEATS[item] for item in conditions.items() if item in refusals.CAVEATS]
    hnr_db, jitter = features["hnr_db"] or 0, features["jitter_local"] or 0
    uncounted = any(features[name] is None for name in NEED_CYCLES)
    if uncounted or hnr_db < IRREGULAR_BELOW_DB or jitter > IRREGULAR_JITTER:
        caveats.append(refusals.IRREGULAR)
    elif conditions["vowel"] == "i" and (features["f0_mean_hz"] or 0) > HIGH_FOR_I_HZ:
        caveats.append(refusals.HIGH_I)
    return caveats
