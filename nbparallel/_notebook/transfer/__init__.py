"""Sending a cell its values, and bringing its changes back onto the originals.

parcels.py     pickles in which each object has a token, so that a later pickle can name it
arrays.py      arrays that share memory
baseline.py    on the engine: what the cell has changed
outcomes.py    on the engine: packing that, and the new values, so that each name can be loaded alone
ledger.py      in the kernel: which object each token stands for, and applying an outcome
lineage.py     on the engine: taking values from cells that were still pending at submission
"""
