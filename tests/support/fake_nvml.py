"""GPUs for tests: a small C library that stands in for the driver's, behind the real binding."""

import os
import subprocess
from pathlib import Path

UNSUPPORTED = -1


def card(uuid, name="Fake T4", use=0, used=10**9, total=16 * 10**9, heat=40, milliwatts=30_000):
    """A UUID or a name of "-" is unsupported."""
    return f"{uuid},{name},{use},{used},{total},{heat},{milliwatts}\n"


class FakeNvml:
    """Processes that start with `environment` see the cards last given to `show`; before that, no driver."""

    def __init__(self, folder):
        source, self._cards = Path(__file__).with_suffix(".c"), folder / "cards"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "libnvidia-ml.so.1", source], check=True)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("CUDA_")}
        libraries = os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))
        self.environment.update(FAKE_NVML=str(self._cards), LD_LIBRARY_PATH=libraries)

    def show(self, *cards):
        draft = self._cards.with_suffix(".new")
        draft.write_text("".join(cards))
        draft.replace(self._cards)
