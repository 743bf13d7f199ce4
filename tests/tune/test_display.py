"""What a search shows: its counts, its table and its charts."""

import base64
import math
import re
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from support import eventually

import nbparallel as nbp
from nbparallel import tune
from nbparallel.tune import _chart

pytestmark = pytest.mark.usefixtures("runtime")
MAX = {"metric": "y", "mode": "max", "verbose": 0}


def climb(config):
    for step in range(1, 100):
        yield {"y": config["x"] * step}


def chart_in(page):
    """Its texts, and the points of its lines."""
    svg = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]*)', page)[1]))
    texts = [node.text for node in svg.findall("{*}text")]
    return texts, [node.get("points").split()[1:] for node in svg.findall("{*}polyline")]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_trials_that_the_scheduler_stopped_are_marked_everywhere():
    space = {"x": tune.grid_search([3, 1, 4, 2])}
    live = tune.run(climb, space, scheduler=tune.ASHAScheduler(max_t=4), max_concurrent=1, **MAX)
    for results in (live, tune.load(live.path)):
        assert set(results.df.status) == {"TERMINATED"}
        assert results.df.stopped_early.tolist() == [False, True, False, True]
        assert "4 trials, 2 finished, 2 stopped early" in repr(results)
        assert re.findall(r"trial_0000(\d) +TERMINATED +yes", repr(results)) == ["3", "1"]
    texts, lines = chart_in(live._repr_html_())
    assert {"best: trial_00002", "finished (1)", "stopped early (2)"} <= set(texts)
    assert sorted(map(len, lines)) == [1, 1, 4, 4]
    assert legend_of(live.plot(ax=Figure().subplots()))[:3] == [
        "best: trial_00002",
        "trial_00000",
        "trial_00001 (stopped early)",
    ]


def test_a_cut_table_shows_the_best_and_the_failed_and_says_where_the_rest_is():
    def train(config):
        return {**{f"m{n}": n for n in range(9)}, "y": config["x"] / (config["x"] != 2)}

    results = tune.run(train, {"x": tune.grid_search(range(20))}, **MAX)
    header, first, *rest, footer = repr(results).splitlines()[3:]
    assert header.split()[:4] == ["trial", "status", "y", "x"] and first.startswith("trial_00019")
    assert rest[-1].split()[:2] == ["trial_00002", "ERROR"]
    assert footer == "Not shown: 5 more trials, and the columns m5, m6, m7, m8. See df of the results."
    key = legend_of(results.plot(x="config/x", ax=Figure().subplots()))
    assert key == ["best: trial_00019", "finished (18)", "failed (1)", "failed (1), on the axis"]


def test_a_curve_that_leaves_the_scale_gets_a_sign_and_is_not_drawn_along_the_edge():
    calm = [_chart.Curve(str(n), "finished", [(x, n + x) for x in range(6)]) for n in range(4)]
    wild = _chart.Curve("wild", "failed", list(enumerate([1, 2, 1e9, 1e12, math.inf, math.nan])))
    texts, lines = chart_in(_chart.image([*calm, wild], "step", "loss", total=70))
    assert {"above the scale (1)", "NaN (1)", "8", "loss, for 5 of 70 trials"} <= set(texts)
    assert sorted(map(len, lines)) == [3, 6, 6, 6, 6]


def test_a_spike_in_a_long_curve_is_kept():
    points = [(x, -1e6 if x == 777 else x) for x in range(5000)]
    texts, _ = chart_in(_chart.image([_chart.Curve("a", "finished", points)], "step", "loss", total=1))
    assert "below the scale (1)" in texts


def test_terminal_escapes_stay_text(capsys):
    red = "\x1b[31m\x07"

    def train(config):
        yield {red: 1}
        if config["x"]:
            raise ValueError(red)

    results = tune.run(train, {"x": tune.grid_search(["", red])}, metric=red, mode="max", name=red, verbose=0)
    shown = [repr(results), results._repr_html_(), capsys.readouterr().err, str(chart_in(results._repr_html_()))]
    assert all("\x1b" not in text and "x1b[31m" in text for text in shown)


@pytest.mark.parametrize("whole", [False, True])
def test_what_is_cancelled_is_no_failure_and_can_be_continued(whole, tmp_path, capsys):
    def train(config):
        while not (tmp_path / "go").exists() and tune.get_trial_id() == "trial_00000":
            yield {"y": 9}
        yield {"y": 1}

    options = {"name": "s", "num_samples": 2, "max_concurrent": 1, **MAX}
    results = tune.run(train, wait=False, **options)
    eventually(lambda: len(results) and results[0].results)
    if whole:
        nbp.kill(results._records[0].request_stop.__self__._launcher.relay)
    else:
        nbp.cancel(results._records[0].tasks[0])
    for seen in (results.wait(), tune.load(results.path)):
        assert seen[0].status == "CANCELLED" and not seen.errors and "failed" not in repr(seen)
        assert ("1 cancelled, 1 left to run" if whole else "1 finished, 1 cancelled") in repr(seen)
    assert "failed" not in capsys.readouterr().err
    (tmp_path / "go").touch()
    assert tune.run(train, **options).df.y.tolist() == [1, 1]
