"""Errors that are the user's to fix. Each message names the cause and a remedy."""


class FoldlineError(Exception):
    """Base class. The command prints these without a traceback."""


class InputError(FoldlineError, ValueError):
    """A file, record or option that cannot be used as given."""


class StoredFileError(FoldlineError):
    """A library or model that is missing, damaged or from a newer release."""


class DownloadError(FoldlineError):
    """A download that failed, or that did not match its checksum."""
