"""What the phonation analysis says of each source's vowels, and of sounds that are no vowel."""

from collections import Counter, defaultdict

from benchmarks.sounds import data_folder, heard, other_sounds, voices
from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.proposal import propose


def main() -> None:
    data = data_folder(__doc__)
    files = [(f"{row.text('source')} [{row.text('vowel')}]", path) for row, path in voices(data)]
    files += [(rows[0].text("label"), path) for path, rows in other_sounds(data).items()]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for group, path in files:
        audio = heard(path)
        result, reasons = measure(propose(audio), audio)
        counts[group].update(files=1, measured=int(result.features is not None))
        counts[group].update(reason.code for reason in reasons)
    for group, count in counts.items():
        print(f"{group}:", ", ".join(f"{name} {number}" for name, number in count.items()))


if __name__ == "__main__":
    main()
