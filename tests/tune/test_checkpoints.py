"""Going on from a checkpoint: after a failure, after a stop, and under PBT."""

import json
import os
import time
from pathlib import Path

import numpy as np
import pytest
from support import eventually

from nbparallel import tune

pytestmark = [pytest.mark.usefixtures("runtime"), pytest.mark.slow]
STEPS = 8


def work(config, step, total):
    """One step. The first try of step 5 fails or hangs, if the config says so."""
    with open("steps.log", "a") as log:
        log.write(f"{step} ")
    if step == 5 and config.get("trouble") and not os.path.exists("troubled"):
        Path("troubled").touch()
        time.sleep(1000) if config["trouble"] == "hang" else os._exit(1)
    return step, total + config.get("rate", 1)


def saves_before_yield(config):
    step, total = tune.get_checkpoint() or (0, 0)
    while step < STEPS:
        step, total = work(config, step + 1, total)
        tune.save_checkpoint((step, total))
        yield {"step": step, "total": total}


def saves_after_yield(config):
    step, total = tune.get_checkpoint() or (0, 0)
    for number in range(step + 1, STEPS + 1):
        step, total = work(config, number, total)
        yield {"step": step, "total": total}
        tune.save_checkpoint((step, total))


def saves_after_report(config):
    step, total = tune.get_checkpoint() or (0, 0)
    while step < STEPS:
        step, total = work(config, step + 1, total)
        tune.report(step=step, total=total)
        tune.save_checkpoint((step, total))


def saves_files(config, checkpoint_dir=None):
    step, total = json.loads(Path(checkpoint_dir, "deep/state").read_text()) if checkpoint_dir else (0, 0)
    while step < STEPS:
        step, total = work(config, step + 1, total)
        with tune.checkpoint_dir(step=step) as folder:
            Path(folder, "deep").mkdir()
            Path(folder, "deep/state").write_text(json.dumps([step, total]))
        tune.report(step=step, total=total)


class SavesState(tune.Trainable):
    def setup(self, config):
        self.state = 0, 0

    def step(self):
        step, total = self.state = work(self.config, self.state[0] + 1, self.state[1])
        return {"step": step, "total": total, "done": step == STEPS}

    def save_checkpoint(self, checkpoint_dir):
        return {"state": self.state}

    def load_checkpoint(self, checkpoint):
        self.state = checkpoint["state"]


class SavesPath(SavesState):
    def save_checkpoint(self, checkpoint_dir):
        (path := Path(checkpoint_dir, "state.json")).write_text(json.dumps(self.state))
        return str(path)

    def load_checkpoint(self, checkpoint):
        self.state = json.loads(Path(checkpoint).read_text())


def saves_now_and_then(config):
    step, total = tune.get_checkpoint() or (0, 0)
    while step < STEPS:
        step, total = work(config, step + 1, total)
        if step % 3 == 0:
            tune.save_checkpoint((step, total))
        yield {"step": step, "total": total}


def saves_nothing(config):
    for step in range(1, STEPS + 1):
        yield {"step": step, "total": work(config, step, step - 1)[1]}


def never_reads(config):
    for row in saves_nothing(config):
        tune.save_checkpoint(row)
        yield row


SAVERS = [saves_before_yield, saves_after_yield, saves_after_report, saves_files, SavesState, SavesPath]
RESTARTS = [*((saver, 5) for saver in SAVERS), (saves_now_and_then, 4), (saves_nothing, 1), (never_reads, 1)]


def assert_each_step_once(results, restart):
    for history in (results.history, tune.load(results.path).history):
        assert history[["training_iteration", "step", "total"]].values.tolist() == [[n] * 3 for n in range(1, 9)]
        assert history.time_total_s.is_monotonic_increasing
    assert len(Path(results[0].path, "result.json").read_text().splitlines()) == STEPS
    assert Path("steps.log").read_text().split() == [str(n) for n in (*range(1, 6), *range(restart, STEPS + 1))]
    assert (results[0].status, results[0].error) == ("TERMINATED", None)


@pytest.mark.parametrize(("trainable", "restart"), RESTARTS)
def test_a_retry_goes_on_from_the_last_checkpoint(trainable, restart):
    assert_each_step_once(tune.run(trainable, {"trouble": "crash"}, max_failures=1), restart)


