"""Points as three fields, for clouds that no spinning sensor explains."""

import numpy as np

from sgpc.codecs.attributes import FieldChain
from sgpc.codecs.columns import Surroundings
from sgpc.codecs.grid import from_grid, to_grid, whole_steps
from sgpc.tolerance import Bound


def code_cartesian(chain: FieldChain, bound: Bound | None) -> np.ndarray:
    cloud, stream = chain.cloud, chain.parts["points"]
    source, errors = cloud.points, [0.0] * 3
    if bound:
        numbers = to_grid(source, cloud.grid)
        stream.uint(on_grid := numbers is not None)
        if not cloud.valid.all():
            pass
        elif numbers is not None and cloud.grid:
            errors = whole_steps(bound, cloud.grid.scale)
        else:
            errors = bound.per_axis.tolist()
        source = source if numbers is None else numbers
    elif on_grid := stream.uint(1):
        source = np.empty((0, 3), np.int64)
    guides, axes = (), {}
    for axis in (2, 0, 1):
        choices = [Surroundings(), Surroundings(guides=guides)]
        axes[axis], column = chain.code(stream, np.ascontiguousarray(source[:, axis]), choices, errors[axis])
        guides = guides if column is None else (column, *guides[:1])
    points = np.stack([axes[axis] for axis in range(3)], axis=1)
    return from_grid(points, cloud.grid) if on_grid else points
