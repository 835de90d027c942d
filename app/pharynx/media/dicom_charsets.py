"""The character sets of PS3.3 C.12.1.1.2 that pydicom 3.0 lacks or misreads."""

from pydicom import Dataset, charset

_LATIN_9, _LATIN_9_ESCAPE = "iso8859_15", b"\x1b-b"


def register() -> None:
    charset.python_encoding |= dict.fromkeys(("ISO_IR 203", "ISO 2022 IR 203"), _LATIN_9)
    charset.CODES_TO_ENCODINGS[_LATIN_9_ESCAPE] = _LATIN_9
    charset.ENCODINGS_TO_CODES[_LATIN_9] = _LATIN_9_ESCAPE
    # pydicom expects Python's GB 2312 codec to take the escape sequence out, which it does not.
    charset.handled_encodings = tuple(  # type: ignore[assignment]
        name for name in charset.handled_encodings if name != "iso_ir_58"
    )


def is_misdecoded(value: str, dataset: Dataset) -> bool:
    """pydicom reads a set that it does not know as Latin-1, and replaces bytes that do not fit."""
    stated = dataset.get("SpecificCharacterSet") or []
    terms = [stated] if isinstance(stated, str) else list(stated)
    is_unknown = any(
        term not in charset.python_encoding
        and charset.convert_encodings(term) == [charset.default_encoding]
        for term in terms
    )
    return "\N{REPLACEMENT CHARACTER}" in value or (is_unknown and not value.isascii())
