"""Schedulers, which stop or change trials while they run."""

from ._asha import AsyncHyperBandScheduler
from ._pbt import PopulationBasedTraining

ASHAScheduler = AsyncHyperBandScheduler

__all__ = ["ASHAScheduler", "AsyncHyperBandScheduler", "PopulationBasedTraining"]
