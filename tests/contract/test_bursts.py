"""Calls that differ only in their numbers take a shorter way. What changes between two of them still counts."""

import os
import random

import pytest

from nbparallel._api.seeding import streams
from nbparallel._values.libraries.random import GENERATOR


@pytest.fixture
def count(runtime_kind):
    return 40 if runtime_kind == "ray" else 600


@pytest.mark.parametrize("on_actor", [False, True])
def test_each_call_sees_the_globals_variables_and_folder_of_its_moment(api, count, on_actor, monkeypatch, tmp_path):
    source = """
def see(number):
    return number, level, os.environ["BURST_LEVEL"], os.path.basename(os.getcwd())
"""
    scope = {"os": os, "level": 0, "__name__": "__main__"}
    exec(source, scope)
    see = scope["see"]

    class Seer:
        def at(self, number):
            return see(number)

    monkeypatch.setenv("BURST_LEVEL", "0")
    task, refs, expected = api.remote(Seer).remote().at if on_actor else api.remote(see), [], []
    for number in range(count):
        step = number * 4 // count
        (tmp_path / str(step)).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / str(step))
        os.environ["BURST_LEVEL"] = str(number * 3 // count)
        scope["level"] = 0 if on_actor else number * 5 // count
        refs.append(task.remote(number))
        expected.append(see(number))
    assert api.get(refs) == expected


def test_arguments_keep_their_types_and_a_wrong_number_of_them_is_refused(api, count):
    show = api.remote(lambda value, other=None: repr((value, other)))
    values = [0, True, None, 1.0, -0.0, float("nan"), 1j, 1 << 200, "text", [1]] * (count // 10)
    assert api.get([show.remote(value) for value in values]) == [repr((value, None)) for value in values]
    assert api.get(show.remote(1, other=2)) == "(1, 2)"
    with pytest.raises(TypeError, match="too many"):
        show.remote(1, 2, 3)


def test_a_seed_in_the_middle_of_a_burst_makes_the_rest_repeat(api, count):
    draw = api.remote(lambda number: random.random())

    def numbers():
        GENERATOR.scatter()
        streams.restart()
        refs = []
        for number in range(count):
            if number == count // 2:
                random.seed(1)
            refs.append(draw.remote(number))
        return api.get(refs)[count // 2 :]

    first = numbers()
    assert len(set(first)) == len(first)
    assert numbers() == first
