"""Ray Tune's `Tuner` and what goes with it, on a real runtime."""

import importlib
import itertools
import math
import os
import pickle
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from nbparallel.tune.logger import LoggerCallback
from support import eventually

import nbparallel as nbp
from nbparallel import tune
from nbparallel.exceptions import NbparallelWarning
from nbparallel.tune import stopper
from nbparallel.tune.search import BasicVariantGenerator

pytestmark = pytest.mark.usefixtures("runtime")
GRID = {"x": tune.grid_search([1, 3, 2])}


def saving(config):
    """Its y rises to step 3, and falls after. It fails at the step in the file `fail_at`, if x is 3."""
    start, flag = 0, Path(os.environ["TUNE_ORIG_WORKING_DIR"], "fail_at")
    if checkpoint := tune.get_checkpoint():
        with checkpoint.as_directory() as folder:
            start = int(Path(folder, "checkpoint.pkl").read_text())
    for step in range(start + 1, 6):
        if config["x"] == 3 and flag.exists() and step == int(flag.read_text()):
            raise ValueError("told to")
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "checkpoint.pkl").write_text(str(step))
            metrics = {"y": config["x"] * (3 - abs(step - 3)) - step * config["x"] ** 2 / 10, "start": start}
            tune.report(metrics, checkpoint=tune.Checkpoint.from_directory(folder))


def endless(config):
    for step in itertools.count(1):
        tune.report({"y": config.get("x", 1) * step, "level": min(step, 3)})


class Counter(tune.Trainable):
    def setup(self, config):
        self.count = 0

    def step(self):
        self.count += 1
        return {"y": self.count * self.config.get("x", 1)}

    def save_checkpoint(self, folder):
        return {"count": self.count}

    def load_checkpoint(self, state):
        self.count = state["count"]


class Diary(LoggerCallback):
    def __init__(self):
        self.entries = []

    def setup(self, **info):
        self.entries.append(f"setup {info['total_num_samples']}")

    def log_trial_start(self, trial):
        self.entries.append("start")

    def log_trial_restore(self, trial):
        self.entries.append("restore")

    def log_trial_result(self, iteration, trial, result):
        self.entries.append(result["training_iteration"])

    def log_trial_end(self, trial, failed=False):
        self.entries.append("failed" if failed else trial.status)

    def on_trial_recover(self, **info):
        self.entries.append("recover")

    def on_experiment_end(self, trials, **info):
        self.entries.append("end")


def tuner(trainable=saving, space=GRID, run=(), **options):
    return tune.Tuner(
        trainable,
        param_space=space,
        tune_config=tune.TuneConfig(**{"metric": "y", "mode": "max", **options}),
        run_config=tune.RunConfig(**{"name": "s", "storage_path": "kept", "verbose": 0, **dict(run)}),
    )


def steps_saved(result):
    on_disk = sorted(int(path.name[-6:]) for path in Path(result.path).glob("checkpoint_*"))
    assert on_disk == [metrics["training_iteration"] for _, metrics in result.best_checkpoints]
    return on_disk


def test_a_grid_of_results_answers_as_rays_does():
    grid = tuner().fit()
    assert (len(grid), grid.num_terminated, grid.errors, grid.experiment_path) == (3, 3, [], os.path.abspath("kept/s"))
    best = {scope: grid.get_best_result(scope=scope).config["x"] for scope in ("last", "all", "avg")}
    assert best == {"last": 1, "all": 3, "avg": 3} and grid.get_best_result(mode="min") is grid[1]
    result = grid[1]
    assert result.metrics["done"] and result.metrics["config"] == {"x": 3} and result.error is None
    assert result.metrics_dataframe.training_iteration.tolist() == steps_saved(result) == [1, 2, 3, 4, 5]
    assert Path(result.checkpoint.to_directory("copy"), "checkpoint.pkl").read_text() == "5"
    assert Path(result.get_best_checkpoint("y", "max").path, "checkpoint.pkl").read_text() == "3"
    assert grid.get_dataframe()[["config/x", "training_iteration"]].values.tolist() == [[1, 5], [3, 5], [2, 5]]
    assert grid.get_dataframe("y", "max").training_iteration.tolist() == [3, 3, 3]
    assert tune.Result.from_path(result.path).metrics == result.metrics
    assert f"Best y: 0.5, in {grid[0].metrics['trial_id']}" in repr(grid) and "<img" in grid._repr_html_()
    assert tune.load(grid.experiment_path).history.equals(grid.history)


