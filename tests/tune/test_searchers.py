import math
import random
import shutil
import statistics

import hyperopt
import optuna
import pytest
from hyperopt import hp
from nbparallel.tune.suggest.hyperopt import HyperOptSearch

from nbparallel import tune
from nbparallel.tune.search.optuna import OptunaSearch

pytestmark = pytest.mark.usefixtures("runtime")


def hyperopt_search(**options):
    return HyperOptSearch({"x": hp.uniform("x", -10, 10)}, n_initial_points=10, **options)


def optuna_search(**options):
    return OptunaSearch({"x": optuna.distributions.FloatDistribution(-10, 10)}, **options)


each_searcher = pytest.mark.parametrize("make", [hyperopt_search, optuna_search])


def bowl(config):
    return {"loss": abs(config["x"] - 3), "gain": -abs(config["x"] - 3)}


def xs(results):
    return [trial.config["x"] for trial in results]


def losses_of_hyperopt_alone(count):
    def suggest(ids, domain, trials, _):
        seed = random.Random(f"0/{ids[0]}").getrandbits(31)
        return hyperopt.tpe.suggest(ids, domain, trials, seed, n_startup_jobs=10)

    trials, space = hyperopt.Trials(), {"x": hp.uniform("x", -10, 10)}
    hyperopt.fmin(lambda config: bowl(config)["loss"], space, suggest, count, trials=trials, verbose=False)
    return trials.losses()


each_goal = pytest.mark.parametrize("goal", [{"metric": "loss", "mode": "min"}, {"reward_attr": "gain"}])


@each_goal
def test_hyperopt_chooses_as_it_does_on_its_own(goal):
    results = tune.run(bowl, search_alg=hyperopt_search(max_concurrent=1, **goal), num_samples=40, seed=0)
    assert list(results.df.loss) == losses_of_hyperopt_alone(40)
    assert results.best_result["loss"] == results.df.loss.min()


@each_goal
def test_optuna_closes_in_on_the_best(goal):
    results = tune.run(bowl, search_alg=optuna_search(max_concurrent=1, **goal), num_samples=40, seed=0)
    assert statistics.median(results.df.loss[-15:]) < 2.5  # at random it is 5
    assert results.best_result["loss"] == results.df.loss.min()


@each_searcher
def test_a_seed_repeats_it_and_more_samples_build_on_what_it_learnt(make):
    searcher = make(metric="loss", mode="min", max_concurrent=1)
    first = xs(tune.run(bowl, search_alg=searcher, num_samples=30, seed=1, name="a"))
    assert xs(tune.run(bowl, search_alg=searcher, num_samples=12, seed=1)) == first[:12]
    results = tune.run(bowl, search_alg=searcher, num_samples=60, name="a")
    assert xs(results)[:30] == first and len(set(xs(results))) == 60
    assert statistics.median(results.df.loss[30:]) < 3.5


@each_searcher
def test_searched_keys_override_the_config_and_the_rest_pass_through(make):
    config = {"x": 99, "fixed": [1], "drawn": tune.randint(0, 9), "twice": tune.sample_from(lambda c: 2 * c["x"])}
    for trial in tune.run(bowl, config, search_alg=make(), num_samples=3, metric="loss", mode="min"):
        seen = trial.last_result["config"]
        assert abs(seen["x"]) <= 10 and seen["fixed"] == [1] and seen["drawn"] < 9 and seen["twice"] == 2 * seen["x"]


@each_searcher
def test_it_survives_failures_and_nan_and_a_deleted_trial(make):
    def train(config):
        assert config["x"] > -5
        return {"loss": math.nan if config["x"] < 0 else config["x"]}

    options = {"search_alg": make(max_concurrent=1), "metric": "loss", "mode": "min", "seed": 0, "name": "a"}
    first = tune.run(train, num_samples=20, **options)
    assert first.errors and 0 <= first.best_config["x"] < 3
    shutil.rmtree(first[4].path)
    assert len(tune.run(train, num_samples=22, **options)) == 22


@pytest.mark.parametrize("searcher", [HyperOptSearch, OptunaSearch])
def test_with_no_space_it_searches_the_domains_in_the_config(searcher):
    config = {
        "x": tune.loguniform(0.1, 10),
        "net": {
            "depth": tune.randint(1, 4),
            "fixed": [1, 2],
            "sizes": tune.choice([(8, 8), {"n": tune.uniform(1, 2)}]),
        },
        "act": tune.choice([abs, max]),
    }
    results = tune.run(bowl, config, search_alg=searcher(), num_samples=25, metric="loss", mode="min", seed=0)
    nets = [trial.config["net"] for trial in results]
    assert all(0.1 <= x <= 10 for x in xs(results)) and {trial.config["act"] for trial in results} == {abs, max}
    assert {net["depth"] for net in nets} == {1, 2, 3} and all(type(net["depth"]) is int for net in nets)
    assert all(net["fixed"] == [1, 2] and (net["sizes"] == (8, 8) or 1 <= net["sizes"]["n"] <= 2) for net in nets)


