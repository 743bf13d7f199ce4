"""100 trials of 10 trivial steps, here and on Ray Tune with `reuse_actors=True`. Start-up is not counted."""

import statistics
import tempfile
import time

from .loopback import loopback_only
from .peers import ENGINES

TRIALS, STEPS, ROUNDS = 100, 10, 3


def _seconds(tune, **options) -> float:
    def train(config):
        for step in range(1, STEPS + 1):
            tune.report({"score": config["x"] * step})

    start = time.perf_counter()
    space = {"x": tune.grid_search(list(range(TRIALS)))}
    results = tune.run(train, config=space, metric="score", mode="max", verbose=0, **options)
    seconds = time.perf_counter() - start
    assert sorted(trial.last_result["score"] for trial in results.trials) == [x * STEPS for x in range(TRIALS)]
    return seconds


def main() -> None:
    with loopback_only(), tempfile.TemporaryDirectory() as folder:
        import nbparallel as nbp

        with nbp.init(num_cpus=ENGINES):
            ours = statistics.median(_seconds(nbp.tune, local_dir=folder) for _ in range(ROUNDS))

        import ray
        import ray.tune

        with ray.init("local", num_cpus=ENGINES, include_dashboard=False, logging_level="error"):
            options = {"storage_path": folder, "reuse_actors": True}
            theirs = statistics.median(_seconds(ray.tune, **options) for _ in range(ROUNDS))
    print(f"{TRIALS} trials of {STEPS} steps, median of {ROUNDS}")
    print(f"  nbparallel  {ours:.2f} s")
    print(f"  Ray Tune    {theirs:.2f} s")
    print(f"  lead        {theirs / ours:.1f}x (target 5x)")


if __name__ == "__main__":
    main()
