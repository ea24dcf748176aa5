import dataclasses
from functools import cache

import pytest

import sgpc
from sgpc.simulator import SENSORS


@pytest.fixture(scope="session")
def small_scan():
    """small_scan(sensor, **changes): a simulated street from a preset sensor with 500 columns."""

    @cache
    def scan(sensor="hdl32", **changes):
        return sgpc.simulate(1, sensor=dataclasses.replace(SENSORS[sensor], **{"columns": 500, **changes}))

    return scan
