"""Reads a caller's JSON by the letter of its schema, or `true` would pass for a grade of 1."""

import json
from typing import TypeVar

from pydantic import BaseModel

Model = TypeVar("Model", bound=BaseModel)


def _number(text: str) -> int | float:
    """To JSON Schema 3.0 is an integer, and a table's column with gaps holds them so."""
    number = float(text)
    return int(number) if number.is_integer() else number


def validate(schema: type[Model], value: object) -> Model:
    plain = json.loads(json.dumps(value), parse_float=_number)
    return schema.model_validate_json(json.dumps(plain), strict=True)
