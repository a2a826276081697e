cimport cython

from onboard.collision.encounters cimport Encounter, Rules
from onboard.collision.ways cimport place_among_knots

cdef double CLOSING_M, HOLD_DISTANCE, COMPANY_M_S, HOLD_CLOSING, COLLISION_SHARE, HOLD_COLLISION_SHARE
cdef int AS_REPORTED, BEST_GUESS, LINE_PAIRS, ALARM, WARNING, STILL, PASSAGES_FOR_TRUST

cpdef bint may_matter(Encounter encounter, double within_s) noexcept
@cython.locals(raises=int, holds=int)
cpdef (int, int, double, double) line_verdict(Encounter encounter)
cpdef bint is_collision_course(Encounter encounter) noexcept
cpdef bint is_expected_to_turn(Encounter encounter, Py_ssize_t row)
cpdef converging(legs, Rules rules, const Py_ssize_t[:] own, const Py_ssize_t[:] target, double time_s, double within_s)
cdef bint _holds_alarm(Encounter encounter, double within_s) noexcept
cdef bint _holds_warning(Encounter encounter, double within_s) noexcept
