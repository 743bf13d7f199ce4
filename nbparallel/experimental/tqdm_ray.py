"""Ray needs a bar of its own in tasks. Here each task's ordinary bar already gets its own place."""

from tqdm import tqdm

safe_print = tqdm.write

__all__ = ["safe_print", "tqdm"]
