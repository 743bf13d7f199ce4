"""Equal values have equal digests in any process, and different ones never do."""

import os
import pickle
import subprocess
import sys

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.properties import SEEDED

from nbparallel._notebook.cache.inventory import Inventory, digest_of_value

ATOMS = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, -0.0, 1.0, "", "a", b"a", "\udc80"])
VALUES = st.recursive(
    ATOMS,
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(ATOMS, inner, max_size=3),
    max_leaves=6,
)


@settings(SEEDED, max_examples=300)
@given(VALUES, VALUES)
def test_digests_are_equal_just_when_the_values_read_the_same(one, other):
    one, other = eval(ascii(one)), eval(ascii(other))
    assert (digest_of_value(one) == digest_of_value(other)) == (repr(one) == repr(other))
    assert digest_of_value(one) == digest_of_value(pickle.loads(pickle.dumps(one)))


def test_a_digest_is_the_same_with_any_order_of_sets():
    source = """
from nbparallel._notebook.cache.inventory import digest_of_value
class Node:
    def __init__(self, name): self.name, self.near = name, set()
    def is_vowel(self): return self.name in {'a', 'e', 'i'}
nodes = [Node(name) for name in 'abcdefg']
for node in nodes: node.near = set(nodes) - {node}
print(digest_of_value([set(nodes), {'x', 'y', 1, ('z', frozenset('pqr'))}]))
"""
    runs = (
        subprocess.check_output(
            [sys.executable, "-c", "\n" * seed + source], env={**os.environ, "PYTHONHASHSEED": str(seed)}
        )
        for seed in (1, 2, 3)
    )
    assert len(set(runs)) == 1


def test_the_bytes_between_two_views_count_and_those_between_fields_do_not():
    a = np.zeros(8)
    before = Inventory({"even": a[::2], "fourth": a[::4]}, {}).digests
    a[1] = 1  # a replay of a write to either view would put it back
    assert Inventory({"even": a[::2], "fourth": a[::4]}, {}).digests != before
    records = np.zeros(3, np.dtype("u1, f8", align=True))
    twin = records.copy()
    twin.view("u1")[1] = 7
    assert digest_of_value(records) == digest_of_value(twin)


def test_a_deep_chain_needs_no_deep_stack():
    chain = []
    for _ in range(20_000):
        chain = [chain]
    assert digest_of_value(chain) != digest_of_value(chain[0])
