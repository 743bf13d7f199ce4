import pytest
from support.offline import loopback_only


@pytest.fixture(scope="module", autouse=True)
def offline(private_temporary_folder):
    with loopback_only():
        yield