def test_the_best_result_leaves_out_values_that_are_not_finite():
    grid = tuner(lambda config: {"y": config["x"]}, {"x": tune.grid_search([math.inf, 1, math.nan])}).fit()
    assert grid.get_best_result() is grid[1] and grid.get_best_result(filter_nan_and_inf=False) is grid[0]
    with pytest.raises(RuntimeError, match="reported 'z'"):
        grid.get_best_result("z")


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"num_to_keep": 2}, [4, 5]),
        ({"num_to_keep": 2, "checkpoint_score_attribute": "y"}, [2, 3, 5]),
        ({"num_to_keep": 1, "checkpoint_score_attribute": "y", "checkpoint_score_order": "min"}, [5]),
    ],
)
def test_the_checkpoints_that_are_kept(options, steps):
    (result,) = tuner(space={"x": 1}, run={"checkpoint_config": tune.CheckpointConfig(**options)}).fit()
    assert steps_saved(result) == steps


@pytest.mark.parametrize(
    ("options", "steps"),
    [({}, [3, 5]), ({"checkpoint_frequency": 2}, [2, 3, 4, 5]), ({"checkpoint_at_end": False}, [3])],
)
def test_a_class_saves_as_it_is_set_to_and_when_a_callback_asks(options, steps):
    class Asking(tune.Callback):
        def on_trial_result(self, result, **info):
            result["should_checkpoint"], result["done"] = result["y"] == 3, result["y"] == 5

    run = {"checkpoint_config": tune.CheckpointConfig(**options), "callbacks": [Asking()]}
    (result,) = tuner(Counter, {}, run).fit()
    assert steps_saved(result) == steps
    counter = Counter()
    counter.restore(result.checkpoint)
    assert counter.count == steps[-1]


def test_callbacks_follow_a_trial_through_its_failures():
    Path("fail_at").write_text("3")
    diary = Diary()
    grid = tuner(space={"x": 3}, run={"callbacks": [diary], "failure_config": tune.FailureConfig(1)}).fit()
    assert diary.entries == ["setup 1", "start", 1, 2, "recover", "start", "restore", "failed", "end"]
    assert isinstance(grid[0].error, ValueError) and grid.errors == [grid[0].error] and grid.num_errors == 1


@pytest.mark.parametrize(
    ("options", "starts"),
    [({}, [0, 0]), ({"resume_errored": True}, [0, 0, 2, 2, 2]), ({"restart_errored": True}, [0] * 5)],
)
def test_restore_goes_on_as_it_is_told(options, starts):
    Path("fail_at").write_text("3")
    space = {**GRID, "z": tune.sample_from(lambda config: config["x"] * 2), "kind": Counter}
    first = tuner(space=space, run={"callbacks": [Diary()]}).fit()
    os.unlink("fail_at")
    assert tune.Tuner.can_restore("kept/s") and not tune.Tuner.can_restore("kept")
    restored = tune.Tuner.restore("kept/s", saving, **options)
    stored = restored.get_results()
    assert "told to" in str(stored[1].error) and stored[1].config == {"x": 3, "z": 6, "kind": Counter}
    grid = restored.fit()
    assert grid[1].metrics_dataframe.start.tolist() == starts and grid.num_errors == (0 if options else 1)
    assert grid[0].metrics == first[0].metrics and restored._run.callbacks[0].entries.count("end") == 2


@pytest.mark.parametrize("resumes", [True, False])
def test_an_interrupted_search_is_restored(resumes, capsys):
    class Interrupt(tune.Callback):
        def on_trial_result(self, result, **info):
            if result["training_iteration"] == 3 and not os.path.exists("once"):
                Path("once").touch()
                raise KeyboardInterrupt

    first = tuner(run={"callbacks": [Interrupt()]}, max_concurrent_trials=1)
    with pytest.raises(KeyboardInterrupt):
        first.fit()
    assert "Tuner.restore(" in capsys.readouterr().err and len(first.get_results()) == 1
    grid = tune.Tuner.restore("kept/s", saving, resume_unfinished=resumes).fit()
    assert [result.metrics["training_iteration"] for result in grid] == [5 if resumes else 2, 5, 5]


