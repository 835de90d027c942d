"""Why a recording is not measured, and what limits one that is."""

from pharynx.analyses.core.reasons import Reason

LOWEST_RATE_HZ, FULL_RATE_HZ = 8000, 20_000
# Deliyski, Shaw and Evans (J Voice 19, 2005) ask for 30 dB or more.
REFUSED_BELOW_DB, QUIET_FROM_DB = 20, 30

_AGAIN = 'Record a steady "ee" for three seconds or more, after a second of silence.'

NO_VOICE = Reason(
    code="no_voice",
    message=f"No voice was found. Check the microphone and move it closer. {_AGAIN}",
)
TOO_SHORT = Reason(
    code="too_short", message=f"No vowel was held steady for half a second. {_AGAIN}"
)
CLIPPED = Reason(
    code="clipped",
    message="The voice overloaded the recorder. Lower the input level or move the microphone "
    "further away, and record again.",
)
TOO_NOISY = Reason(
    code="too_noisy",
    message=f"The voice is less than {REFUSED_BELOW_DB} dB above the background. Go somewhere "
    f"quieter and move the microphone closer. {_AGAIN}",
)
RATE_TOO_LOW = Reason(
    code="sample_rate_too_low",
    message=f"The sample rate is under {LOWEST_RATE_HZ} Hz. Record again at 44100 Hz or more.",
)
NO_CLIPS = Reason(code="no_clips", message="Every clip was deleted. Mark a steady vowel.")

IRREGULAR = Reason(
    code="irregular_voice",
    message="The voice has few regular cycles, so pitch, jitter, shimmer and the glottal measures "
    "are uncertain or null. CPPS does not depend on them.",
)
SEVERAL_PITCHES = Reason(
    code="several_pitches",
    message="Vowels were held at clearly different pitches, perhaps by two people. Listen, and "
    "confirm clips of the patient at one comfortable pitch.",
)
HIGH_I = Reason(
    code="glottal_measures_uncertain",
    message="The pitch lies near the first formant of [i], where inverse filtering is inexact. "
    "It limits QOQ, NAQ, QSQ, HRF and H1-H2.",
)

CAVEATS = {
    ("vowel", "other"): Reason(
        code="not_vowel_i",
        message='The vowel does not sound like [i] ("ee"). Its measures cannot be compared with '
        "those of an [i].",
    ),
    ("coding", "lossy"): Reason(
        code="lossy_coding",
        message="Lossy coding alters jitter, shimmer, HNR, CPP and the glottal measures. Send WAV "
        "or FLAC as recorded.",
    ),
    ("bandwidth", "narrow"): Reason(
        code="low_sample_rate",
        message=f"The sound was sampled below {FULL_RATE_HZ} Hz, which limits jitter, shimmer, HNR "
        "and CPP. Record at 44100 Hz or more, and not by telephone or Bluetooth.",
    ),
    ("background", "audible"): Reason(
        code="background_noise",
        message=f"The voice is less than {QUIET_FROM_DB} dB above the background, which raises "
        "jitter and shimmer and lowers HNR and CPP.",
    ),
}