def stopped_at_step_five(trainable):
    results = tune.run(trainable, {"trouble": "hang"}, name="s", wait=False)
    eventually(lambda: os.path.exists("troubled"))
    results.stop()
    return results


@pytest.mark.parametrize(("trainable", "restart"), RESTARTS)
def test_a_stopped_search_goes_on_from_the_last_checkpoint(trainable, restart):
    stopped_at_step_five(trainable)
    assert_each_step_once(tune.run(trainable, {"trouble": "hang"}, name="s"), restart)


def test_a_half_written_line_costs_a_continued_trial_no_step():
    path = Path(stopped_at_step_five(saves_before_yield)[0].path, "result.json")
    path.write_bytes(path.read_bytes()[:-30])
    assert_each_step_once(tune.run(saves_before_yield, {"trouble": "hang"}, name="s"), 5)


def test_retries_run_out():
    def train(config):
        work(config, 1, 0)
        raise ValueError("again")

    with pytest.raises(ValueError, match="again"):
        tune.run(train, max_failures=2)
    assert Path("steps.log").read_text() == "1 1 1 "


@pytest.mark.parametrize("trainable", [saves_before_yield, saves_after_yield])
def test_the_last_checkpoint_is_kept_and_can_be_loaded(trainable):
    (trial,) = tune.load(tune.run(trainable).path)
    assert trial.load_checkpoint() == (STEPS, STEPS)
    assert [name for name in os.listdir(trial.path) if "checkpoint" in name] == ["checkpoint_000008"]


def test_a_large_checkpoint_arrives_whole():
    def train(config):
        if (weights := tune.get_checkpoint()) is not None:
            return {"sum": weights.sum()}
        tune.save_checkpoint(np.ones(2_000_000))
        tune.report(sum=0)
        raise RuntimeError

    assert tune.run(train, max_failures=1).history["sum"].tolist() == [0, 2_000_000]


def test_checkpoint_freq_spaces_out_a_class_s_checkpoints():
    results = tune.run(SavesState, {"trouble": "crash"}, max_failures=1, checkpoint_freq=3)
    assert_each_step_once(results, 4)
    assert results[0].load_checkpoint() == {"state": (STEPS, STEPS)}


def pbt(trainable, interval=2, **options):
    scheduler = tune.PopulationBasedTraining(
        "training_iteration",
        perturbation_interval=interval,
        hyperparam_mutations={"rate": tune.uniform(1, 2)},
        perturbation_factors=[1.5],
        resample_probability=0,
    )
    return tune.run(trainable, scheduler=scheduler, num_samples=4, metric="total", mode="max", seed=0, **options)


@pytest.mark.parametrize(
    ("trainable", "interval"), [*((saver, 2) for saver in SAVERS), (saves_after_yield, 1), (saves_now_and_then, 2)]
)
def test_pbt_beats_its_starting_population(trainable, interval):
    results = pbt(trainable, interval)
    history = results.history
    assert results.best_result["total"] > 1.1 * STEPS * history[history.step == 1]["config/rate"].max()
    assert history.step.tolist() == history.training_iteration.tolist() == [*range(1, STEPS + 1)] * 4
    for trial in tune.load(results.path):
        assert trial.config == trial.last_result["config"]
        assert not list(Path(trial.path).glob("inherited*"))


def test_pbt_that_is_stopped_and_continued_ends_as_if_it_had_run_through():
    columns = ["trial_id", "step", "total", "config/rate"]
    first = pbt(saves_before_yield, config={"trouble": "hang"}, name="p", wait=False, max_concurrent=1)
    eventually(lambda: os.path.exists("troubled"))
    first.stop()
    continued = pbt(saves_before_yield, config={"trouble": "hang"}, name="p")
    assert continued.history[columns].equals(pbt(saves_before_yield).history[columns])


def test_pbt_refuses_a_trainable_that_cannot_go_on():
    class Stateless(tune.Trainable):
        def step(self):
            return {"total": 1}

    for trainable, interval in ((saves_nothing, 2), (saves_nothing, 100), (never_reads, 2), (Stateless, 2)):
        with pytest.raises(ValueError, match="PopulationBasedTraining needs checkpoints"):
            pbt(trainable, interval)
