import itertools
import math
import random

import numpy as np
import pytest

from nbparallel import tune
from nbparallel.tune._grid import Grid
from nbparallel.tune._space import resolve


def expand(space):
    return list(Grid(space))


def draws(space, count=300):
    return [resolve(space, f"0/{index}", seed_globals=True) for index in range(count)]


def test_each_domain_covers_its_range_and_stays_inside():
    space = {
        "u": tune.uniform(-1, 1),
        "l": tune.loguniform(1e-4, 1),
        "i": tune.randint(2, 5),
        "c": tune.choice(["a", "b"]),
    }
    drawn = {key: [config[key] for config in draws(space)] for key in space}
    assert -1 <= min(drawn["u"]) < -0.9 and 0.9 < max(drawn["u"]) <= 1
    assert {math.floor(math.log10(value)) for value in drawn["l"]} == {-4, -3, -2, -1}
    assert 0.4 < np.mean(np.array(drawn["l"]) < 1e-2) < 0.6
    assert set(drawn["i"]) == {2, 3, 4} and set(drawn["c"]) == {"a", "b"}


def test_grids_multiply_at_any_depth():
    space = {"a": tune.grid_search([1, 2]), "m": {"layers": [8, {"grid_search": [16, 32]}]}, "k": (1, 2)}
    expected = [{"a": a, "m": {"layers": [8, n]}, "k": (1, 2)} for a, n in itertools.product([1, 2], [16, 32])]
    assert expand(space) == expected


def test_options_may_be_spaces_themselves():
    sgd = {"name": "sgd", "momentum": tune.grid_search([0, 0.9])}
    assert len(expand({"optimizer": tune.grid_search([sgd, {"name": "adam"}])})) == 3
    configs = draws({"model": tune.choice([{"depth": tune.randint(1, 3)}, "linear"])})
    assert {repr(config["model"]) for config in configs} == {"{'depth': 1}", "{'depth': 2}", "'linear'"}


def test_sample_from_sees_other_values_in_any_order():
    space = {
        "c": tune.sample_from(lambda config: config["b"] + 1),
        "b": tune.sample_from(lambda spec: spec.config.net.a * 2),
        "net": {"a": tune.uniform(0, 1)},
    }
    assert all(config["c"] == config["net"]["a"] * 2 + 1 for config in draws(space, 5))


def test_sample_from_repeats_with_the_seed_and_leaves_the_global_generators_alone():
    space = {"a": tune.sample_from(lambda _: np.random.rand()), "b": tune.sample_from(random.random)}
    np.random.seed(1)
    first = draws(space, 5)
    assert np.random.rand() == np.random.RandomState(1).rand()
    assert first == draws(space, 5) and len({config["a"] for config in first}) == 5


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: tune.uniform(1, 0), "lower must be less"),
        (lambda: tune.loguniform(-4, 0), "above 0"),
        (lambda: tune.randint(0, 2.5), "whole number"),
        (lambda: tune.choice([]), "at least one"),
        (lambda: tune.grid_search("abc"), "list of values"),
        (lambda: expand({"a": tune.choice([tune.grid_search([1])])}), "inside a choice"),
        (
            lambda: draws({"a": tune.sample_from(lambda s: s["b"]), "b": tune.sample_from(lambda s: s["a"])}),
            "a -> b -> a",
        ),
        (lambda: draws({"a": tune.sample_from(lambda spec: spec.config.typo)}), "no key 'typo'"),
    ],
)
def test_a_bad_space_says_why(make, words):
    with pytest.raises((TypeError, ValueError, AttributeError), match=words):
        make()


@pytest.mark.parametrize(
    ("domain", "values"),
    [
        (tune.quniform(0.1, 0.4, 0.1), {0.1, 0.2, 0.3, 0.4}),
        (tune.qloguniform(1e-4, 3e-4, 1e-4), {1e-4, 2e-4, 3e-4}),
        (tune.qrandint(-7, 6, 3), {-6, -3, 0, 3, 6}),
        (tune.qrandint(0, 3), {0, 1, 2}),
        (tune.lograndint(1, 5), {1, 2, 3, 4}),
        (tune.qlograndint(1, 8, 2), {2, 4, 6, 8}),
        (tune.qrandn(10, 0.4, 5), {10.0}),
    ],
)
def test_a_stepped_domain_gives_each_of_its_multiples_and_no_other(domain, values):
    drawn = {resolve({"x": domain}, str(seed))["x"] for seed in range(300)}
    assert drawn == values and set(map(type, drawn)) == set(map(type, values))


def test_randn_is_normal():
    drawn = [resolve({"x": tune.randn(10, 2)}, str(seed))["x"] for seed in range(1000)]
    assert (np.mean(drawn), np.std(drawn)) == pytest.approx((10, 2), abs=0.2)
