"""The parts of Ray that stay Ray's, and what to say to a program that looks for them here."""

import sys

_LIBRARIES = {"data": "Ray Data", "serve": "Ray Serve", "rllib": "RLlib", "llm": "Ray LLM", "dag": "Ray's DAG API"}
_OF_TUNE = "Checkpoint CheckpointConfig FailureConfig Result RunConfig get_checkpoint get_context report"
_OF_TRAIN = (
    "BackendConfig DataConfig ScalingConfig SyncConfig TrainContext TrainingFailedError UserCallback get_dataset_shard "
    "collective horovod huggingface lightgbm lightning sklearn tensorflow torch v2 xgboost"
)
_NOT_IN_TUNE = (
    "Experiment ExperimentAnalysis ProgressReporter ResumeConfig analysis create_scheduler create_searcher integration "
    "register_env register_trainable registry schedulers.hb_bohb schedulers.pb2 search.ax search.bayesopt search.bohb "
    "search.hebo search.nevergrad search.zoopt"
)
_TABLE = "See docs/from-ray.md."


def why(path: str) -> str:
    """For a dotted path below `nbparallel`. Empty unless it is one of those parts."""
    package, _, name = path.partition(".")
    if package in _LIBRARIES:
        return f"{_LIBRARIES[package]} is not part of nbparallel. Import it from Ray itself: ray.{package}. {_TABLE}"
    if package == "air" or (package == "train" and name in f"{_OF_TUNE} {_OF_TRAIN}".split()):
        instead = f" In a search, use nbparallel.tune.{name}." if name in _OF_TUNE.split() else ""
        return (
            f"Ray Train is not part of nbparallel, and nbparallel.train is another thing. Import it from Ray itself: "
            f"ray.{path}.{instead} {_TABLE}"
        )
    if package == "tune" and name in _NOT_IN_TUNE.split():
        return f"nbparallel has no {path}. docs/tuner.md lists what is absent, and docs/tuning.md what there is."
    return ""


class _Explainer:
    """The last finder, which is asked only for what does not exist. `from package import name` ends here too."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        package, _, rest = name.partition(".")
        if package == __package__ and (text := why(rest)):
            raise ModuleNotFoundError(text)


def explain_imports() -> None:
    sys.meta_path.append(_Explainer())
