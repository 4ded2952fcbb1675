"""Self-contained HTML pages: the report of a run, and the comparison of two."""

from automlk.report.compared import write_comparison

__all__ = ["write_comparison"]
