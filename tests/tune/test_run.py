"""Searches on a real runtime: trainables, results, failures and limits."""

import json
import math
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support import eventually
from support.work import Gate

import nbparallel as nbp
from nbparallel import tune

pytestmark = pytest.mark.usefixtures("runtime")
GRID = {"x": tune.grid_search([1, 3, 2])}
MAX = {"metric": "y", "mode": "max"}


def generator(config):
    for step in range(1, 100):
        yield {"y": config["x"] * step}


def reporting(config):
    for step in range(1, 100):
        tune.report(y=config["x"] * step) if step % 2 else tune.report({"y": config["x"] * step})


def with_reporter(config, reporter):
    for step in range(1, 100):
        reporter(y=config["x"] * step)


class Stepper(tune.Trainable):
    def setup(self, config, start=0):
        self.y = start

    def step(self):
        self.y += self.config["x"]
        return {"y": self.y}


def forever(config):
    while True:
        time.sleep(0.01)
        yield {"y": 1}


@pytest.mark.parametrize("trainable", [generator, reporting, with_reporter, Stepper, lambda c: generator(c)])
def test_each_kind_of_trainable_gives_the_same_results(trainable):
    results = tune.run(trainable, GRID, stop={"training_iteration": 3}, **MAX)
    assert results.best_config == {"x": 3} and results.best_result["y"] == 9
    assert results.history.y.tolist() == [1, 2, 3, 3, 6, 9, 2, 4, 6]
    assert results.history.training_iteration.tolist() == [1, 2, 3] * 3
    assert (results.history.groupby("trial_id").time_total_s.diff().dropna() > 0).all()
    assert results.df[["config/x", "y", "status"]].values.tolist() == [[x, 3 * x, "TERMINATED"] for x in (1, 3, 2)]


def test_a_function_may_return_metrics_or_a_bare_number():
    assert tune.run(lambda c: {"v": {"loss": c["x"]}}, GRID, metric="v/loss", mode="min").best_config == {"x": 1}
    assert tune.run(lambda c: c["x"], GRID, mode="max").best_config == {"x": 3}


def test_the_folder_has_a_line_for_each_result():
    results = tune.run(generator, {"x": 2}, stop={"y": 4}, name="a", local_dir="out", **MAX)
    assert results.path == os.path.abspath("out/a")
    lines = [json.loads(line) for line in Path("out/a/trial_00000/result.json").read_text().splitlines()]
    assert [(line["y"], line["config"]) for line in lines] == [(2, {"x": 2}), (4, {"x": 2})]
    assert json.loads(Path("out/a/trial_00000/params.json").read_text()) == {"x": 2}
    assert tune.load("out/a").df.equals(results.df) and tune.load("out/a").history.equals(results.history)


def test_a_report_waits_for_its_verdict_and_clean_up_runs():
    def train(config):
        try:
            for step in range(100):
                Path(f"step{step}").touch()
                try:
                    tune.report(y=step)
                except Exception:
                    Path("caught").touch()
        finally:
            Path("closed").touch()

    tune.run(train, stop=lambda trial_id, result: result["y"] == 1)
    assert sorted(os.listdir()) == ["closed", "nbparallel_results", "step0", "step1"]


def test_done_ends_a_trial():
    assert len(tune.run(lambda c: ({"done": np.bool_(n == 2)} for n in range(9))).history) == 3


def test_a_trainable_that_swallows_its_stop_is_ended():
    def train(config):
        while True:
            try:  # noqa: SIM105
                tune.report(y=1)
            except BaseException:
                pass

    (trial,) = tune.run(train, stop={"training_iteration": 2})
    assert (trial.status, len(trial.results), trial.error) == ("TERMINATED", 2, None)


def test_a_report_may_come_from_another_thread():
    def train(config):
        thread = threading.Thread(target=tune.report, kwargs={"y": 7})
        thread.start()
        thread.join()

    assert tune.run(train)[0].last_result["y"] == 7


def test_a_seed_repeats_a_search():
    def configs(**options):
        space = {"a": tune.uniform(0, 1), "b": tune.sample_from(lambda _: np.random.rand())}
        return [trial.config for trial in tune.run(lambda c: 0, space, num_samples=3, **options)]

    assert configs(seed=1) == configs(seed=1) != configs(seed=2)
    assert configs() != configs()


def test_with_parameters_reaches_functions_and_classes():
    bound = tune.with_parameters(lambda config, data: {"y": data.sum()}, data=np.ones(300_000))
    assert tune.run(bound)[0].last_result["y"] == 300_000 == bound({})["y"]
    assert tune.run(tune.with_parameters(Stepper, start=10), {"x": 1}, stop={"y": 12}).history.y.tolist() == [11, 12]


