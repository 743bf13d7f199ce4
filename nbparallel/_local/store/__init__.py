"""Large values, as files in shared memory or on disk."""
