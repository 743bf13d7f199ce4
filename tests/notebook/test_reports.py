"""Tables and plots show what is there."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure

from nbparallel import _reports


def plotted(rows, by=()):
    return _reports.plot(rows, "x", "y", by, Figure().subplots())


def key_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([10001.0, 10002.0, 0.123456], ["10001", "10002", "0.1235"]),
        ([1e-5, 1.00001e-5, 1e-5], ["1e-05", "1.00001e-05", "1e-05"]),
        ([1, "1", None, "None", "a"], ["1", "'1'", "None", "'None'", "a"]),
        ([np.float32(0.1), None, math.inf], ["0.1", "None", "inf"]),
        (["\x1b[31mred", "a\u202eb"], ["\\x1b[31mred", "a\\u202eb"]),
    ],
)
def test_labels(values, expected):
    assert _reports.labels(values) == expected


def test_long_texts_show_where_they_differ():
    first, second = _reports.labels([f"Forest({'a=1, ' * 20}depth={depth})" for depth in (3, 4)])
    assert first.startswith("Forest(") and first.endswith("depth=3)") and second.endswith("depth=4)")


def test_a_point_at_none_is_drawn():
    ax = plotted([{"x": None, "y": 9}, {"x": 10, "y": 2}, {"x": 2, "y": 1}])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "10", "None"]
    assert list(ax.lines[0].get_ydata()) == [1, 2, 9]


@pytest.mark.parametrize("values", [[False, True], [0, 0.0001, 0.01]])
def test_values_that_no_scale_suits_get_a_tick_each(values):
    ax = plotted([{"x": x, "y": 1} for x in values[::-1]])
    assert [label.get_text() for label in ax.get_xticklabels()] == list(map(str, values))


def test_a_failed_point_breaks_its_line_and_is_marked():
    ax = plotted([{"x": 1, "y": 5}, {"x": 2, "status": "failed"}, {"x": 3, "y": 6}])
    assert math.isnan(ax.lines[0].get_ydata()[1]) and list(ax.lines[1].get_xdata()) == [2]
    assert key_of(ax) == ["failed (1)"] and ax.get_ylim()[0] > 4


def test_close_values_keep_their_own_lines():
    ax = plotted([{"x": 1, "y": 1, "c": c} for c in (1e8 + 1, 1e8 + 2)], by=["c"])
    assert key_of(ax) == ["c=100000001", "c=100000002"]
