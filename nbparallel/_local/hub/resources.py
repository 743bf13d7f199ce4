"""Who may use which CPUs, GPUs and custom resources."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..._runtime import Demand

_UNIT = 10_000  # amounts are whole numbers of this fraction, so that they add up exactly


@functools.lru_cache(maxsize=1024)
def _units(demand: Demand) -> tuple[tuple[tuple[str, int], ...], int, int]:
    """The counted resources, the number of cards, and the share of each card."""
    counted = {name: round(amount * _UNIT) for name, amount in demand.amounts().items()}
    cards, share = divmod(counted.pop("GPU", 0), _UNIT)
    return tuple(counted.items()), cards or int(bool(share)), share or _UNIT


@dataclass(slots=True)
class Lease:
    demand: Demand
    gpus: tuple[int, ...]
    lent: bool = False  # its CPUs serve others while it waits


class Ledger:
    """Free CPUs can go below zero: a task that has waited resumes at once, as on Ray."""

    def __init__(self, total: dict[str, float], leases: Iterable[Lease] = ()) -> None:
        self.total = total
        self.free = {name: round(amount * _UNIT) for name, amount in total.items() if name != "GPU"}
        self.cards = [_UNIT] * int(total.get("GPU", 0))
        for lease in leases:
            self.book(lease)

    def offer(self, demand: Demand, warm: Iterable[tuple[int, ...]] = ()) -> Lease | None:
        """A lease that could be booked now, on one of the `warm` sets of cards if possible."""
        counted, count, share = _units(demand)
        for name, units in counted:
            if self.free.get(name, 0) < units:
                return None
        if not count:
            return Lease(demand, ())
        usable = [card for card, free in enumerate(self.cards) if free >= share]
        if len(usable) < count:
            return None
        for cards in warm:
            if set(cards) <= set(usable):
                return Lease(demand, cards)
        usable.sort(key=self.cards.__getitem__)  # fractions fill one card before they start on the next
        return Lease(demand, tuple(sorted(usable[:count])))

    def offer_all(self, demands: Sequence[Demand]) -> list[Lease] | None:
        leases: dict[int, Lease] = {}
        for index in sorted(range(len(demands)), key=lambda index: -demands[index].gpus):
            lease = self.offer(demands[index])
            if lease is None:
                break
            self.book(lease)
            leases[index] = lease
        for lease in leases.values():
            self.release(lease)
        return [leases[index] for index in range(len(demands))] if len(leases) == len(demands) else None

    def book(self, lease: Lease, sign: int = -1) -> None:
        counted, _, share = _units(lease.demand)
        for name, units in counted:
            if not (lease.lent and name == "CPU"):
                self.free[name] += sign * units
        for card in lease.gpus:
            self.cards[card] += sign * share

    def seize(self, wanted: Lease) -> Lease:
        """Book its CPUs, and those of its cards that are free."""
        share = _units(wanted.demand)[2]
        demand = wanted.demand if "CPU" in self.free else Demand(0, wanted.demand.gpus)
        lease = Lease(demand, tuple(card for card in wanted.gpus if self.cards[card] >= share))
        self.book(lease)
        return lease

    def release(self, lease: Lease) -> None:
        self.book(lease, 1)

    def lend(self, lease: Lease, lent: bool) -> None:
        self.release(lease)
        lease.lent = lent
        self.book(lease)

    def held_cpus(self) -> float:
        return self.total.get("CPU", 0) - self.free.get("CPU", 0) / _UNIT

    def available(self) -> dict[str, float]:
        free = {**self.free, "GPU": sum(self.cards)}
        return {name: units / _UNIT for name, units in free.items() if units > 0}

    def lacking(self, demands: Sequence[Demand]) -> dict[str, float]:
        """The resources that keep these from starting, each with the amount asked for."""
        asked: dict[str, float] = {}
        for name, amount in (item for demand in demands for item in demand.amounts().items()):
            asked[name] = asked.get(name, 0) + amount
        free = self.available()
        short = {name: amount for name, amount in asked.items() if amount > free.get(name, 0)}
        if not short and "GPU" in asked and self.offer_all(demands) is None:
            return {"GPU": asked["GPU"]}  # enough in all, but not on one card
        return short
