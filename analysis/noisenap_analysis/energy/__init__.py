"""What measuring costs a battery."""

from noisenap_analysis.energy.model import (
    AUDIT_EVERY_DAYS,
    LEARNING_DAYS,
    Consumption,
    Energy,
    Learning,
    Power,
    energy_use,
)
from noisenap_analysis.energy.profiles import (
    BoardProfile,
    MeterProfile,
    Profiles,
    built_in_profiles,
    edited_profiles,
    profiles_text,
)

__all__ = [
    "AUDIT_EVERY_DAYS",
    "LEARNING_DAYS",
    "BoardProfile",
    "Consumption",
    "Energy",
    "Learning",
    "MeterProfile",
    "Power",
    "Profiles",
    "built_in_profiles",
    "edited_profiles",
    "energy_use",
    "profiles_text",
]
