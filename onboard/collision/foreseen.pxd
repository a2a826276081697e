cimport cython

from onboard.collision.encounters cimport Encounter
from onboard.collision.prospects cimport Prospect

cdef double nan, _FARTHEST_S

@cython.final
cdef class Foreseen:
    cdef Encounter ahead
    cdef Prospect _soon, _whole
    cdef double complex miss_m, velocity, own_course
    cdef double ahead_s, chance
    cdef bint warns, threatens

    @cython.locals(raises=int, holds=int)
    cdef int over_all_ways(self) except -1
    cdef int on_best_guesses(self) except -1
    @cython.locals(room="double[::1]", is_opening="unsigned char[::1]")
    cdef worth_weighing(self, const Py_ssize_t[:] own, const Py_ssize_t[:] target, const double[:] time_s, is_minor)
    cdef int _tell(self, Prospect prospect, Py_ssize_t pair) except -1
