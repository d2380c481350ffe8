"""Feature selection for any table, as scikit-learn estimators."""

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
