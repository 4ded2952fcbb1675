"""What several plugins go by when they state their promise."""

from automlk import plugin


def is_small_table(examples: plugin.Examples, view: plugin.View) -> bool:
    """There, trials are cheap and noise is high, so a blend gains most from simple kernels of different kinds."""
    return view.kind in (plugin.TABLE, plugin.VECTORS) and len(examples) <= 1000
