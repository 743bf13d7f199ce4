import re

import pytest
from support.browser import Jupyter, Tab, chromium
from support.fake_nvml import FakeNvml, card


@pytest.fixture(scope="module")
def nvml(tmp_path_factory):
    return FakeNvml(tmp_path_factory.mktemp("nvml"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory, nvml):
    nvml.show(card("GPU-1"))
    with Jupyter(tmp_path_factory.mktemp("jupyter"), nvml.environment) as server:
        yield server


@pytest.fixture
def open_notebook(browser, jupyter, request):
    tabs = []

    def open_notebook(cells, application=None):
        name = f"{re.sub(r'[^a-z]', '_', request.node.name[-40:])}.ipynb"
        jupyter.write_notebook(name, cells)
        tabs.append(Tab(browser, jupyter, name, application))
        return tabs[-1]

    yield open_notebook
    for tab in tabs:
        tab.page.close()
