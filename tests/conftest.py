import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real clouds that SGPC_DATA names."""
    if not os.environ.get("SGPC_DATA"):
        pytest.skip("set SGPC_DATA to a folder of real clouds")
    return Path(os.environ["SGPC_DATA"])
