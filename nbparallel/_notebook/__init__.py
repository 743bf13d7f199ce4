"""The notebook: where output goes, the magics, and cells that run on engines."""
