"""The joblib backend, under Ray's name for it."""

from .._adapters.joblib_backend import register_ray

__all__ = ["register_ray"]
