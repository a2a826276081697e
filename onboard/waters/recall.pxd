cimport cython

from onboard.scalar cimport clipped, cos, dot, floor, radians, sqrt, wrapped
from onboard.structs cimport Fix, Passage, Trail

cdef double inf, METRES_PER_DEGREE, PLACE_UNIT_M, POINT_INTERVAL_S, STEPS_PER_DEGREE, LEAST_FUTURE_MIN
cdef double LONGEST_SLIDE_MIN, BERTHING_M_MIN
cdef double LATERAL_COST, VELOCITY_COST, PAST_COST, SHORT_FUTURE_COST, REVERSED_COST, OTHER_VESSEL_COST, OTHER_TYPE_COST
cdef long long SAME_PASSAGE_MIN, _BACKWARDS

@cython.final
cdef class Recalled:
    cdef const Passage[:, :] passages
    cdef const Py_ssize_t[::1] counts
    cdef const float complex[::1] _place_m
    cdef object _points
    cdef Passage _followed

    cdef Passage take_up(self, Py_ssize_t vessel, Py_ssize_t number)
    @cython.locals(whole=int, start_m="double complex", leg_m="double complex")
    cdef double complex follow(self, double minutes)
    @cython.locals(minute=double)
    cpdef paths(self, Py_ssize_t vessel, minutes)

@cython.final
cdef class _Chooser:
    cdef const int[:, ::1] _points, _own_points
    cdef const float complex[::1] _place_m
    cdef const int[::1] _trail_of, _starts
    cdef const Trail[::1] _trails
    cdef const Fix[:] _fixes
    cdef const double complex[:, :] _past_m
    cdef const Py_ssize_t[::1] _ago_min
    cdef Passage[::1] _candidates
    cdef Passage[:, ::1] _passages
    cdef double _parallel_scale

    @cython.locals(order="Py_ssize_t[::1]", count=Py_ssize_t)
    cpdef choose(self, const int[:, ::1] rows)
    @cython.locals(
        cost=double, known_min=double, slide_min=double, is_reversed=bint, length_m=double, step_m="double complex",
        theirs_m="double complex", direction=int, past_min=Py_ssize_t, future_min=Py_ssize_t,
    )
    cdef int _weigh(self, Py_ssize_t vessel, Py_ssize_t row, Py_ssize_t candidate) except -1
    cdef double _cost_beside(self, Py_ssize_t one, Py_ssize_t other)
    cdef int _keep(self, Py_ssize_t vessel, Py_ssize_t candidate) except -1
