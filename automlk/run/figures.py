"""Scores and times as the terminal and the pages write them."""


def number(value: float) -> str:
    """Four decimals for rates, and four digits for other sizes."""
    return (
        f"{value:.4f}"
        if value == 0 or 1e-3 <= abs(value) < 10
        else f"{value:,.0f}"
        if 1e3 <= abs(value) < 1e9
        else f"{value:.4g}"
    )


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02d} s" if minutes else f"{seconds:.1f} s" if seconds < 10 else f"{rest} s"
