"""The base of every value that is stored or served as JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from noisenap_analysis.errors import InputError


class Record(BaseModel):
    """An immutable value that refuses misspelt fields and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, data: str | bytes | dict[str, Any], source: str = "") -> Self:
        """From a user's JSON or values. The first thing wrong becomes an InputError that starts with `source`."""
        try:
            return cls.model_validate(data) if isinstance(data, dict) else cls.model_validate_json(data)
        except ValidationError as failure:
            error = failure.errors()[0]
            place = ".".join(map(str, error["loc"]))
            problem = error["msg"].removeprefix("Value error, ")
            raise InputError(": ".join(filter(None, (source, place, problem))), place or None) from None
