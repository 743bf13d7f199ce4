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
    bundle: int = -1  # of its placement group; -1 if it is booked outside any


class Ledger:
    """Free CPUs can go below zero: a task that has waited resumes at once, as on Ray.

    A placement group holds a lease here for each of its bundles. The work in a bundle is booked in a ledger of
    that bundle's own, which numbers the cards as this one does.
    """

    def __init__(self, total: dict[str, float], leases: Iterable[Lease] = ()) -> None:
        self.total = total
        self.free = {name: round(amount * _UNIT) for name, amount in total.items() if name != "GPU"}
        self.cards = [_UNIT] * int(total.get("GPU", 0))
        self.reserved: dict[str, list[tuple[Lease, Ledger]]] = {}  # by placement group
        for lease in leases:
            self.book(lease)

    def reserve(self, reservation: str, leases: list[Lease]) -> None:
        self.reserved[reservation] = [(lease, self._ledger_for(lease)) for lease in leases]
        for lease in leases:
            self.book(lease)

    def _ledger_for(self, bundle: Lease) -> Ledger:
        inner, share = Ledger(bundle.demand.amounts()), _units(bundle.demand)[2]
        inner.cards = [share if card in bundle.gpus else 0 for card in range(len(self.cards))]
        return inner

    def unreserve(self, reservation: str, in_use: Iterable[Lease]) -> None:
        """What is `in_use` stays booked, until its engines have gone."""
        for lease, _ in self.reserved.pop(reservation):
            self.release(lease)
        for lease in in_use:
            lease.bundle = -1
            self.book(lease)

    def with_only(self, leases: Iterable[Lease], holds_reservations: bool) -> Ledger:
        """A ledger with the same placement groups, in which nothing else is booked."""
        other = Ledger(self.total)
        for reservation, bundles in self.reserved.items():
            other.reserve(reservation, [lease for lease, _ in bundles])
            if not holds_reservations:
                for lease, _ in bundles:
                    other.release(lease)
        for lease in leases:
            other.book(lease)
        return other

    def _bundles_for(self, demand: Demand) -> list[tuple[int, Ledger]]:
        wanted = demand.where.bundle if demand.where else -1
        bundles = enumerate(self.reserved.get(demand.reservation, ()))
        return [(index, inner) for index, (_, inner) in bundles if wanted in (-1, index)]

    def offer(self, demand: Demand, warm: Iterable[tuple[int, ...]] = ()) -> Lease | None:
        """A lease that could be booked now, on one of the `warm` sets of cards if possible."""
        if demand.where is None or not demand.where.reservation:
            return self._offer_here(demand, warm)
        for index, inner in self._bundles_for(demand):
            if lease := inner._offer_here(demand, warm):
                lease.bundle = index
                return lease
        return None

    def _offer_here(self, demand: Demand, warm: Iterable[tuple[int, ...]]) -> Lease | None:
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
        ledger = self if lease.bundle < 0 else self.reserved[lease.demand.reservation][lease.bundle][1]
        counted, _, share = _units(lease.demand)
        for name, units in counted:
            if not (lease.lent and name == "CPU"):
                ledger.free[name] += sign * units
        for card in lease.gpus:
            ledger.cards[card] += sign * share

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
        """The resources that keep these from starting, each with the amount asked for.

        Nothing is said to be lacking in a placement group that is still pending.
        """
        asked: dict[str, float] = {}
        for name, amount in (item for demand in demands for item in demand.amounts().items()):
            asked[name] = asked.get(name, 0) + amount
        if demands and demands[0].reservation:
            return asked if demands[0].reservation in self.reserved and self.offer_all(demands) is None else {}
        free = self.available()
        short = {name: amount for name, amount in asked.items() if amount > free.get(name, 0)}
        if not short and "GPU" in asked and self.offer_all(demands) is None:
            return {"GPU": asked["GPU"]}  # enough in all, but not on one card
        return short
