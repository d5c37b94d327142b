"""The loops of the batch runtime: a fixed set of Numba functions over plain arrays.

They know nothing of rules, release the GIL, and check no bounds. Their arrays are contiguous.
"""
