import numpy as np
import pytest

import sgpc
from sgpc.graph.patches import Costs, cut_patches
from sgpc.graph.space import Space


@pytest.mark.parametrize("budget", [0, 20_000, 1e9])
def test_threads_change_no_patch_of_a_whole_scan(budget):
    scan = sgpc.simulate(sensor="hdl32")
    scan = scan[scan.valid]
    labels, groups = np.unique(scan.labels, return_inverse=True)
    space, costs = Space(False, None), Costs([32.0] * len(labels), 8, 7, 31)
    one, many = (
        cut_patches(scan.points, groups.astype(np.int32), space, [1024] * len(labels), costs, budget, threads)
        for threads in (1, 4)
    )
    assert all(map(np.array_equal, one, many))
    assert one.counts.sum() == len(scan) and one.counts.max() <= 1024
