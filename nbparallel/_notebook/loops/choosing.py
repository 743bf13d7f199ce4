"""Which slice of a loop to run, or why the loop is refused."""

from __future__ import annotations

from ... import _words
from . import modules
from .counting import Step
from .messages import Refusal
from .sight import Sight
from .slicing import REASONS, Slice, quoted


def slice_of(sight: Sight) -> Slice:
    """The slice that assumes least, among those that are not refused."""
    modules.check(sight)
    try:
        return _without_late_setters(_slice_with(sight, {}))
    except Refusal:
        if not (steps := sight.steps()):
            raise
    return _without_late_setters(_slice_with(sight, steps))


def _without_late_setters(made: Slice) -> Slice:
    """No work would see a setting or a seed that the tail makes."""
    for first, unit in made.units.items():
        is_seed_too_late = (
            made.sight.seeds and made.sight.sets_a_seed(unit.tail()) and any(map(made.is_real, made.work_after(unit)))
        )
        if is_seed_too_late or made.sight.sets_a_setting(unit.statements, unit.hoisted):
            needs = _words.listed(made.blamed(set().union(*map(made.needs, unit.statements))))
            raise Refusal(
                f"{quoted(first)} needs {needs} from the items before it, so the rest of the loop would not see the "
                f"{'seed' if is_seed_too_late else 'setting'} that it makes. Make that from the item alone."
            )
    return made


def _slice_with(sight: Sight, foreseen: dict[str, Step]) -> Slice:
    strict = Slice(sight, foreseen, lenient=False)
    if not strict.in_order:
        return strict
    lenient = Slice(sight, foreseen, lenient=True)
    if fits := [each for each in (strict, lenient) if each.objection is None]:
        return min(fits, key=lambda each: len(each.in_order))
    blamed = frozenset(name for found in lenient.in_order for name in found.needs) & sight.changed
    for trusting, guessed in ((False, blamed), (True, frozenset[str]()), (True, blamed)):
        if (bolder := Slice(sight, foreseen, True, trusting, guessed)).objection is None:
            return bolder
    assert lenient.objection is not None
    call, needs, _ = lenient.objection
    reasons = sight.reasons | REASONS
    needs = [name for name in needs if name not in {*sight.canvases, *sight.counters}] or needs
    reason = next(filter(None, map(reasons.get, needs)), "which the items before it have changed")
    raise Refusal(f"{quoted(call)} needs {_words.listed(needs)}, {reason}.")
