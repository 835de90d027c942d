"""What a key may do. Each role includes the ones before it."""

from enum import StrEnum


class Role(StrEnum):
    SUBMIT = "submit"
    REVIEW = "review"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(other)
