"""Feature selection for any table, as scikit-learn estimators."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from noisenap_analysis.selectors.estimators import (
        SELECTORS,
        BeeColonySelector,
        BigBangSelector,
        ClusteringSelector,
        GeneticSelector,
        HillClimbingSelector,
        ParticleSwarmSelector,
    )

__all__ = [
    "SELECTORS",
    "BeeColonySelector",
    "BigBangSelector",
    "ClusteringSelector",
    "GeneticSelector",
    "HillClimbingSelector",
    "ParticleSwarmSelector",
]


def __getattr__(name: str) -> Any:
    """scikit-learn takes over a second to load, and `noisenap select` uses this package without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from noisenap_analysis.selectors import estimators

    return getattr(estimators, name)
