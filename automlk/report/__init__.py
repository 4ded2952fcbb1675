"""Self-contained HTML pages: the report of a run, and the comparison of two."""

from automlk.report.compared import write_comparison
from automlk.report.single import ensure_report

__all__ = ["ensure_report", "write_comparison"]
