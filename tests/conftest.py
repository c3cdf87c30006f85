import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark data. Tests that need it are skipped without it."""
    if not os.environ.get("KGWELD_DATA"):
        pytest.skip("KGWELD_DATA is not set")
    return Path(os.environ["KGWELD_DATA"])
