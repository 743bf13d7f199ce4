"""cloudpickle, which Ray has a copy of."""

from pickle import PicklingError, load, loads

from cloudpickle import CloudPickler, dump, dumps, register_pickle_by_value, unregister_pickle_by_value

__all__ = [
    "CloudPickler",
    "PicklingError",
    "dump",
    "dumps",
    "load",
    "loads",
    "register_pickle_by_value",
    "unregister_pickle_by_value",
]
