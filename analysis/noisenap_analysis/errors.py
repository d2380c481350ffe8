"""The one error that means "the user can fix this"."""


class InputError(ValueError):
    """Input that cannot be used. The message names the value, the place and the remedy."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
