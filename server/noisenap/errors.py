"""Kinds of InputError that the API answers with their own status."""

from noisenap_analysis.errors import InputError


class NotFound(InputError):
    """The thing that was named does not exist."""


class Conflict(InputError):
    """The request is well formed, but clashes with what is stored."""


class TooLarge(InputError):
    """The request is past a stated limit on size."""
