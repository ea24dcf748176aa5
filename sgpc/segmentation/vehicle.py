"""Which cells of a street scan are the sensor's own vehicle. The network has seen none, and calls it a car or a person.

The sensor is taken to be above the origin. Lengths are in metres, and distances from it are horizontal.
"""

import numpy as np

from sgpc.segmentation.cells import centroids

# Labels of SemanticKITTI.
GROUND = (40, 44, 48, 49, 72)
VEHICLES = (10, 11, 15, 18, 20)

MOUNT_REACH = 0.6  # Whatever is this near, and is not ground, carries the sensor.
MOUNT_HEIGHT = 1.0  # The mount ends within this above and below the origin.
BODY_NEAR = 1.5  # A part of the body begins within this distance,
BODY_REACH = 3.0  # and ends within this one.
PANEL_HEIGHT = 0.4  # A roof or a bonnet spans less, and may begin farther out.
GROUND_REACH = 15.0  # The ground's level is taken from within this distance.
GROUND_MARGIN = 0.2  # What begins within twice this of the ground stands on it.
TALLEST = 2.5  # The vehicle ends within this above the ground, or with the mount if that is higher.
COLUMN_WIDTH = 0.25  # Cells in touching columns are one part.
LEAST_GROUND = 0.1  # Share of a scan's cells. With less, the sensor is not in a street.
CROWDING = 2  # Near a sensor, cells hold this many times the points of the others.


def own_vehicle(cells: np.ndarray, is_ground: np.ndarray, is_vehicle: np.ndarray) -> np.ndarray:
    """(N,) bool. The masks are what the network took the cells for."""
    x, y, z = centroids(cells)
    reach = np.hypot(x, y)
    is_near = reach < BODY_REACH
    if is_near.all() or not is_near.any():
        return np.zeros(len(cells), bool)
    is_own = (reach < MOUNT_REACH) & (np.abs(z) < MOUNT_HEIGHT) & ~is_ground
    around = is_ground & ~is_near & (reach < GROUND_REACH)
    if is_ground.mean() < LEAST_GROUND or not around.any():
        # On a bench or in a room, walls and furniture enclose the sensor as a car's body would.
        has_sensor = cells["count"][is_near].mean() > CROWDING * cells["count"][~is_near].mean()
        return (is_own | is_vehicle) & has_sensor

    ground = np.median(z[around])
    is_raised = (z > ground + GROUND_MARGIN) & (z < max(ground + TALLEST, MOUNT_HEIGHT))
    rows = np.flatnonzero(is_raised & (reach < BODY_REACH + 2 * COLUMN_WIDTH))
    parts = _parts(x[rows], y[rows])
    for part in np.unique(parts):
        own = rows[parts == part]
        is_off_the_ground = z[own].min() > ground + 2 * GROUND_MARGIN and reach[own].max() < BODY_REACH
        if is_off_the_ground and (reach[own].min() < BODY_NEAR or np.ptp(z[own]) < PANEL_HEIGHT):
            is_own[own] = True
    return is_own


def _parts(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Connected components: places in touching columns get the same number."""
    side = 2 * int(BODY_REACH / COLUMN_WIDTH + 4)  # With an empty border.
    across, along = (np.floor(axis / COLUMN_WIDTH).astype(int) + side // 2 for axis in (x, y))
    columns = across * side + along
    numbers = np.zeros(side * side, int)
    taken = np.unique(columns)
    numbers[taken] = taken
    neighbours = taken[:, None] + (np.arange(-1, 2)[:, None] * side + np.arange(-1, 2)).ravel()
    while not np.array_equal(largest := numbers[neighbours].max(1), numbers[taken]):
        numbers[taken] = largest
    return numbers[columns]
