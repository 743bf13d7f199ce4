"""Schedulers, which stop or change trials while they run."""

from ._asha import AsyncHyperBandScheduler
from ._base import FIFOScheduler
from ._hyperband import HyperBandScheduler
from ._median import MedianStoppingRule
from ._pbt import PopulationBasedTraining

ASHAScheduler = AsyncHyperBandScheduler

__all__ = [
    "ASHAScheduler",
    "AsyncHyperBandScheduler",
    "FIFOScheduler",
    "HyperBandScheduler",
    "MedianStoppingRule",
    "PopulationBasedTraining",
]