def test_restore_says_what_it_lacks():
    def fetch(config):
        return {"y": nbp.get(config["ref"])}

    tuner(fetch, {"ref": nbp.put(4)}).fit()
    assert tune.Tuner.restore("kept/s", fetch).get_results()[0].metrics["y"] == 4
    with pytest.raises(ValueError, match="Pass param_space"):
        tune.Tuner.restore("kept/s", fetch).fit()
    with pytest.raises(ValueError, match="space has changed"):
        tune.Tuner.restore("kept/s", fetch, param_space={"ref": nbp.put(5)}).fit()
    assert tune.Tuner.restore("kept/s", fetch, param_space={"ref": nbp.put(4)}).fit().num_terminated == 1
    with pytest.raises(ValueError, match="ran fetch, so it cannot go on with saving"):
        tune.Tuner.restore("kept/s", saving)
    with pytest.raises(RuntimeError, match="no search of a Tuner"):
        tune.Tuner.restore("kept", fetch)
    Path("kept/s/tuner.pkl").write_bytes(b"")
    with pytest.raises(ValueError, match=r"tuner\.pkl is damaged"):
        tune.Tuner.restore("kept/s", fetch).fit()


def test_a_name_that_is_used_again_starts_afresh_and_keeps_the_earlier_search():
    first, _, third = (tuner(space={"x": x}).fit() for x in (1, 2, 4))
    assert third.experiment_path == os.path.abspath("kept/s/s_3")
    assert first[0].metrics["trial_id"] != third[0].metrics["trial_id"]
    assert tune.Tuner.restore("kept/s", saving).get_results()[0].config == {"x": 4}
    with pytest.warns(NbparallelWarning, match="latest in .*s_3"):
        assert tune.load("kept/s").best_config == {"x": 1}


def test_fail_fast_ends_the_search_at_the_first_failure():
    Path("fail_at").write_text("1")
    grid = tuner(run={"failure_config": tune.FailureConfig(fail_fast=True)}, max_concurrent_trials=1).fit()
    assert [result.trial.status for result in grid] == ["TERMINATED", "ERROR"]
    with pytest.raises(ValueError, match="told to"):
        tuner(run={"failure_config": tune.FailureConfig(fail_fast="raise")}).fit()


def test_a_trial_has_its_own_folder_name_and_resources(monkeypatch):
    Path("beside_the_notebook.py").write_text("VALUE = 7")
    monkeypatch.syspath_prepend("")

    def train(config):
        context = tune.get_context()
        Path("model.txt").write_text(str(importlib.import_module("beside_the_notebook").VALUE * config["x"]))
        print("out")
        print("err", file=sys.stderr)
        facts = [context.get_trial_name(), context.get_experiment_name(), context.get_trial_dir()]
        held = nbp.get_runtime_context().get_assigned_resources()["CPU"]
        for _ in range(2):
            metrics = {"y": held, "asked": context.get_trial_resources().head_cpus, "facts": facts}
            tune.report(metrics, checkpoint=tune.Checkpoint.from_directory("."))

    def named(trial):
        return f"{trial.trainable_name}-{trial.config['x']}"

    sized = tune.with_resources(train, lambda config: {"cpu": config["x"] / 2})
    grid = tuner(sized, run={"log_to_file": True}, trial_name_creator=named, trial_dirname_creator=named).fit()
    for x, result in zip((1, 3, 2), grid, strict=True):
        assert result.metrics["facts"] == [f"train-{x}", "s", f"{result.path}/working_dir"]
        assert result.metrics["y"] == x / 2
        assert result.metrics["asked"] == x / 2 and Path(f"kept/s/train-{x}/model.txt").read_text() == str(7 * x)
        assert [Path(result.path, name).read_text() for name in ("stdout", "stderr")] == ["out\n", "err\n"]
        assert not list(Path(result.checkpoint.path).glob("checkpoint_*"))
    assert nbp.get(nbp.remote(os.getcwd).remote()) == os.getcwd() and tune.get_context().get_trial_id() is None


def test_further_bundles_leave_room_for_a_trials_own_actors():
    @nbp.remote(num_cpus=1)
    class Helper:
        def double(self, x):
            return 2 * x

    def train(config, base):
        return {"y": base + nbp.get(Helper.remote().double.remote(config["x"]))}

    sized = tune.with_resources(train, tune.PlacementGroupFactory([{"CPU": 1}, {"CPU": 1}]))
    assert tuner(tune.with_parameters(sized, base=10)).fit().df.y.tolist() == [12, 16, 14]


