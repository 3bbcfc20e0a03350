"""Errors that the command line prints as one line."""

from collections.abc import Mapping


class Error(Exception):
    """Its message names the cause, in words for the user."""


class InputError(Error):
    """A file, argument or setting cannot be used."""


class BadSetting(InputError):
    """A file that a setting names cannot be used. That is no fault of a visitor's, and none of their business."""


class NoTitles(InputError):
    """A table has no column that says which books its rows are."""


class NotFound(InputError):
    """There is no such book, author or class."""


class TooBig(InputError):
    """An input is past a stated limit."""


class Conflict(InputError):
    """Somebody else has changed the same thing meanwhile."""


class DatabaseError(Error):
    """The database cannot be reached, or refused."""


class ServiceError(Error):
    """Open Library or the Internet Archive gave no usable answer."""


class Unreachable(ServiceError):
    """A service cannot be reached at all, or tells us to stay away."""


class OutOfTime(ServiceError):
    """A service has used up its share of the night."""


class PartlyDone(ServiceError):
    """A stage met trouble, and did what it could."""

    def __init__(self, message: str, counts: Mapping[str, int]) -> None:
        super().__init__(message)
        self.counts = counts


class Overloaded(Error):
    """There is more to do at once than the limits allow."""


class DumpError(Error):
    """A dump is missing, damaged or implausible."""


class ModelError(Error):
    """No model can be trained or loaded."""


class TrainingPaused(ModelError):
    """Training has used up its share of the night, and goes on with the next run."""


class Busy(Error):
    """Another process is doing the same work."""


def describe(error: BaseException) -> str:
    """Return one line for any failure."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = str(error) if isinstance(error, Error) else f"Unexpected {type(error).__name__}: {error}"
    return " ".join((text[:1].upper() + text[1:] if isinstance(error, ServiceError) else text).split())
