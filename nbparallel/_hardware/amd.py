"""AMD's cards, which NVML cannot see. Their driver lists them in sysfs.

ROCm narrows them twice. ROCR_VISIBLE_DEVICES picks from the machine's cards. HIP_VISIBLE_DEVICES, or without it
CUDA_VISIBLE_DEVICES, picks from what is left, by position.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

ROOT = Path("/")


def has_driver() -> bool:
    return (ROOT / "dev/kfd").exists()


def _is_usable_card(node: Path) -> bool:
    """CPUs are nodes too. A container lists all of the host's cards, but can open only its own."""
    with contextlib.suppress(OSError):
        found = dict(re.findall(r"(\w+) (\d+)", (node / "properties").read_text()))
        device = ROOT / f"dev/dri/renderD{found.get('drm_render_minor')}"
        return found.get("simd_count", "0") != "0" and os.access(device, os.R_OK | os.W_OK)
    return False


def count(environment: Mapping[str, str]) -> int:
    """How many cards HIP has to pick from."""
    if not os.access(ROOT / "dev/kfd", os.R_OK | os.W_OK):
        return 0
    cards = sum(map(_is_usable_card, ROOT.glob("sys/class/kfd/kfd/topology/nodes/*")))
    if (setting := environment.get("ROCR_VISIBLE_DEVICES")) is None:
        return cards

    def is_valid(token: str) -> bool:
        return token.startswith("GPU-") or (token.isdecimal() and int(token) < cards)

    return min(cards, len(set(itertools.takewhile(is_valid, map(str.strip, setting.split(","))))))
