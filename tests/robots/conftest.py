from dataclasses import replace

import pytest

from sgpc.simulator import SENSORS, World


@pytest.fixture(scope="session")
def drive():
    """Four small posed scans, with moving and parked agents."""
    world, sensor = World(1), replace(SENSORS["vlp16"], columns=500, missed="omit", with_ring=False, with_time=False)
    return [world.scan(world.pose_at(20 + 2 * n), n / 10, sensor=sensor).without("instance") for n in range(4)]


@pytest.fixture(scope="session")
def scan(drive):
    return replace(drive[0].without("intensity"), pose=None)