def test_hyperopt_takes_nested_and_conditional_spaces():
    space = {"x": hp.quniform("x", 0, 5, 1), "m": {"kind": hp.choice("k", ["a", {"n": hp.randint("n", 3)}])}}
    options = {"search_alg": HyperOptSearch(space, "loss", "min", n_initial_points=5), "name": "a", "seed": 0}
    tune.run(bowl, {"m": {"fixed": 1}}, num_samples=8, **options)
    models = [trial.config["m"] for trial in tune.run(bowl, {"m": {"fixed": 1}}, num_samples=14, **options)]
    assert {type(model["kind"]) for model in models} == {str, dict} and all(model["fixed"] == 1 for model in models)


def test_optuna_takes_a_function_and_a_sampler_that_runs_out():
    def space(trial):
        trial.suggest_categorical("x", [1, 2, 3, 4, 5])
        return {"fixed": 1}

    searcher = OptunaSearch(
        space, "loss", "min", sampler=optuna.samplers.GridSampler({"x": [1, 2, 3, 4, 5]}), max_concurrent=1
    )
    tune.run(bowl, search_alg=searcher, num_samples=2, name="a")
    results = tune.run(bowl, search_alg=searcher, num_samples=50, name="a")
    assert sorted(xs(results)) == [1, 2, 3, 4, 5] and results.best_config == {"x": 3, "fixed": 1}


def test_a_scheduler_and_a_searcher_may_follow_different_metrics():
    def train(config):
        while True:
            yield {"x": config["x"], **bowl(config)}

    scheduler = tune.ASHAScheduler(metric="x", mode="min", max_t=4)
    searcher = hyperopt_search(reward_attr="gain", max_concurrent=1)
    df = tune.run(train, search_alg=searcher, scheduler=scheduler, num_samples=30, seed=0).df
    assert df.training_iteration[df.x.idxmin()] == 4 and df.training_iteration[df.loss.idxmin()] == 1
    assert list(df.loss) == losses_of_hyperopt_alone(30)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"config": {"x": hp.uniform("x", 0, 1)}}, "Give that space to its searcher"),
        ({"search_alg": OptunaSearch()}, "nothing to search"),
        ({"search_alg": HyperOptSearch({"x": 1})}, "only constants"),
        ({"search_alg": OptunaSearch({"x": hp.uniform("x", 0, 1)})}, "hyperopt"),
        ({"search_alg": OptunaSearch(), "config": {"x": tune.grid_search([1])}}, "Use choice"),
        ({"search_alg": hyperopt_search(), "config": {"k": tune.grid_search([1])}}, "cannot follow"),
    ],
)
def test_a_space_that_does_not_fit_its_searcher_says_why(options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        tune.run(bowl, metric="loss", mode="min", **options)


@pytest.mark.parametrize("kind", [tune.HyperOptSearch, tune.OptunaSearch])
def test_searchers_take_stepped_domains_and_points_to_start_from(kind):
    space = {
        "q": tune.quniform(0, 1, 0.1),
        "n": {"size": tune.qlograndint(2, 64, 2), "shift": tune.randn(5, 1)},
        "shape": tune.choice([(1, 2), (3, 4)]),
        "fixed": 1,
    }
    point = {"q": 0.3, "n": {"size": 8, "shift": 4.5}, "shape": (3, 4)}
    options = {"n_initial_points": 2} if kind is tune.HyperOptSearch else {}
    searcher = tune.ConcurrencyLimiter(kind(points_to_evaluate=[point, {"q": 0.7}], **options), 2, batch=True)
    for samples in (3, 6):  # the second continues the first
        results = tune.run(lambda c: c["q"], space, search_alg=searcher, mode="max", num_samples=samples, name="s")
    assert results[0].config == {**point, "fixed": 1} and results[1].config["q"] == 0.7
    assert 0.3 in (results[0]._memo.get("point") or results[0]._memo["params"]).values()
    assert set(results.df["config/q"]) <= {n / 10 for n in range(11)}
    assert set(results.df["config/n/size"]) <= set(range(2, 65, 2)) and results.df["config/n/shift"].nunique() == 6


def test_optuna_learns_from_several_metrics():
    told = []

    class Listening(optuna.samplers.RandomSampler):
        def after_trial(self, study, trial, state, values):
            told.append(([direction.name for direction in study.directions], values))

    def define(trial):
        trial.suggest_int("x", 0, 100)

    searcher = tune.OptunaSearch(define, ["loss", "gain"], ["min", "max"], [{"x": 7}], sampler=Listening())
    config = tune.TuneConfig(search_alg=tune.ConcurrencyLimiter(searcher, 1), num_samples=3)
    grid = tune.Tuner(lambda c: {"loss": c["x"], "gain": 2 * c["x"]}, tune_config=config).fit()
    xs = grid.df["config/x"].tolist()
    assert xs[0] == 7 and told == [(["MINIMIZE", "MAXIMIZE"], [x, 2 * x]) for x in xs]
    assert grid.get_best_result("gain", "max").config["x"] == max(xs)
    with pytest.raises(ValueError, match="Give metric="):
        grid.get_best_result()
