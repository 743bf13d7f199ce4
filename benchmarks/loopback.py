"""Keeps Ray, Dask and the like from contacting anything but this machine."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """Enter this before importing Ray. Processes started inside it inherit the settings.

    Even with usage statistics off, a Ray head node asks cloud metadata addresses where it runs, unless
    it finds ~/ray_bootstrap_config.yaml. So HOME becomes a scratch folder that holds one.
    """
    with tempfile.TemporaryDirectory(prefix="home") as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")
        settings = {
            "HOME": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Ray then binds to 127.0.0.1, on Linux too
        }
        with mock.patch.dict(os.environ, settings):
            yield
