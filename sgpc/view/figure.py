"""A Matplotlib figure that needs no display."""

from typing import Any

from sgpc.extras import require

DPI = 100


def new_figure(width: float, height: float, extra: str = "view") -> Any:
    """Sizes are in inches. `extra` is the one to name if Matplotlib is missing."""
    require("matplotlib", extra)
    from matplotlib.figure import Figure

    return Figure((width, height), DPI, layout="constrained")
