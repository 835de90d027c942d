"""The one formula: from the recordings and their marks to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pharynx.analyses.core.marks import Span
from pharynx.analyses.core.reasons import Reason
from pharynx.analyses.phonation import avqi, pulses, refusals
from pharynx.analyses.phonation.background import background, neighbours
from pharynx.analyses.phonation.features import Voicing, differ_in_pitch, mean_features, search_for
from pharynx.analyses.phonation.schema import (
    FEATURES,
    Avqi,
    Clip,
    Features,
    PhonationMarks,
    PhonationResult,
    Speech,
    VoiceFeatures,
    Vowel,
)
from pharynx.analyses.phonation.sentences import has_syllables
from pharynx.analyses.phonation.speech import Sentences
from pharynx.analyses.phonation.timbre import Timbre
from pharynx.media.audio import Audio, is_clipped

IRREGULAR_BELOW_DB, IRREGULAR_JITTER = 7, 0.05
NEED_CYCLES = "f0_mean_hz", "jitter_local", "shimmer_local"
# No person holds a pitch or a level more closely.
LEAST_PITCH_SD, LEAST_SHIMMER = 0.0007, 0.001
SNORE_BELOW_HZ = 70


def measure(
    marks: PhonationMarks,
    audio: Audio,
    stated: Vowel | None = None,
    sentences: Sentences | None = None,
) -> tuple[PhonationResult, list[Reason]]:
    """A result with no `features` is a refusal. `stated` is the vowel that the sender named."""
    result = PhonationResult(
        recording=marks.recording,
        clips=[Clip(**dict(clip)) for clip in marks.clips],
        vowel=marks.vowel or stated or "i",
        speech=Speech(**dict(marks.speech)) if marks.speech else None,
    )
    reasons = _measure_vowel(result, marks, audio, stated)
    if result.speech:
        _measure_speech(result, result.speech, sentences)
        reasons += filter(None, [result.speech.refusal])
    result.score_inputs |= result.further_features
    return result, reasons


def _measure_vowel(
    result: PhonationResult, marks: PhonationMarks, audio: Audio, stated: Vowel | None
) -> list[Reason]:
    if audio.rate < refusals.LOWEST_RATE_HZ:
        return [refusals.RATE_TOO_LOW]
    if not marks.clips:
        return [marks.refusal or refusals.NO_CLIPS]
    cuts = [audio.between(clip.start_s, clip.end_s) for clip in marks.clips]
    voicings = [Voicing(cut, audio.rate) for cut in cuts]
    if any(v.is_machine or not (v.has_cycles or v.timbre.has_resonance) for v in voicings):
        return [refusals.NO_VOICE]
    if any(is_clipped(cut, audio.lossy) for cut in cuts):
        return [refusals.CLIPPED]
    timbre = Timbre(cuts, audio.rate)
    room = background(audio, marks.clips, voicings, timbre)
    result.signal_to_noise_db = room.signal_to_noise_db
    if room.too_noisy:
        return [refusals.TOO_NOISY]

    narrow = audio.rate < refusals.FULL_RATE_HZ or timbre.stops_at_4_khz
    heard = marks.vowel or _vowel_heard(timbre, stated)
    result.conditions = {
        "vowel": heard,
        "coding": "lossy" if audio.lossy else "lossless",
        "bandwidth": "narrow" if narrow else "full",
        "background": "audible" if room.audible else "none_heard",
    }
    pitches = _take_features(result, voicings)
    inputs = result.score_inputs
    was_found = all(any(_overlap(c, held) for held in marks.phonations) for c in marks.clips)
    if not _is_human_vowel(voicings, timbre, inputs, was_found):
        result.unscorable = refusals.NOT_A_VOWEL
    inputs["front_vowel"] = float(heard == "i" or (heard == "other" and timbre.is_like_i))
    inputs["telephone_band"] = float(audio.rate < 10_000 or timbre.stops_at_4_khz)
    inputs["lossy"] = float(audio.lossy)
    caveats = _caveats(result, stated)
    unheard = marks.other_pitches and any(clip.state == "proposed" for clip in marks.clips)
    # A pitch that breaks within one phonation is still one person's.
    apart = len(neighbours(marks.clips)) > 1
    if unheard or (apart and pitches and differ_in_pitch(pitches)):
        caveats.append(refusals.SEVERAL_PITCHES)
        result.unscorable = refusals.SEVERAL_PITCHES
    return caveats


def _overlap(one: Span, other: Span) -> bool:
    return one.start_s < other.end_s and other.start_s < one.end_s


def _is_human_vowel(
    voicings: Sequence[Voicing], timbre: Timbre, features: Features, was_found: bool
) -> bool:
    """A buzzer is steadier than any voice. A snore has neither clear formants nor a clear pitch.

    A vowel that the proposal found has been told from a snore already, by its whole length.
    """
    f0_hz, sd_hz = features["f0_mean_hz"], features["f0_sd_hz"]
    if f0_hz and sd_hz is not None and sd_hz < LEAST_PITCH_SD * f0_hz:
        return False
    if (features["shimmer_local"] or 1) < LEAST_SHIMMER:
        return False
    if not was_found and any(has_syllables(voicing.narrow) for voicing in voicings):
        return False
    is_voiced = any(v.strength > 0.7 and v.f0_hz > SNORE_BELOW_HZ for v in voicings)
    return (
        timbre.is_surely_a
        or timbre.is_surely_i
        or ((is_voiced or was_found) and timbre.is_like_a_vowel)
    )


def _vowel_heard(timbre: Timbre, stated: Vowel | None) -> str:
    """A weak tongue blurs a vowel, so one that was named is believed unless plainly the other."""
    if stated is None:
        return "i" if timbre.is_like_i else "other"
    is_the_other = timbre.is_unmistakably_a if stated == "i" else timbre.is_unmistakably_i
    return "other" if is_the_other else stated


def _take_features(result: PhonationResult, voicings: Sequence[Voicing]) -> list[float]:
    """Gives the pitch of each clip that has one."""
    search = search_for(voicings)
    result.pitch_floor_hz, result.pitch_ceiling_hz = search.floor_hz, search.ceiling_hz
    result.cepstral_floor_hz, result.cepstral_ceiling_hz = search.cepstral_hz
    by_clip = [voicing.features(search) for voicing in voicings]
    overall, vowel = mean_features(by_clip), result.conditions["vowel"]
    wrong = pulses.unreliable(overall, vowel)
    why = refusals.TOO_HIGH if pulses.is_too_high(overall, vowel) else refusals.NOISY_PULSES
    result.unmeasured |= {name: why for name in sorted(wrong) if overall[name] is not None}

    def reported(features: Features) -> VoiceFeatures:
        return VoiceFeatures(**{n: None if n in wrong else features[n] for n in FEATURES})

    for clip, features in zip(result.clips, by_clip, strict=True):
        clip.features = reported(features)
    result.features = reported(overall)
    result.further_features |= {name: overall[name] for name in overall if name not in FEATURES}
    result.score_inputs |= overall
    return [hz for features in by_clip if (hz := features["f0_mean_hz"])]


def _caveats(result: PhonationResult, stated: Vowel | None) -> list[Reason]:
    conditions, features = result.conditions, result.score_inputs
    caveats = [refusals.CAVEATS[item] for item in conditions.items() if item in refusals.CAVEATS]
    if conditions["vowel"] == "other":
        caveats.insert(0, refusals.NOT_A if stated == "a" else refusals.NOT_I)
    hnr_db, jitter = features["hnr_db"] or 0, features["jitter_local"] or 0
    uncounted = any(features[name] is None for name in NEED_CYCLES)
    if uncounted or hnr_db < IRREGULAR_BELOW_DB or jitter > IRREGULAR_JITTER:
        caveats.append(refusals.IRREGULAR)
    elif refusals.TOO_HIGH in result.unmeasured.values():
        caveats.append(refusals.TOO_HIGH)
    return caveats


def _measure_speech(result: PhonationResult, speech: Speech, sentences: Sentences | None) -> None:
    speech.refusal = sentences.refusal() if sentences else speech.refusal
    if sentences is None or speech.refusal:
        return
    features = sentences.features()
    speech.cpps_db, speech.f0_hz = features["speech_cpps_db"], features["speech_f0_hz"]
    result.further_features |= features
    result.score_inputs |= sentences.room
    for name, found in ("telephone_band", sentences.is_telephone), ("lossy", sentences.audio.lossy):
        result.score_inputs[name] = max(result.score_inputs.get(name) or 0, float(found))


def add_avqi(
    result: PhonationResult,
    marks: PhonationMarks,
    audio: Audio,
    sentences: Sentences,
    cut_offs: Mapping[str, float],
    language: str | None,
) -> None:
    """To a result whose vowel and speech were both measured."""
    found = _avqi(result, marks, audio, sentences)
    if isinstance(found, Reason):
        result.unmeasured["avqi"] = found
        return
    spoken = (name for name in cut_offs if name.casefold() == (language or name).casefold())
    found.language = next(spoken, language)
    found.cut_off = cut_offs.get(found.language or "")
    result.avqi = found


def _avqi(
    result: PhonationResult, marks: PhonationMarks, audio: Audio, sentences: Sentences
) -> Avqi | Reason:
    if result.unscorable == refusals.NOT_A_VOWEL:
        return refusals.NOT_A_VOWEL
    if result.conditions["vowel"] != "a":
        return refusals.AVQI_NEEDS_A
    rate = min(audio.rate, sentences.audio.rate)
    if rate < avqi.LOWEST_RATE_HZ or result.score_inputs["telephone_band"]:
        return refusals.AVQI_TOO_NARROW
    vowel = replace(
        audio, samples=np.concatenate([audio.between(s.start_s, s.end_s) for s in _held(marks)])
    )
    speech = replace(sentences.audio, samples=sentences.sounding.astype("float32"))
    return avqi.avqi_of(
        speech.resampled(rate).astype(float), avqi.without_rumble(vowel.resampled(rate), rate), rate
    )


def _held(marks: PhonationMarks) -> Sequence[Span]:
    """The longest phonation that has a clip. A reviewer's own choice of clips is taken as it is."""
    with_clips = [held for held in marks.phonations if any(_overlap(held, c) for c in marks.clips)]
    if not with_clips or marks.clips_edited:
        return marks.clips
    return [max(with_clips, key=lambda held: held.end_s - held.start_s)]
