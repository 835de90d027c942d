"""Why a recording is not measured, and what limits one that is."""

from pharynx.analyses.core.reasons import Reason

LOWEST_RATE_HZ, FULL_RATE_HZ = 8000, 20_000
# Deliyski, Shaw and Evans (J Voice 19, 2005) ask for 30 dB or more.
REFUSED_BELOW_DB, QUIET_FROM_DB = 20, 30

_AGAIN = "Record a steady vowel for three seconds or more, after a second of silence."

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
TOO_HIGH = Reason(
    code="glottal_measures_uncertain",
    message="The pitch lies near the vowel's first formant, where inverse filtering errs. QOQ, "
    "NAQ, QSQ, HRF and H1-H2 are not given.",
)
NOISY_PULSES = Reason(
    code="noisy_pulses",
    message="Noise hides the shape of the glottal pulses, so it would be wrong.",
)
NO_CYCLES = Reason(code="irregular_voice", message="The voice has too few regular cycles for it.")
NOT_A_VOWEL = Reason(
    code="not_a_vowel", message='The sound is not like the held "ah" or "ee" of a person.'
)
_SET_VOWEL = "Listen, and set the vowel that you hear. Until then it has no healthy range."
NOT_I = Reason(code="not_vowel_i", message=f'The vowel does not sound like "ee". {_SET_VOWEL}')
NOT_A = Reason(code="not_vowel_a", message=f'The vowel does not sound like "ah". {_SET_VOWEL}')

_READ = "Record three sentences or more."
NO_SPEECH = Reason(
    code="no_speech", message=f"No read sentences were found in the recording of speech. {_READ}"
)
SPEECH_UNREADABLE = Reason(
    code="speech_unreadable", message=f"The recording of speech could not be read. {_READ}"
)
SPEECH_CLIPPED = Reason(
    code="speech_clipped",
    message="The sentences overloaded the recorder, and were not measured. Lower the input level, "
    "and record them again.",
)
SPEECH_TOO_NOISY = Reason(
    code="speech_too_noisy",
    message="The sentences are drowned by the background, and were not measured. Record them "
    "again somewhere quieter.",
)
SPEECH_DELETED = Reason(code="speech_deleted", message="A reviewer left the sentences out.")

AVQI_NEEDS_A = Reason(code="avqi_needs_a", message='AVQI is defined only for a held "ah".')
AVQI_TOO_SHORT = Reason(
    code="avqi_too_short", message="AVQI needs a second of the vowel, and one of voiced speech."
)
AVQI_TOO_NARROW = Reason(
    code="avqi_too_narrow",
    message="AVQI needs sound sampled at 16000 Hz or more, and not by telephone.",
)

CAVEATS = {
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
