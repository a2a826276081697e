cimport cython

from onboard.collision.chance cimport Calibrator
from onboard.collision.encounters cimport Encounter, closest_share
from onboard.collision.ways cimport knot_after, place_among_knots
from onboard.scalar cimport clipped, dot, erfc, log, sqrt
from onboard.structs cimport Leg

cdef double inf, pi, CLOSING_M, HOLD_CHANCE, HOLD_DISTANCE, REACH, TINY, DISTANT_FROM, DISTANT_DOUBT, HOLDING_ON_ODDS
cdef int BEST_GUESS, HOLDING_ON, WAYS, ALARM, WARNING, _PLAIN_PAIRS, _MOST_SUPPORT, _DECELERATING, _ACCELERATING
cdef const double[::1] KNOTS_S
cdef const float[:, ::1] TYPE_FLAGS
cdef const Py_ssize_t[:, ::1] WAY_PAIRS

@cython.final
cdef class Prospect:
    cdef Encounter encounter
    cdef Calibrator _calibrator
    cdef double complex[::1] miss_m, velocity, _spread_m
    cdef readonly double[::1] chances
    cdef double[::1] ahead_s, _closing_m, _joint_odds, _times_s
    cdef Py_ssize_t[::1] _segment
    cdef double complex[:, ::1] _own_m, _target_m
    cdef readonly double limit_m, chance
    cdef readonly bint is_open
    cdef double _within_s, _by_ellipses
    cdef bint _is_near
    cdef Py_ssize_t threat, _described

    cpdef bint could_come_close(self, double clearance_m, double within_s)
    @cython.locals(earlier_sides=int)
    cpdef bint do_boxes_meet(self, double within_s)
    cpdef bint trace(self, double within_s, bint best_guesses_only)
    @cython.locals(most=double, share=double, is_closing=bint)
    cpdef int weigh(self) except -1
    @cython.locals(raises=int, holds=int)
    cdef (int, int, double, double) verdict(self)
    cdef double complex own_course(self, Py_ssize_t pair)
    cdef double _slack_m(self, Leg leg, double within_s)
    @cython.locals(least_m2=double, miss_m2=double, start_m="double complex", first_m="double complex")
    cdef int _find_closest(self, Py_ssize_t pair, Py_ssize_t steps) except -1
    cdef inline double _odds(self, Leg leg, Py_ssize_t way)
    cdef double complex _direction(self, Py_ssize_t pair)
    cdef double complex _spread_of(self, Py_ssize_t pair)
    cdef double complex _variance_m2(self, Leg leg, Py_ssize_t pair, Py_ssize_t side)
    cdef double _chance_on(self, Py_ssize_t pair)
    @cython.locals(distance_m=double, velocity="double complex")
    cdef int _describe(self) except -1
    cdef int _describe_vessel(self, Leg leg) except -1
    cdef Py_ssize_t _shown(self, Py_ssize_t each) noexcept
    cdef int _put(self, double value) except -1

cdef int _sides_beyond(double complex south_west_m, double complex north_east_m, double reach_m) noexcept
cdef double _between(double least, double most, double spread) noexcept
cdef double _log_odds(double chance) noexcept
cdef double _cosine(double complex one, double complex other) noexcept
