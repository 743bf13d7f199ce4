"""Everything at once. For a long run: CHAOS_SEED=7 CHAOS_ROUNDS=500 pytest tests/local/test_chaos.py --timeout 0"""

import ast
import os

import pytest
from support import programs

pytestmark = pytest.mark.slow

SEED, ROUNDS = int(os.environ.get("CHAOS_SEED", 1)), int(os.environ.get("CHAOS_ROUNDS", 8))


@pytest.mark.parametrize("portable", ["0", "1"], ids=["local", "portable"])
def test_every_ref_ends_right_and_the_store_ends_empty(portable):
    rounds = ROUNDS // 4 if portable == "1" else ROUNDS
    source = f"from support import chaos; print(chaos.main({SEED}, {rounds}))"
    printed = programs.run(source, seconds=150 + 5 * rounds, NBPARALLEL_PORTABLE=portable)
    counts = ast.literal_eval(printed.splitlines()[-1])
    assert all(counts.get(kind) for kind in ("values", "errors", "interrupts", "kills")), counts
