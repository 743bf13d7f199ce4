"""Which calls of a burst pay for a check of the settings."""

from types import SimpleNamespace

import pytest

from nbparallel._execution.settings import bursts


@pytest.mark.parametrize(
    ("source", "may_set"),
    [
        ("[task.options(i).remote() for i in range(9)]", False),
        ("pd.options.display.precision = 2", True),
        ("task.options(1).remote(); held = pd.options", True),
        ("task.options(1).remote(); pd.set_option('a', 1)", True),
    ],
)
def test_a_tasks_options_are_no_setting(source, may_set):
    assert bursts.names_any([(compile(source, "cell", "exec"), {})], {"options", "set_option"}) is may_set


def test_code_that_names_a_setter_is_searched_once_and_always_checked():
    burst, searches = bursts.Burst(), []
    needs = {burst.need("place", lambda: searches.append(1) or True) for _ in range(100)}
    assert needs == {"check"} and len(searches) == 1


@pytest.mark.parametrize("check_ms", [1, 25, 500])
def test_checks_are_a_period_apart_however_long_they_take(monkeypatch, check_ms):
    burst, checks, now_ms = bursts.Burst(), [], 0
    monkeypatch.setattr(bursts, "time", SimpleNamespace(monotonic=lambda: now_ms / 1000))
    for call in range(30):
        if burst.need("place", lambda: False) != "no check":
            checks.append(call)
            now_ms += check_ms
            burst.checked()
        now_ms += 3
    assert checks == [*range(8), 14, 21, 28]


def test_a_call_stack_is_the_same_only_if_every_caller_is_at_the_same_place():
    stacks = [[]]

    def inner():
        stacks.append(bursts.call_stack(0, stacks[-1]))

    def outer():
        inner()

    for _ in range(2):
        outer()
    outer()
    inner()
    _, first, again, from_another_line, shallower = stacks
    assert again is first
    assert from_another_line != first
    assert from_another_line[:2] == first[:2]
    assert len(shallower) == len(first) - 1
