"""The options that `analyze` and `batch` share for a voice."""

from typing import Annotated

import typer

from pharynx.errors import PharynxError

VowelOption = Annotated[
    str | None, typer.Option(help='For a voice: a ("ah") or i ("ee"), as was asked. Default: i.')
]
LanguageOption = Annotated[str | None, typer.Option(help="For a voice: that of its sentences.")]


def voice_fields(kind: str, vowel: str | None, language: str | None) -> dict[str, str]:
    """Those that are given, as the form takes them."""
    from pharynx.analyses.registry import analysis_of
    from pharynx.cohorts.cells import WRITE_A_VOWEL, vowel_named

    form, options = analysis_of(kind).form, {"vowel": vowel, "language": language}
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := given.keys() - form.model_fields:
        raise PharynxError("invalid_request", f"{kind} takes no --{min(unknown)}.")
    if vowel is not None:
        if (named := vowel_named(vowel)) is None:
            raise PharynxError("invalid_request", f"--vowel is {vowel!r}. {WRITE_A_VOWEL}")
        given["vowel"] = named
    return dict(form(**given).model_dump(include=set(given), exclude_none=True))
