"""Plans that users ask for, and the daily review of every sensor. Both are jobs in the database."""

from noisenap.planner.jobs import Job, get_job, list_jobs
from noisenap.planner.orders import FleetOrder, PlanOrder, change_policy, order_fleet, order_plan

__all__ = ["FleetOrder", "Job", "PlanOrder", "change_policy", "get_job", "list_jobs", "order_fleet", "order_plan"]
