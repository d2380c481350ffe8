"""Which subsets a search may choose."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noisenap_analysis.errors import InputError

Masks = NDArray[np.bool_]


@dataclass(frozen=True)
class Space:
    """Non-empty subsets of at most `max_size` features, those forced on included."""

    n_features: int
    max_size: int | None = None
    forced_on: Sequence[int] = ()
    forced_off: Sequence[int] = ()

    def __post_init__(self) -> None:
        on, off = set(self.forced_on), set(self.forced_off)
        for field, forced in (("forced_on", on), ("forced_off", off)):
            if outside := sorted(index for index in forced if index not in range(self.n_features)):
                raise InputError(f"there is no feature {outside[0]}; use 0 to {self.n_features - 1}", field)
        if on & off:
            raise InputError(f"feature {min(on & off)} is forced both on and off; choose one", "forced_off")
        if len(off) >= self.n_features:
            raise InputError("no feature is left to choose; allow at least one", "forced_off")
        if self.max_size is not None and self.max_size < 1:
            raise InputError(f"a cap of {self.max_size} features leaves nothing to choose; allow one", "max_size")
        if self.max_size is not None and self.max_size < len(on):
            raise InputError(f"{len(on)} features are forced on but the cap is {self.max_size}; raise it", "max_size")

    @property
    def free(self) -> NDArray[np.int64]:
        """The features that are not forced either way."""
        return np.setdiff1d(np.arange(self.n_features), [*self.forced_on, *self.forced_off])

    @property
    def fewest_free(self) -> int:
        """How many free features a subset must have."""
        return 0 if len(self.forced_on) else 1

    @property
    def most_free(self) -> int:
        """How many free features a subset may have."""
        return min(len(self.free), (self.max_size or self.n_features) - len(set(self.forced_on)))
