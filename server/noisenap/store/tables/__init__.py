"""The schema, one module for each domain. Instants are Unix seconds in BigInteger columns."""

import importlib
import pkgutil
from typing import Any

from sqlalchemy import Column, ForeignKey, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_unique",
        "ix": "%(table_name)s_%(column_0_N_name)s_index",
        "ck": "%(table_name)s_%(constraint_name)s",
    }
)


def sensor_column(**options: Any) -> Column[int]:
    """The sensor that a row belongs to, and is deleted with."""
    return Column("sensor", Integer, ForeignKey("sensors.key", ondelete="CASCADE"), **{"nullable": False, **options})


def all_tables() -> MetaData:
    """The whole schema."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return metadata
