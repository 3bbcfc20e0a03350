"""Errors that the command line prints as one line."""


class Error(Exception):
    """Its message names the cause, in words for the user."""


class InputError(Error):
    """A file, argument or setting cannot be used."""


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
    """No connection to a service could be made."""


class DumpError(Error):
    """A dump is missing, damaged or implausible."""


class ModelError(Error):
    """No model can be trained or loaded."""


class Busy(Error):
    """Another process is doing the same work."""


def describe(error: BaseException) -> str:
    """One line for any failure."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = str(error) if isinstance(error, Error) else f"Unexpected {type(error).__name__}: {error}"
    return " ".join((text[:1].upper() + text[1:] if isinstance(error, ServiceError) else text).split())
