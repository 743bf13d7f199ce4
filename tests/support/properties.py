"""Settings under which a property test tries the same examples in every run."""

from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

# Hypothesis also draws constants from the source of the modules that are loaded, which depends on the tests before.
providers._get_local_constants = lambda: providers._local_constants

SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow])
