"""Searches for the best subset. A search knows only `score(masks) -> costs`."""

from noisenap_analysis.search.methods import METHODS, search
from noisenap_analysis.search.space import Masks, Space
from noisenap_analysis.search.trials import Score, SearchResult

__all__ = ["METHODS", "Masks", "Score", "SearchResult", "Space", "search"]