def test_no_trial_sees_what_another_did_to_shared_data():
    data, seen = np.zeros(100_000), []

    def train(config):
        data[0] += 1
        seen.append(1)
        config["list"].append(1)
        config["array"][0] += 1
        return {"y": data[0] + len(seen) + len(config["list"]) + config["array"][0]}

    results = tune.run(train, {"list": [], "array": np.zeros(100_000)}, num_samples=3, max_concurrent=1)
    assert results.df.y.tolist() == [4, 4, 4]
    assert sum(path.stat().st_size for path in Path(results.path).rglob("*")) < 50_000


def test_objects_in_a_space_arrive_as_they_are():
    class Small:
        size = 1

    class Large:
        size = 2

    space = {"model": tune.grid_search([Small, Large]), "shape": (2, 3), "data": tune.utils.pin_in_object_store(5)}

    def train(config):
        assert config["shape"] == (2, 3) and config["model"] in (Small, Large)
        return {"y": config["model"].size * tune.utils.get_pinned_object(config["data"])}

    results = tune.run(train, space, **MAX)
    assert results.best_config["model"] is Large and results.best_result["y"] == 10
    assert [tune.load(results.path).best_config[key] for key in ("model", "shape")] == ["Large", (2, 3)]


@pytest.mark.parametrize("mode", ["max", "min"])
def test_nan_ranks_last(mode):
    results = tune.run(
        lambda c: {"y": c["x"]}, {"x": tune.grid_search([math.nan, 1.0, math.nan])}, metric="y", mode=mode
    )
    assert results.best_config == tune.load(results.path).best_config == {"x": 1.0}


def test_any_value_can_be_logged():
    class Hostile:
        def __repr__(self):
            raise RuntimeError

    def train(config):
        loop = []
        loop.append(loop)
        numbers = {
            "f": np.float32(0.5),
            "i": np.int64(3),
            "one": np.array([2.0]),
            "m": np.eye(2),
            7: {np.int8(1): b"x"},
        }
        return {**numbers, "lock": threading.Lock(), "hostile": Hostile(), "loop": loop, "text": "\ud800\n"}

    row = tune.load(tune.run(train).path)[0].last_result
    assert [row[key] for key in ("f", "i", "one", "m", "7")] == [0.5, 3, 2.0, [[1, 0], [0, 1]], {"1": "b'x'"}]
    assert "lock" in row["lock"] and row["text"] == "\ud800\n"


@pytest.mark.parametrize(
    ("fail", "words"),
    [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: os._exit(3), "engine"), (lambda: sys.exit(2), "sys.exit(2)")],
)
def test_a_failed_trial_keeps_its_traceback_and_the_rest_go_on(fail, words, capsys):
    def train(config):
        yield {"y": config["x"]}
        if config["x"] == 3:
            fail()

    results = tune.run(train, GRID, verbose=0, **MAX)
    assert results.df.status.tolist() == ["TERMINATED", "ERROR", "TERMINATED"] and results.best_config == {"x": 2}
    assert words in results.errors["trial_00001"] == tune.load(results.path).errors["trial_00001"]
    assert words in Path(results[1].path, "error.txt").read_text()
    shown = capsys.readouterr()
    assert "trial_00001 failed" in shown.err and not shown.out


def test_if_all_fail_the_first_error_is_raised():
    with pytest.raises(KeyError, match="missing1"):
        tune.run(lambda config: config[f"missing{config['x']}"], GRID, max_concurrent=1, **MAX)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"metric": "acc", "mode": "max", "stop": {"y": 2}},
        {"scheduler": tune.ASHAScheduler(reward_attr="acc", max_t=2)},
        {"scheduler": tune.ASHAScheduler("acc"), "stop": {"y": 2}, **MAX},
        {"stop": {"acc": 1}},
    ],
)
def test_a_metric_that_is_never_reported_is_an_error(options):
    with pytest.raises(ValueError, match=r"reported 'acc'.*are: y, "):
        tune.run(Stepper, {"x": 1}, num_samples=1000, **options)


def test_trials_run_in_the_callers_folder_and_have_one_of_their_own():
    Path("data.txt").write_text("5")

    def train(config):
        Path(tune.get_trial_dir(), "out.txt").write_text(tune.get_trial_id())
        y = int(Path("data.txt").read_text())
        os.chdir("/")
        return {"y": y, "folder": tune.get_trial_dir()}

    for trial in tune.run(train, num_samples=3):
        assert trial.last_result["y"] == 5 and trial.last_result["folder"] == trial.path
        assert Path(trial.path, "out.txt").read_text() == trial.trial_id


def test_an_engine_that_does_not_see_the_folder_sends_its_files_back():
    def train(config):
        Path("nbparallel_results/far/.lock").write_text("as on another machine")
        with open(Path(tune.get_trial_dir(), "log.txt"), "a") as log:
            log.write("x")
        assert "nbparallel_results" not in tune.get_trial_dir()
        assert Path(tune.get_trial_dir(), "log.txt").read_text() == "xx"

    (trial,) = tune.run(train, name="far", max_failures=1)
    assert Path(trial.path, "log.txt").read_text() == "xx"


@pytest.mark.parametrize(
    ("options", "most"),
    [
        ({}, 2),
        ({"max_concurrent": 1}, 1),
        ({"resources_per_trial": {"cpu": 2}}, 1),
        ({"resources_per_trial": {"cpu": 0.25, "gpu": 1}}, 4),
        ({"resources_per_trial": {"custom_resources": {"licence": 1}}}, 1),
    ],
)
def test_as_many_trials_run_at_once_as_fit(options, most):
    os.mkdir("now")

    def train(config):
        (mark := Path("now", tune.get_trial_id())).touch()
        while not os.path.exists("full") and len(os.listdir("now")) < most:
            time.sleep(0.01)
        Path("full").touch()
        for _ in range(3):
            yield {"now": len(os.listdir("now")), "gpus": len(nbp.get_gpu_ids())}
        mark.unlink()

    history = tune.run(train, num_samples=6, **options).history
    assert history.now.max() <= most and os.path.exists("full")
    assert set(history.gpus) == {options.get("resources_per_trial", {}).get("gpu", 0)}


def test_a_reporting_trial_keeps_its_cpu():
    results = tune.run(forever, num_samples=2, wait=False)
    eventually(lambda: len(results) == 2 and all(trial.results for trial in results))
    ref = nbp.remote(lambda: 1).remote()
    eventually(lambda: len(results[0].results) > 30)
    assert nbp.wait([ref], timeout=0)[0] == []
    results.stop()
    assert nbp.get(ref) == 1


def test_engines_are_reused_and_trials_may_submit_tasks():
    double = nbp.remote(lambda x: 2 * x)
    assert tune.run(lambda c: {"y": nbp.get(double.remote(c["x"]))}, GRID).df.y.tolist() == [2, 6, 4]
    assert tune.run(lambda c: {"pid": os.getpid()}, num_samples=20).df.pid.nunique() <= 6


def test_a_search_in_the_background_can_be_watched_and_stopped():
    results = tune.run(forever, num_samples=3, name="bg", wait=False, **MAX)
    eventually(lambda: len(results.history) > 4)
    assert "forever bg/trial_00000" in json.dumps(nbp.status()["tasks"])
    with pytest.raises(TimeoutError):
        results.wait(timeout=0.01)
    with pytest.raises(RuntimeError, match=r"already running.*in this kernel"):
        tune.run(forever, name="bg")
    tune.load("nbparallel_results/bg").stop()
    assert results.done and set(results.wait().df.status) == {"PENDING"} and "3 left to run" in repr(results)
    eventually(lambda: nbp.available_resources().get("CPU") == 2)
    eventually(lambda: all(actor["state"] == "dead" for actor in nbp.status()["actors"]))


def test_an_error_in_the_background_is_shown_and_raised_by_wait(capsys):
    results = tune.run(generator, {"x": 1}, stop=lambda trial_id, result: result["typo"], wait=False)
    with pytest.raises(KeyError, match="typo"):
        results.wait()
    assert "has ended: KeyError" in capsys.readouterr().err


def test_asha_keeps_the_best_trial_for_under_half_the_budget():
    def train(config):
        for epoch in range(1, 21):
            yield {"y": config["x"] * (1 - 0.7**epoch)}

    scheduler = tune.ASHAScheduler(max_t=20)
    for seed in (0, 1):  # one scheduler serves both
        results = tune.run(train, {"x": tune.uniform(0, 1)}, num_samples=40, scheduler=scheduler, seed=seed, **MAX)
        assert results.best_config["x"] == results.df["config/x"].max()
        assert results.best_result["training_iteration"] == 20 and len(results.history) < 40 * 20 / 2


def test_log_sys_usage_adds_the_load_to_each_result():
    history = tune.run(generator, {"x": 1}, stop={"y": 3}, log_sys_usage=True).history
    assert history[["perf/cpu_util_percent", "perf/ram_util_percent"]].map(lambda v: 0 <= v <= 100).all(axis=None)


def test_run_experiments_takes_the_older_form():
    common = {"config": {"x": {"grid_search": [2, 1]}}, "trial_resources": {"cpu": 2}, "local_dir": "old"}
    results = tune.run_experiments(
        {"a": {"run": with_reporter, **common}, "b": {"run": Stepper, "stop": {"training_iteration": 2}, **common}},
        scheduler=tune.schedulers.AsyncHyperBandScheduler(reward_attr="y", max_t=5),
    )
    assert [trial.last_result["y"] for trial in results] == [10, 1, 4, 1]
    assert results.best_result["y"] == 10 and results["b"].best_result["y"] == 4
    assert sorted(os.listdir("old")) == ["a", "b"]
    with pytest.raises(ValueError, match="Did you mean num_samples"):
        tune.run_experiments({"c": {"run": Stepper, "num_sample": 2}})


def test_plots_and_tables_show_each_trial_and_keep_text_as_text():
    from matplotlib.figure import Figure

    results = tune.run(generator, {**GRID, "<b>": tune.grid_search(["<i>"])}, stop={"training_iteration": 2}, **MAX)
    assert [list(line.get_ydata()) for line in results.plot(ax=Figure().subplots()).lines] == [[1, 2], [3, 6], [2, 4]]
    assert results.plot(x="config/x", ax=Figure().subplots()).lines[1].get_xydata().tolist() == [[3, 6]]
    page = tune.run(lambda config: {"<u>": 1}, {"<b>": "<i>"}, name="<s>")._repr_html_()
    assert "&lt;i&gt;" in page and not any(tag in page for tag in ("<b>", "<i>", "<u>", "<s>"))


@pytest.mark.parametrize(
    ("trainable", "options", "words"),
    [
        (lambda config, data: 0, {}, "with_parameters"),
        (dict, {}, "subclass of tune.Trainable"),
        (nbp.remote(generator), {}, "Leave out @remote"),
        (tune.Trainable, {}, "needs a step"),
        (lambda config, lock=threading.Lock(): 0, {}, "default lock"),  # noqa: B008
        (generator, {"config": [1]}, "config must be a dictionary"),
        (generator, {"num_samples": 0}, "num_samples"),
        (generator, {"name": "../up"}, "cannot be '../up'"),
        (generator, {"stop": 10}, "stop must be like"),
        (generator, {"resources_per_trial": {"gpus": 1}}, "Did you mean gpu"),
        (generator, {"resources_per_trial": {"cpu": 64}}, "asks for 64 CPUs"),
        (generator, {"scheduler": tune.ASHAScheduler}, "scheduler must be one such as"),
        (generator, {"scheduler": tune.ASHAScheduler()}, 'Give metric="..." and mode'),
        (generator, {"scheduler": tune.ASHAScheduler(metric="loss"), **MAX}, 'Give mode="max" or "min" to it'),
    ],
)
def test_bad_arguments_say_why_and_leave_nothing(trainable, options, words):
    with pytest.raises((TypeError, ValueError), match=words):
        tune.run(trainable, **options)
    assert os.listdir() == []


def test_a_trainable_can_be_called_by_hand():
    with pytest.warns(nbp.exceptions.NbparallelWarning, match="outside a trial"):
        tune.report(y=1)
    tune.save_checkpoint(1)
    assert tune.get_checkpoint() is None
    with pytest.raises(RuntimeError, match="only inside a trial"):
        tune.get_trial_dir()


@pytest.mark.parametrize("has_started", [False, True])
def test_stop_while_a_search_is_starting_leaves_it_free_to_continue(monkeypatch, tmp_path, has_started):
    start, gate = threading.Thread.start, Gate(tmp_path)

    def interrupted(thread):
        if thread.name != "nbparallel-search":
            return start(thread)
        monkeypatch.setattr(threading.Thread, "start", start)
        if has_started:
            start(thread)
            gate.reached()
        raise KeyboardInterrupt

    def train(config):
        tune.report({"score": gate.enter(1)})

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        tune.run(train, name="s", verbose=0)
    gate.open()
    assert [trial.status for trial in tune.run(train, name="s", verbose=0)] == ["TERMINATED"]


def test_run_takes_the_arguments_that_programs_for_ray_give():
    def train(config):
        yield from ({"y": 6 // (config["x"] - 1)}, {"y": config["x"]})

    given = {"verbose": 0, "reuse_actors": True, "progress_reporter": tune.CLIReporter(metric_columns=["y"])}
    results = tune.run(train, GRID, trial_name_creator=lambda trial: f"x{trial.config['x']}", **given)
    assert [str(results.get_best_trial("y", "max", scope)) for scope in ("last", "all")] == ["x3", "x2"]
    with pytest.raises(tune.TuneError, match="did not complete: trial_00000"):
        tune.run(train, GRID, raise_on_failed_trial=True, verbose=0)
    assert tune.run(train, {"x": 1}, raise_on_failed_trial=False, verbose=0).errors
    for name, words in [("keep_checkpoints_num", "use a Tuner"), ("num_sample", "num_samples")]:
        with pytest.raises(TypeError, match=words):
            tune.run(train, GRID, **{name: 1})
