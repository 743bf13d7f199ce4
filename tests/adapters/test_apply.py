"""`apply` gives what pandas gives. The Colab run has pandas 2, and the main one pandas 3."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.colab

MIXED = pd.DataFrame(
    {
        "k": ["b", "a", None, "b"] * 30,
        "n": range(120),
        "x": np.linspace(0, 1, 120),
        "when": pd.date_range("2020", periods=120, tz="UTC"),
        "kind": pd.Categorical(["u", "v", "u"] * 40, categories=["v", "u", "unused"]),
        "maybe": pd.array([1, None, 3] * 40, dtype="Int64"),
    },
    index=pd.Index([9, 7, 7, 1] * 30, name="id"),
)
MIXED.attrs["source"] = "test"
NUMBERS = MIXED[["n", "x"]]
FRAMES = {
    "mixed": MIXED,
    "numbers": NUMBERS,
    "nullable": MIXED[["maybe"]],
    "no rows": NUMBERS[:0],
    "no columns": NUMBERS[[]],
    "two levels": MIXED.set_index(["kind", "n"])[["x", "maybe"]],
}
FUNCTIONS = {
    "a scalar": lambda part: part.shape[0],
    "its name": lambda part: str(getattr(part, "name", "")),
    "its types": lambda part: str(getattr(part, "dtypes", None)),
    "itself": lambda part: part,
    "its head": lambda part: part[:1],
    "a list": lambda part: [1, len(part)],
    "a dict": lambda part: {"a": 1, "b": len(part)},
    "a series": lambda part: pd.Series({"a": 1.5, "b": len(part)}),
    "none": lambda part: None,
    "a builtin": len,
}


def outcome(call):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return call()
        except Exception as error:
            return error


def comparable(table):
    """pandas compares a NaN in a list by identity, and a series in a series not at all."""
    if table.ndim == 2 or table.dtype != object:
        return table
    return table.map(lambda value: repr(value) if isinstance(value, list | pd.Series) else value)


def check(runtime, data, function, *args, **options):
    expected = outcome(lambda: data.apply(function, *args, **options))
    found = outcome(lambda: runtime.apply(data, function, *args, **options))
    assert isinstance(found, type(expected))
    if isinstance(expected, pd.DataFrame | pd.Series):
        same = pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal
        same(comparable(found), comparable(expected), check_exact=True, check_index_type=True)
        assert found.attrs == expected.attrs


@pytest.mark.slow
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize(
    "options", [{}, {"raw": True}, *({"result_type": r} for r in ("expand", "reduce", "broadcast"))]
)
def test_a_frame(runtime, frame, options):
    for function in FUNCTIONS.values():
        for axis in (0, "columns"):
            check(runtime, FRAMES[frame], function, axis=axis, **options)


@pytest.mark.parametrize("column", MIXED)
def test_a_series(runtime, column):
    for function in (repr, lambda v: v, lambda v: type(v).__name__, lambda v: [v], lambda v: pd.Series({"v": 1})):
        check(runtime, MIXED[column], function)
        check(runtime, MIXED[column][:0], function)


@pytest.mark.slow
@pytest.mark.parametrize("by", ["k", "kind", ["k", "kind"], "id", pd.Grouper(key="when", freq="30D")], ids=str)
@pytest.mark.parametrize(
    "options", [{}, {"sort": False, "dropna": False}, {"as_index": False}, {"group_keys": False, "observed": False}]
)
def test_a_group_by(runtime, by, options):
    for frame in (MIXED, MIXED[:0]):
        groups = outcome(lambda frame=frame: frame.groupby(by, **options))
        for function in FUNCTIONS.values():
            for selection in (groups, groups["x"], groups[["x", "n"]]):
                check(runtime, selection, function)


def test_further_arguments_are_pandas_own(runtime):
    def shift(part, by, times=1):
        return (part + by) * times

    check(runtime, NUMBERS, shift, 1, args=(2,), times=3)
    check(runtime, NUMBERS.x, shift, args=(2,), times=3)
    check(runtime, MIXED.groupby("k").x, shift, 2, times=3)
    check(runtime, MIXED.groupby("k"), lambda group: len(group.columns), include_groups=False)
    for function in ("sum", ["min", "max"], np.sqrt, sum):
        check(runtime, NUMBERS, function)
    check(runtime, MIXED.groupby("k").x, max)


def test_the_calls_are_on_the_engines(runtime):
    for data, options in (
        (NUMBERS, {"axis": 1}),
        (NUMBERS, {"raw": True}),
        (NUMBERS.x, {}),
        (MIXED.groupby("k").x, {}),
    ):
        assert os.getpid() not in set(runtime.apply(data, lambda _: os.getpid(), **options))


def test_an_error_names_its_row_or_group(runtime):
    with pytest.raises(ZeroDivisionError, match="on row 1"):
        runtime.apply(MIXED, lambda row: 1 / (row.n - 3), axis=1)
    with pytest.raises(ZeroDivisionError, match="on group 'b'"):
        runtime.apply(MIXED.groupby("k").n, lambda group: 1 / int(group.min()))
    with pytest.raises(TypeError, match="use map"):
        runtime.apply([1], abs)


def test_rows_that_are_in_no_group(runtime):
    frame = pd.DataFrame({"k": [2, None, 1, 2], "x": [1.0, 2.0, 3.0, 4.0]})
    frame["when"] = pd.to_datetime(["2020-01-03", "2020-01-01", None, "2020-01-01"])
    for by in ("k", pd.Grouper(key="when", freq="D")):
        check(runtime, frame.groupby(by)["x"], lambda part: part.sum())
