"""The kinds of outcome. Each is a class in the file of its name.

Reading a study file loads them all, so they import pandas, scipy.special and numba only on first use.
"""
