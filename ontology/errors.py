"""Refusals. Each message is written for the user, and interfaces show it as it is."""

from collections.abc import Sequence


class NeilError(Exception):
    """Something that NEIL will not do, with the reason."""


class InvalidInputError(NeilError):
    """A file or argument that cannot be used. Nothing was changed."""


class NotFoundError(NeilError):
    """No such base, photo, instance or fact."""


class BusyError(NeilError):
    """Another process holds what this one needs."""


class StorageError(NeilError):
    """The base's own files cannot be read or written: the disk is full or read-only, or they are damaged."""


class AmbiguousNameError(NeilError):
    """A name that matches several concepts."""


class UnknownNameError(NotFoundError):
    """A name that matches no concept."""

    def __init__(self, name: str, wanted: str, nearest: Sequence[str]) -> None:
        hint = f" Nearest names: {', '.join(nearest)}." if nearest else ""
        super().__init__(f'No {wanted} is called "{name}".{hint}')
        self.name = name
        self.nearest = list(nearest)
