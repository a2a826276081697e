cimport cython

from onboard.scalar cimport metres_between
from onboard.waters.recall cimport Recalled
from onboard.waters.shore.shore cimport Shore, Vicinity

cdef double inf, FARTHEST_CLEARANCE_M, SMALLEST_CELL_M, SLACK_M, INLAND_M, VOUCHED_M, VOUCHED_SHARE, OFFING_M
cdef int _HOPS_A_CHART
cdef const double[::1] _PASSAGE_MINUTES
cdef const double complex[::1] _AROUND

@cython.locals(
    shore=Shore, positions="const double complex[:]", points_m="float complex[:, :, :]", point_m="double complex",
)
cpdef keep_afloat(situation, ways_m)

@cython.final
cdef class _Witnesses:
    cdef object _situation
    cdef Py_ssize_t _vessel, _count
    cdef double complex[::1] _inland_m
    cdef Recalled _recalled
    cdef const double complex[:] _positions, _neighbours
    cdef const Py_ssize_t[:] _firsts

    cdef bint vouch_for(self, Py_ssize_t vessel, Vicinity vicinity, double complex point_m) except -1
    cdef int _hear(self, Py_ssize_t vessel, Vicinity vicinity) except -1
    cdef int _note(self, Vicinity vicinity, double complex seen_m) except -1

cdef double complex _refloated(Vicinity vicinity, double complex point_m, double least_m)
