import pytest
from support.browser import chromium
from support.fake_nvml import FakeNvml


@pytest.fixture(scope="module")
def nvml(tmp_path_factory):
    return FakeNvml(tmp_path_factory.mktemp("nvml"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched
