"""Continuing, refusing and reading back the searches that are on disk."""

import itertools
import json
import shutil
from pathlib import Path

import pytest
from support import eventually

from nbparallel import tune
from nbparallel.exceptions import NbparallelWarning

pytestmark = pytest.mark.usefixtures("runtime")
SPACE = {"x": tune.uniform(0, 1)}
SAMPLES = Path(__file__).parent / "samples"


def climb(config):
    with open("started.log", "a") as log:
        log.write(f"{tune.get_trial_id()}\n")
    for step in range(1, 4):
        yield {"score": config["x"] * step}


def fall(config):
    yield {"score": -config["x"]}


def search(trainable=climb, config=SPACE, **options):
    defaults = {"name": "s", "num_samples": 3, "metric": "score", "mode": "max", "verbose": 0}
    return tune.run(trainable, config, **defaults | options)


def started():
    return sorted(Path("started.log").read_text().split())


def test_the_same_name_runs_nothing_twice_and_more_samples_extend_it():
    first = search()
    assert search().history.equals(first.history)
    extended = search(num_samples=5)
    assert started() == [f"trial_{index:05}" for index in range(5)]
    assert [trial.config for trial in extended[:3]] == [trial.config for trial in first]
    assert len({trial.config["x"] for trial in extended}) == 5


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"config": {"x": tune.uniform(0, 2)}}, r"space has changed.*x was uniform\(0.0, 1.0\)"),
        ({"trainable": fall}, "trainable has changed.*allow_changes"),
        ({"stop": {"training_iteration": 1}}, "settings have changed.*stop"),
        ({"seed": 1 << 40}, "ran with seed"),
    ],
)
def test_a_changed_search_is_refused_and_the_old_one_is_kept(change, words):
    before = search().history
    with pytest.raises(ValueError, match=words):
        search(**change)
    assert tune.load("nbparallel_results/s").history.equals(before)


def test_allow_changes_goes_on_with_another_trainable():
    search()
    assert [len(trial.results) for trial in search(fall, num_samples=4, allow_changes=True)] == [3, 3, 3, 1]


def test_two_searches_cannot_write_one_folder():
    def endless(config):
        while True:
            yield {"score": 0}

    running = search(endless, wait=False)
    try:
        with pytest.raises(RuntimeError, match="already running"):
            search(endless)
    finally:
        running.stop()


def test_a_folder_of_other_files_is_left_alone():
    Path("nbparallel_results/s").mkdir(parents=True)
    Path("nbparallel_results/s/thesis.txt").write_text("mine")
    with pytest.raises(FileExistsError, match=r"thesis\.txt"):
        search()


def test_a_damaged_line_loses_only_itself():
    path = Path(search()[1].path, "result.json")
    first, second, third = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(first + second[:20] + b"\n" + third + third[:30])
    with pytest.warns(NbparallelWarning, match="line 2"):
        loaded = tune.load("nbparallel_results/s")
    assert [[row["training_iteration"] for row in trial.results] for trial in loaded] == [[1, 2, 3], [1, 3], [1, 2, 3]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_an_editor_has_saved_again_read_the_same(encoding):
    results = search()
    for path in Path(results.path).rglob("*.json"):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert tune.load(results.path).history.equals(results.history)


def test_load_says_what_is_wrong():
    header = Path(search().path, "search.json")
    with pytest.raises(FileNotFoundError, match="nbparallel_results/s"):
        tune.load("nbparallel_results")
    header.write_text(json.dumps({**json.loads(header.read_text()), "format": 99}))
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        tune.load(header.parent)
    header.write_text("{")
    with pytest.raises(ValueError, match=r"search\.json is damaged"):
        tune.load(header.parent)


def counting(config):
    """What wrote samples/format_1. There it was stopped in its third trial, after two steps."""
    for step in range((tune.get_checkpoint() or 0) + 1, 4):
        if config["rate"] < 0:
            raise ValueError("the rate is negative")
        tune.save_checkpoint(step)
        yield {"total": step * config["rate"], "val": {"step": step}}


def test_a_search_in_format_1_opens_whole_and_can_be_continued():
    shutil.copytree(SAMPLES / "format_1", "kept/format_1")
    old = tune.load("kept/format_1")
    assert [(trial.status, len(trial.results)) for trial in old] == [("TERMINATED", 3), ("ERROR", 0), ("PENDING", 2)]
    assert old.best_config == {"rate": 5, "shape": (2, 3)} and old.best_result["total"] == 10
    assert "the rate is negative" in old.errors["trial_00001"]
    assert [old[0].load_checkpoint(), old[2].load_checkpoint()] == [3, 2]

    space = {"rate": tune.grid_search([1, -1, 5]), "shape": (2, 3)}
    new = search(counting, space, name="format_1", local_dir="kept", num_samples=1, metric="total", allow_changes=True)
    assert new[2].results[:2] == old[2].results
    assert list(new.history["total"]) == [1, 2, 3, 5, 10, 15] and list(new.history["val/step"]) == [1, 2, 3] * 2


@pytest.mark.parametrize("has_count", [True, False])
@pytest.mark.parametrize("cut", [lambda text: "", lambda text: text[:-30], lambda text: text.partition("\n")[2]])
def test_a_finished_trial_that_has_lost_results_gets_a_warning(cut, has_count):
    trial = search()[1]
    path = Path(trial.path, "result.json")
    path.write_text(cut(path.read_text()))
    if not has_count:
        Path(trial.path, "trial.json").write_text('{"status": "TERMINATED"}')
    with pytest.warns(NbparallelWarning, match=r"trial_00001/result\.json"):
        loaded = tune.load("nbparallel_results/s")
    assert "missing from result.json of trial_00001" in repr(loaded)


def test_a_cut_between_lines_is_noticed_and_a_trial_that_never_reported_is_not():
    results = search(lambda config: climb(config) if config["x"] else None, {"x": tune.grid_search([0, 1])})
    assert "missing" not in repr(tune.load(results.path))
    path = Path(results[1].path, "result.json")
    path.write_text(path.read_text().splitlines(keepends=True)[0])
    with pytest.warns(NbparallelWarning, match="has 1 of the 3 results"):
        tune.load(results.path)


@pytest.mark.parametrize(
    ("space", "samples", "total"),
    [
        ({"x": tune.sample_from(lambda: 1)}, 10**9, 10**9),
        ({key: tune.grid_search(range(1000)) for key in "xabcdefg"}, 1, 10**24),
    ],
)
def test_a_vast_search_starts_and_loads_lazily(space, samples, total):
    results = search(config=space, num_samples=samples, wait=False)
    eventually(lambda: len(results) > 2)
    results.stop()
    loaded = tune.load(results.path)
    assert len(loaded) == len(results) and f"{total:,} trials" in repr(loaded)


def test_what_cannot_be_lazy_is_refused_at_a_limit():
    for make, values in ((tune.grid_search, itertools.count()), (tune.choice, range(10**12))):
        with pytest.raises(ValueError, match="at most 1,000,000 values"):
            make(values)
    with pytest.raises(ValueError, match="at most 100,000"):
        search(num_samples=10**9, scheduler=tune.PopulationBasedTraining(hyperparam_mutations=SPACE))
