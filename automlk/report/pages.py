"""Filling a template and writing the page."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from automlk.evaluation.metrics import METRICS
from automlk.files import atomic
from automlk.run.figures import duration, number


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("automlk.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number=lambda value: number(value).replace("-", "−"),
        duration=duration,
        grouped="{:,}".format,
        percent=percent,
    )
    environment.globals["metrics"] = METRICS
    return environment


def percent(share: float) -> str:
    """With a decimal near the ends, so that a rare event is not shown as none."""
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.095 else f"{share:.0%}"


def write_page(path: Path, template: str, **content: Any) -> Path:
    text = _environment().get_template(template).render(content)
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")
    return path