@pytest.mark.parametrize(
    ("stop", "steps"),
    [
        (stopper.MaximumIterationStopper(3), [3, 3, 3]),
        (stopper.TrialPlateauStopper("level", num_results=3), [5, 5, 5]),
        (stopper.TrialPlateauStopper("y", std=9, metric_threshold=12, mode="max"), [12, 4, 6]),
        (stopper.ExperimentPlateauStopper("level", top=2, mode="max", patience=3), [6]),
        (stopper.CombinedStopper(stopper.NoopStopper(), stopper.FunctionStopper(lambda _, r: r["y"] > 3)), [4, 2, 2]),
        ({"done": True, "training_iteration": 2}, [2, 2, 2]),
    ],
)
def test_stoppers_serve_one_search_after_another(stop, steps):
    for _ in range(2):
        results = tune.run(endless, GRID, stop=stop, max_concurrent=1, verbose=0)
        assert [len(trial.results) for trial in results] == steps


def test_stop_all_ends_a_trial_that_does_not_report_and_an_endless_search():
    enough, diary = threading.Event(), Diary()

    class WhenTold(tune.Stopper):
        def stop_all(self):
            return enough.is_set()

    def silent(config):
        tune.report({"y": 1})
        time.sleep(1000)

    results = tune.run(silent, num_samples=-1, stop=WhenTold(), callbacks=[diary], verbose=0, wait=False)
    eventually(lambda: len(results.history) == 2)
    enough.set()
    assert "2 trials, 2 stopped early\n" in repr(results.wait())
    assert diary.entries[-3:] == ["TERMINATED", "TERMINATED", "end"]


def test_a_time_budget_ends_the_search():
    grid = tuner(endless, num_samples=-1, time_budget_s=0.3).fit()
    assert len(grid) == grid.num_terminated == grid.df.stopped_early.sum() > 0


def test_seeding_numpy_repeats_a_search_and_given_points_come_first():
    def configs(seed, **options):
        np.random.seed(seed)
        space = {"a": tune.uniform(0, 1), "b": tune.grid_search([1, 2])}
        grid = tuner(lambda config: {"y": 0}, space, num_samples=2, search_alg=BasicVariantGenerator(**options)).fit()
        return [tuple(result.config.values()) for result in grid]

    assert configs(1) == configs(1) != configs(2)
    given, first, second = configs(1, points_to_evaluate=[{"a": 5, "b": 2}], constant_grid_search=True)
    assert given == (5, 2) and first[0] == second[0] < 1 and (first[1], second[1]) == (1, 2)


@pytest.mark.parametrize("trainable", [Counter, endless])
def test_hyperband_halves_each_bracket_with_or_without_checkpoints(trainable):
    xs = [1, 2, 3, 5, 9, 4, 8, 6, 11, 19, 12, 18, 13, 14, 17, 15, 16]
    grid = tuner(trainable, {"x": tune.grid_search(xs)}, scheduler=tune.HyperBandScheduler(max_t=9)).fit()
    assert grid.df.training_iteration.tolist() == [9, 9, 9, 3, 9, 3, 9, 3, 1, 9, 1, 3, 1, 1, 3, 1, 1]
    assert grid.df.stopped_early.tolist() == (grid.df.training_iteration < 9).tolist()
    assert grid.get_best_result().metrics_dataframe.y.tolist() == [19 * step for step in range(1, 10)]


def test_hyperband_goes_on_from_the_middle_of_a_bracket():
    def crash(trial_id, result):
        if result["config"]["x"] == 7 and result["training_iteration"] == 5 and not os.path.exists("once"):
            Path("once").touch()
            raise OSError("a crash")

    def search():
        options = {"scheduler": tune.HyperBandScheduler(metric="y", mode="max", max_t=9), "stop": crash, "verbose": 0}
        return tune.run(endless, {"x": tune.grid_search(range(8))}, name="s", **options)

    with pytest.raises(OSError, match="a crash"):
        search()
    assert search().df.training_iteration.tolist() == [9, 9, 9, 3, 3, 3, 9, 9]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: tuner(run={"storage_path": "s3://bucket"}).fit(), "local folders"),
        (lambda: tuner(run={"checkpoint_config": tune.CheckpointConfig(checkpoint_frequency=1)}).fit(), "a function"),
        (lambda: tuner(run={"callbacks": [Diary]}).fit(), "instances of tune.Callback"),
        (lambda: tuner(tune.with_resources(saving, {"gpus": 1})).fit(), "asks for 1 of 'gpus'"),
        (lambda: tuner(search_alg=BasicVariantGenerator([{"typo": 1}])).fit(), "'typo', which is not in the space"),
        (lambda: tune.Tuner(saving, tune_config={"mode": "max"}), r"must be nbparallel's tune\.TuneConfig"),
        (lambda: tune.FailureConfig(max_failures=1, fail_fast=True), "max_failures must be 0"),
        (lambda: tune.CheckpointConfig(num_to_keep=0), "num_to_keep"),
        (lambda: tune.report({"y": 1}, checkpoint="folder"), "Checkpoint.from_directory"),
        (lambda: tune.run(saving, local_dir="a", storage_path="b"), "Give only one"),
    ],
)
def test_bad_settings_say_why_and_leave_nothing(make, words):
    with pytest.raises((TypeError, ValueError), match=words):
        make()
    assert os.listdir() == []


