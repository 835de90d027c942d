"""Limits how fast anyone can guess one user's password."""

import math
import threading
import time
from http import HTTPStatus

from pharynx.errors import PharynxError

TRIES, WINDOW_S = 5, 300


class Throttle:
    def __init__(self) -> None:
        self._tries: list[tuple[str, float]] = []
        self._lock = threading.Lock()

    def count(self, login: str) -> None:
        """Called before the password is checked, so that guesses sent at once count too."""
        with self._lock:
            moment = time.monotonic()
            self._tries = [(name, at) for name, at in self._tries if moment - at < WINDOW_S]
            recent = [at for name, at in self._tries if name == login]
            if len(recent) >= TRIES:
                minutes = math.ceil((recent[0] + WINDOW_S - moment) / 60)
                message = f"Too many wrong passwords. Try again in {minutes} min."
                raise PharynxError("too_many_tries", message, HTTPStatus.TOO_MANY_REQUESTS)
            self._tries.append((login, moment))

    def forgive(self, login: str) -> None:
        with self._lock:
            self._tries = [(name, at) for name, at in self._tries if name != login]
