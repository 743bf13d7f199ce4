"""The schedulers on simulated curves, with no runtime."""

import math
import random
from collections import Counter, deque

import pytest

from nbparallel import tune
from nbparallel.tune._objective import Objective
from nbparallel.tune.schedulers._base import Member, Verdict

MAX = Objective("acc", "max")


def simulate(judge, curves, slots=2):
    """Run curves of rows, a few at a time, and give the number of steps that each made."""
    waiting, running, steps = deque(curves), deque(), Counter()
    while waiting or running:
        while waiting and len(running) < slots:
            running.append(waiting.popleft())
        name = running.popleft()
        steps[name] += 1
        if judge.on_result(name, curves[name][steps[name] - 1]) != Verdict.STOP and steps[name] < len(curves[name]):
            running.append(name)
    return steps


def rising(ceiling, length=20, **more):
    return [
        {"training_iteration": t, "acc": ceiling * (1 - 0.7**t), **{key: f(t) for key, f in more.items()}}
        for t in range(1, length + 1)
    ]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("brackets", [1, 3])
@pytest.mark.parametrize(("mode", "pick"), [("max", max), ("min", min)])
def test_asha_keeps_the_best_for_under_half_the_budget(seed, brackets, mode, pick):
    rng = random.Random(seed)
    ceilings = {str(index): rng.random() for index in range(60)}
    judge = tune.ASHAScheduler(max_t=20, brackets=brackets)._judge(Objective("acc", mode), seed)
    steps = simulate(judge, {name: rising(ceiling, 30) for name, ceiling in ceilings.items()})
    assert steps[pick(ceilings, key=ceilings.get)] == 20 == max(steps.values())
    assert steps.total() < 60 * 20 / 2


def test_asha_stops_only_at_rungs_and_not_before_the_grace_period():
    judge = tune.ASHAScheduler(max_t=20, grace_period=3, reduction_factor=2)._judge(MAX, 0)
    rng = random.Random(0)
    noisy = {str(i): [{"training_iteration": t, "acc": rng.random()} for t in range(1, 21)] for i in range(80)}
    assert set(simulate(judge, noisy).values()) == {3, 6, 12, 20}


def test_further_brackets_spare_some_trials_the_first_cut():
    curves = {str(index): rising(1 - index / 100) for index in range(100)}
    steps = simulate(tune.ASHAScheduler(max_t=20, brackets=2)._judge(MAX, 0), curves, slots=1)
    counts = Counter(steps.values())
    assert counts[1] > counts[4] > 10


def test_asha_counts_in_fractions_of_a_second():
    judge = tune.ASHAScheduler("time_total_s", max_t=0.9, grace_period=0.25, reduction_factor=2)._judge(MAX, 0)
    curves = {name: rising(top, time_total_s=lambda t: t * 0.11) for name, top in [("good", 1), ("poor", 0.5)]}
    assert simulate(judge, curves, slots=1) == {"good": 9, "poor": 3}


@pytest.mark.parametrize("mode", ["max", "min"])
def test_asha_ranks_nan_last_and_lets_ties_go_on(mode):
    judge = tune.ASHAScheduler(max_t=20)._judge(Objective("acc", mode), 0)
    curves = {"a": rising(0.1), "nan": rising(math.nan), "b": rising(0.1), "c": rising(0.1)}
    assert simulate(judge, curves, slots=1) == {"a": 20, "nan": 1, "b": 20, "c": 20}


def test_asha_waits_for_a_metric_that_comes_now_and_then():
    def sparse(top):
        return [row if row["training_iteration"] % 3 == 0 else {**row, "acc": None} for row in rising(top, 30)]

    judge = tune.ASHAScheduler(max_t=20)._judge(MAX, 0)
    assert simulate(judge, {"good": sparse(1), "poor": sparse(0.5)}, slots=1) == {"good": 20, "poor": 3}


def test_asha_forgets_rows_that_were_taken_back():
    judge = tune.ASHAScheduler(max_t=20)._judge(MAX, 0)
    judge.on_result("lucky", {"training_iteration": 1, "acc": 9})
    judge.forget("lucky")
    assert judge.on_result("other", {"training_iteration": 1, "acc": 1}) == Verdict.CONTINUE


def breeder(**settings):
    settings.setdefault("hyperparam_mutations", {"lr": tune.loguniform(1e-3, 1)})
    return tune.PopulationBasedTraining("training_iteration", perturbation_interval=2, **settings)._judge(MAX, 0)


