"""Remote cells: running them, and keeping the notebook consistent meanwhile."""
