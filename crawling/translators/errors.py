"""Why a file could not be read."""

from search.errors import WorkFailedError


class UnreadableError(Exception):
    """A translator's cause, as a clause about the file: "it is encrypted"."""


class TranslationError(WorkFailedError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"Cannot read {self.name or 'the input'}: {self.cause}."