def population(scores, **config):
    return [Member(str(i), {"lr": 1.0 + i, **config}, [{"acc": score}]) for i, score in enumerate(scores)]


def test_pbt_pauses_once_in_each_interval_after_the_burn_in():
    judge = breeder(burn_in_period=3)
    paused = [row["training_iteration"] for row in rising(1, 9) if judge.on_result("a", row) == Verdict.PAUSE]
    assert paused == [3, 4, 6, 8]


def test_pbt_gives_the_worst_quantile_a_varied_config_of_the_best():
    exploits = breeder(resample_probability=0).on_all_paused(population([5, math.nan, 3, 9, 1, 4, 8, 6]))
    assert {exploit.trial_id for exploit in exploits} == {"1", "4"}
    for _, donor, config in exploits:
        assert donor in ("3", "6") and round(config["lr"] / (1 + int(donor)), 6) in (0.8, 1.2)


def test_pbt_steps_along_lists_keeps_integers_and_leaves_the_donor_alone():
    def explore(config):
        config["net"]["seen"] = True
        return config

    mutations = {"net": {"width": [8, 16, 32, 64], "batch": lambda: 1}}
    judge = breeder(hyperparam_mutations=mutations, resample_probability=0, custom_explore_fn=explore)
    members = population(range(40), net={"width": 16, "batch": 100})
    nets = [exploit.config["net"] for exploit in judge.on_all_paused(members)]
    assert {net["width"] for net in nets} == {8, 32} and {net["batch"] for net in nets} == {80, 120}
    assert all(net["seen"] for net in nets) and members[-1].config["net"] == {"width": 16, "batch": 100}


def test_pbt_copies_no_one_who_has_diverged():
    assert breeder().on_all_paused(population([math.nan] * 4)) == []
    assert breeder().on_all_paused(population([1])) == []


def test_pbt_beats_its_starting_population_on_a_simulated_curve():
    def final_scores(judge):
        rates, scores = {str(i): 0.01 * (i + 1) for i in range(8)}, dict.fromkeys(map(str, range(8)), 0.0)
        for generation in range(10):
            scores = {name: score + rates[name] * (2 - rates[name]) for name, score in scores.items()}
            members = [Member(name, {"lr": rates[name]}, [{"acc": scores[name]}] * (generation + 1)) for name in rates]
            for name, donor, config in judge.on_all_paused(members):
                rates[name], scores[name] = config["lr"], scores[donor]
        return scores.values()

    assert max(final_scores(breeder())) > 1.2 * max(final_scores(breeder(quantile_fraction=0)))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: tune.ASHAScheduler(max_t=2, grace_period=3), "at most max_t"),
        (lambda: tune.ASHAScheduler(reduction_factor=1), "more than 1"),
        (lambda: tune.ASHAScheduler(mode="maximum"), '"max" or "min"'),
        (lambda: tune.ASHAScheduler(metric="a", reward_attr="b"), "not both"),
        (lambda: tune.PopulationBasedTraining(), "Give hyperparam_mutations"),
        (lambda: tune.PopulationBasedTraining(hyperparam_mutations={"lr": 0.1}), r"\['lr'\] must be a list"),
    ],
)
def test_bad_settings_say_why(make, words):
    with pytest.raises((TypeError, ValueError), match=words):
        make()


@pytest.mark.parametrize(("mode", "stopped"), [("max", {"e": 3}), ("min", {"d": 3, "f": 3})])
def test_the_median_rule_stops_a_trial_behind_the_others_means(mode, stopped):
    levels = {"a": 1, "b": 5, "c": 3, "d": 4, "e": 2, "f": 9}
    curves = {name: [{"training_iteration": t, "acc": acc} for t in range(1, 7)] for name, acc in levels.items()}
    rule = tune.MedianStoppingRule("training_iteration", grace_period=3)
    assert simulate(rule._judge(Objective("acc", mode), 0), curves, slots=1) == dict.fromkeys(levels, 6) | stopped


def test_asha_may_let_its_best_trials_run_on():
    judge = tune.ASHAScheduler(max_t=4, stop_last_trials=False)._judge(MAX, 0)
    assert simulate(judge, {"good": rising(2), "bad": rising(1)}) == {"good": 20, "bad": 1}