def test_a_trials_own_files_may_have_the_names_of_ours():
    def train(config):
        for step in range(3):
            folder = Path(f"checkpoint_{step:06}")
            folder.mkdir(exist_ok=True)
            (folder / "step").write_text(str(step))
            tune.report({"y": step}, checkpoint=tune.Checkpoint.from_directory(folder))
        Path("params.json").write_text('{"mine": 1}')

    result = tune.Result.from_path(tuner(train, {"x": 1}).fit()[0].path)
    assert [Path(saved.path, "step").read_text() for saved, _ in result.best_checkpoints] == ["0", "1", "2"]
    assert result.config == {"x": 1} and Path(result.path, "working_dir/params.json").read_text() == '{"mine": 1}'


def test_a_checkpoint_keeps_its_empty_and_its_linked_folders():
    def train(config):
        os.makedirs("saved/empty")
        os.mkdir("elsewhere")
        Path("elsewhere/weights").write_text("1")
        os.symlink("../elsewhere", "saved/linked")
        os.symlink("../saved", "elsewhere/circle")
        tune.report({"y": 1}, checkpoint=tune.Checkpoint.from_directory("saved"))
        os.remove("elsewhere/weights")

    folder = Path(tuner(train, {}).fit()[0].checkpoint.path)
    assert (folder / "empty").is_dir() and (folder / "linked/weights").read_text() == "1"


def test_results_show_what_a_trial_sets_in_its_config():
    def train(config):
        config["depth"] = int(config["depth"])
        config["inner"]["rate"] = 10 ** config["inner"].pop("exponent")
        config["seen"].add(1)
        return {"y": 1}

    search = tuner(train, {"depth": 5.0, "inner": {"exponent": 2, "shape": (1, 2)}, "seen": set()})
    for grid in (search.fit(), tune.Tuner.restore("kept/s", train).get_results()):
        assert repr(grid[0].config) == repr({"depth": 5, "inner": {"shape": (1, 2), "rate": 100}, "seen": set()})
        assert (
            grid.get_dataframe()["config/inner/rate"].tolist() == [100] and grid[0].trial.config["depth"].is_integer()
        )


def test_a_class_counts_its_timesteps_and_logs_its_results():
    class Player(tune.Trainable):
        def step(self):
            return {"y": 1, "timesteps_this_iter": 10}

        def log_result(self, result):
            Path("logged").write_text(str(result["training_iteration"]))

    (result,) = tuner(Player, {}, run={"stop": {"timesteps_total": 30}}).fit()
    assert result.metrics_dataframe.timesteps_total.tolist() == [10, 20, 30]
    assert Path(result.path, "logged").read_text() == "3"


def test_a_subclass_whose_method_would_never_be_called_is_refused():
    class Stricter(tune.ASHAScheduler):
        def on_trial_result(self, controller, trial, result):
            return "STOP"

    class Picky(BasicVariantGenerator):
        def next_trial(self): ...

    with pytest.raises(TypeError, match=r"Stricter.on_trial_result\(\) would never be called"):
        tuner(scheduler=Stricter()).fit()
    with pytest.raises(TypeError, match=r"Picky.next_trial\(\) would never be called"):
        tuner(search_alg=Picky()).fit()


def test_results_can_be_pickled():
    grid = tuner(lambda config: {"y": 6 // (config["x"] - 1)}).fit()
    copy = pickle.loads(pickle.dumps(grid))
    assert copy.get_best_result().config == {"x": 2} and isinstance(copy.errors[0], ZeroDivisionError)
    assert copy.df.equals(grid.df) and repr(copy) == repr(grid)


def test_a_trial_whose_bundles_cannot_all_be_held_is_refused():
    with pytest.raises(nbp.exceptions.ResourceError, match="3 CPUs"):
        tuner(tune.with_resources(endless, tune.PlacementGroupFactory([{"CPU": 1}] * 3))).fit()
