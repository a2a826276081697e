"""The nearest of many keys, by a k-d tree that keeps to the caller's core."""

import ctypes

from pykdtree import kdtree

from onboard.geo import Array

_OPENMP = ctypes.CDLL(kdtree.__file__)  # its symbols include those of the OpenMP that it was built with, if any


class SearchTree:
    def __init__(self, keys: Array, leaf_size: int = 16) -> None:
        self._tree = kdtree.KDTree(keys, leaf_size)

    def nearest(self, keys: Array, count: int, within: float, slack: float = 0.0) -> Array:
        """Rows, as (query, count); past the last row where there is none. Each may be 1 + `slack` times too far."""
        # Our searches are small, so more threads would only spin on cores that a plotter may need.
        threads = _use_threads(1)
        try:
            rows: Array = self._tree.query(keys, count, slack, within, sqr_dists=True)[1]
        finally:
            _use_threads(threads)
        return rows.reshape(len(keys), count)


def _use_threads(count: int) -> int:
    """Sets OpenMP's number for the calling thread alone, and gives what it was."""
    if not hasattr(_OPENMP, "omp_set_num_threads"):
        return 1
    before: int = _OPENMP.omp_get_max_threads()
    _OPENMP.omp_set_num_threads(count)
    return before
