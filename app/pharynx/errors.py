"""The one exception that every door turns into a plain answer."""

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any


class PharynxError(Exception):
    """Something that the caller can put right. The message holds no patient detail."""

    def __init__(
        self, code: str, message: str, status: HTTPStatus = HTTPStatus.UNPROCESSABLE_ENTITY
    ) -> None:
        super().__init__(code, message, status)
        self.code, self.message, self.status = code, message, status

    def __str__(self) -> str:
        return self.message


def describe_invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors in a sentence each, without the values that they are about."""
    sentences = (f"{'.'.join(map(str, error['loc']))}: {error['msg']}." for error in errors)
    return " ".join(islice(sentences, 10))
