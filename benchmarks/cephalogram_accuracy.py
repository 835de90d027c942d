"""Landmark and A/N errors against the labels, overall and for each device."""

from benchmarks.films import analyser, chosen_films, marks_for
from pharynx_training.cephalogram.evaluation import Comparison, evaluate


def main() -> None:
    _, cases = chosen_films(__doc__)
    films = [Comparison(case, marks_for(case.path)) for case in cases]
    groups = {"all": films}
    for film in films:
        groups.setdefault(film.case.source, []).append(film)
    columns = [evaluate(group) for group in groups.values()]
    print(*(f"{model.name} {model.version}" for model in analyser().models()))
    print("| Measure |", " | ".join(groups), "|")
    print("|---" * (len(groups) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(str(column[name]) for column in columns), "|")


if __name__ == "__main__":
    main()
