"""What our layer adds to Ray's own round trip. The two take turns on one cluster."""

import statistics

from .loopback import loopback_only
from .meters import median, timed
from .peers import ENGINES

ROUNDS, CALLS = 45, 100  # short turns, since a machine's speed drifts within seconds


def _round_trip(system, submit) -> float:
    return median(lambda: timed(lambda: system.get(submit(1)), 2), CALLS)


def main() -> None:
    def increment(number):
        return number + 1

    class Counter:
        def increment(self, number):
            return number + 1

    with loopback_only():
        import ray

        import nbparallel as nbp

        with ray.init("local", num_cpus=ENGINES, include_dashboard=False, logging_level="error"), nbp.init("auto"):
            print(f"Round trips on Ray, median of {ROUNDS} rounds")
            actors = {system: system.remote(Counter).remote() for system in (ray, nbp)}
            for label, submitters in (
                ("a task", {system: system.remote(increment).remote for system in (ray, nbp)}),
                ("an actor's call", {system: actor.increment.remote for system, actor in actors.items()}),
            ):
                rounds = [[_round_trip(*pair) for pair in submitters.items()] for _ in range(ROUNDS)]
                theirs, ours = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
                low, added, high = statistics.quantiles(through / bare - 1 for bare, through in rounds)
                shares = f"{added:+.0%} (quartiles {low:+.0%} and {high:+.0%}; limit 30%)"
                print(f"  {label:16} Ray {theirs:.2f} ms, through nbparallel {ours:.2f} ms: {shares}")


if __name__ == "__main__":
    main()
