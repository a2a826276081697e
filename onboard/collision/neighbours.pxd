cimport cython

from onboard.collision.ways cimport Ways, knot_after
from onboard.scalar cimport cos, radians, wrapped
from onboard.structs cimport Leg

cdef double inf, HOLD_DISTANCE, REACH, MOVING_SPELL_S, METRES_PER_DEGREE, _WIDEST_BOX_DEG
cdef int DRIFTING, PAIRS_AT_ONCE, _SOUTH, _NORTH, _WEST, _EAST
cdef const double[::1] KNOTS_S

@cython.final
cdef class _Grid:
    cdef const Leg[::1] _legs
    cdef Ways _ways
    cdef const Py_ssize_t[:] _rows, _spell
    cdef const double[:] _start_s, _end_s
    cdef const long long[:] _cell
    cdef const unsigned char[:] _corner, _moves
    cdef const Py_ssize_t[:, :] _met
    cdef double[:, ::1] _boxes
    cdef double _warning_s, _widest_m, _south_m, _north_m, _west_m, _east_m
    cdef Py_ssize_t _entry

    @cython.locals(pairs="Py_ssize_t[:, ::1]", count=Py_ssize_t, kind=Py_ssize_t, other=Py_ssize_t)
    cpdef next_pairs(self)
    cdef bint _overlap(self, Py_ssize_t a, Py_ssize_t b)
    @cython.locals(age_s=double, margin_m=double)
    cdef int _draw_box(self, Py_ssize_t spell) except -1
    @cython.locals(south_west_m="double complex", north_east_m="double complex")
    cdef int _take_in_ways(self, Leg leg, double to_s) except -1
    cdef void _take_in(self, double complex point_m) noexcept
