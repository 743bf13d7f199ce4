"""Telling a library's classes without importing the library."""


def package_of(cls: type) -> str:
    """As "numpy". For Cython's function types, `__module__` is a descriptor and no string."""
    module = cls.__module__
    return module.partition(".")[0] if isinstance(module, str) else ""
