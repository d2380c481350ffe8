"""A span's findings for one sensor or many, and the charts that the report and the dashboard both draw."""

from noisenap.reports.report import Report, make_report, report_headers, report_html

__all__ = ["Report", "make_report", "report_headers", "report_html"]
