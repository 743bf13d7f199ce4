import pytest
from support.cluster import shared_cluster


@pytest.fixture(scope="module")
def cluster():
    """The head node, which has no CPU, with the settings for connecting to it."""
    cluster = shared_cluster()
    with cluster.environment():
        yield cluster
