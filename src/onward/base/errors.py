"""Failures that a person can act on."""

import errno

import apsw


class OnwardError(Exception):
    """A failure with a stable `code` for programs and a `message` for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class UsageError(OnwardError):
    """The call itself was wrong, so repeating it cannot help."""

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(code, message)


EXPECTED = (OnwardError, OSError, apsw.Error)
UNREADABLE = ("damaged", "foreign_database", "newer_database", "invalid_config")
"""The codes of failures that trying again does not mend."""


def explained(error: BaseException) -> OnwardError:
    """Say what one of the `EXPECTED` failures means to the user."""
    match error:
        case OnwardError():
            return error
        case apsw.BusyError() | apsw.LockedError():
            return OnwardError("busy", "Another process is writing to Onward's home. Try again.")
        case apsw.FullError() | OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return OnwardError("disk_full", "The disk is full. Free some space and try again.")
        case apsw.ReadOnlyError() | apsw.CantOpenError():
            return OnwardError(
                "read_only", "Onward's home is read-only here, so nothing was changed."
            )
        case apsw.CorruptError() | apsw.NotADBError():
            message = f"A database in Onward's home is damaged ({error}). See `onward doctor`."
            return OnwardError("damaged", message)
        case apsw.IOError():
            message = f"Cannot write to Onward's home ({error}). Is the disk full?"
            return OnwardError("storage_error", message)
        case OSError(filename=name, strerror=reason) if name and reason:
            return OnwardError("file_error", f"{name}: {reason}.")
    return OnwardError("storage_error", str(error))
