"""Searches for the best subset. A search knows only `score(masks) -> costs`."""

from noisenap_analysis.search.areas import block_areas
from noisenap_analysis.search.genetic import GaSetting
from noisenap_analysis.search.methods import METHODS, search
from noisenap_analysis.search.paper import PaperSchedule, paper_schedule
from noisenap_analysis.search.space import Masks, Space
from noisenap_analysis.search.trials import Score, SearchResult

__all__ = [
    "METHODS",
    "GaSetting",
    "Masks",
    "PaperSchedule",
    "Score",
    "SearchResult",
    "Space",
    "block_areas",
    "paper_schedule",
    "search",
]
