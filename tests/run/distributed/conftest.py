import pytest

from kgweld.engines.spilling import SpillingEngine


@pytest.fixture
def engine(tmp_path_factory):
    """Parts so small that a few hundred rows make several."""
    return SpillingEngine(tmp_path_factory.mktemp("scratch"), 1 << 30, part_rows=400, small_rows=100)
