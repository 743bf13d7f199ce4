import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Searches write under the working folder."""
    monkeypatch.chdir(tmp_path)
