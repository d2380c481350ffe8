"""When a sensor should be awake, and what its days were like although it slept."""

from noisenap_analysis.estimation import CONTEXT_DAYS
from noisenap_analysis.plans.estimates import estimate_days, estimate_span, estimate_span_and_days
from noisenap_analysis.plans.figures import DayEstimate, SpanEstimate
from noisenap_analysis.plans.history import between_dates, count_complete_days
from noisenap_analysis.plans.lifecycle import Decision, review
from noisenap_analysis.plans.make import make_plan
from noisenap_analysis.plans.plan import LDEN_LIMIT_DB, Plan, Quality, load_plan, read_plan
from noisenap_analysis.plans.policy import Life, Policy, audit_dates, full_day_spans
from noisenap_analysis.plans.request import PlanRequest
from noisenap_analysis.plans.times import blocks_of, times_of

__all__ = [
    "CONTEXT_DAYS",
    "LDEN_LIMIT_DB",
    "DayEstimate",
    "Decision",
    "Life",
    "Plan",
    "PlanRequest",
    "Policy",
    "Quality",
    "SpanEstimate",
    "audit_dates",
    "between_dates",
    "blocks_of",
    "count_complete_days",
    "estimate_days",
    "estimate_span",
    "estimate_span_and_days",
    "full_day_spans",
    "load_plan",
    "make_plan",
    "read_plan",
    "review",
    "times_of",
]
