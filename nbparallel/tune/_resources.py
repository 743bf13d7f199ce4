"""What each trial asks of the runtime."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .. import _words
from .._api import options

_OPTIONS = {"cpu": "num_cpus", "gpu": "num_gpus", "custom_resources": "resources", "memory": "memory"}
_NAMES = {"cpu": "CPU", "gpu": "GPU", "memory": "memory"}


class PlacementGroupFactory:
    """The trial holds the first bundle. The others are for its own tasks and actors.

    Only so many trials run at once that all of their bundles fit, so those always find room.
    """

    def __init__(self, bundles: Sequence[Mapping[str, float]], strategy: str = "PACK") -> None:
        if isinstance(bundles, Mapping) or not bundles or not all(isinstance(each, Mapping) for each in bundles):
            raise TypeError(f"PlacementGroupFactory takes a list such as [{{'CPU': 1}}, ...], not {bundles!r}.")
        if strategy not in ("PACK", "SPREAD"):
            raise ValueError(
                f'A trial\'s bundles reserve no nodes, so strategy is "PACK" or "SPREAD", not {strategy!r}.'
            )
        self.bundles = [
            {name: float(amount) for name, amount in bundle.items() if options.number(name, amount)}
            for bundle in bundles
        ]

    @property
    def head_cpus(self) -> float:
        return self.bundles[0].get("CPU", 0.0)

    @property
    def required_resources(self) -> dict[str, float]:
        total: Counter[str] = Counter()
        for bundle in self.bundles:
            total.update(bundle)
        return dict(total)

    def __repr__(self) -> str:
        return f"PlacementGroupFactory({self.bundles})"


def bundles_of(resources: Any) -> PlacementGroupFactory:
    """From what `with_resources` takes, where a key that is not one of ours names a custom resource."""
    if isinstance(resources, PlacementGroupFactory):
        return resources
    if not isinstance(resources, Mapping):
        raise TypeError(f"A trial's resources must be like {{'cpu': 1, 'gpu': 0.5}}, not {resources!r}.")
    given = {str(key): amount for key, amount in resources.items() if amount is not None}
    amounts = {_NAMES.get(key.lower(), key): amount for key, amount in given.items()}
    custom = amounts.pop("custom_resources", {})
    # A trial that names other resources alone holds no CPU, as in Ray.
    return PlacementGroupFactory([{**amounts, **custom} or {"CPU": 1}])


def per_trial(resources: Any) -> PlacementGroupFactory:
    """From what `run` takes, where a trial holds one CPU unless told otherwise."""
    if isinstance(resources, PlacementGroupFactory):
        return resources
    if not isinstance(resources, Mapping):
        raise TypeError(f"resources_per_trial must be like {{'cpu': 1, 'gpu': 0.5}}, not {resources!r}.")
    for key in resources:
        if str(key).lower() not in _OPTIONS:
            hint = _words.suggestion(str(key), list(_OPTIONS))
            raise ValueError(f"resources_per_trial takes cpu, gpu and custom_resources, not {key!r}.{hint}")
    given = {key.lower(): amount for key, amount in resources.items() if amount is not None}
    options.check({_OPTIONS[key]: amount for key, amount in given.items()}, options.TASK, "a trial")
    return bundles_of({"cpu": 1, **given})


def task_options(amounts: Mapping[str, float]) -> dict[str, Any]:
    custom = {name: amount for name, amount in amounts.items() if name not in _NAMES.values()}
    given = {"num_cpus": amounts.get("CPU", 0), "num_gpus": amounts.get("GPU", 0), "memory": amounts.get("memory")}
    return options.merged({"max_retries": 0}, options.check({**given, "resources": custom}, options.TASK, "a trial"))
