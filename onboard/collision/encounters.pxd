cimport cython

from onboard.collision.ways cimport Ways
from onboard.scalar cimport metres_between, sqrt
from onboard.structs cimport Leg

cdef double inf, TINY
cdef int OWN_MADE_GOOD, TARGET_MADE_GOOD, CREEPING, DRIFTING, MAKING_WAY
cdef long long SAME_VESSEL

@cython.final
cdef class Rules:
    cdef readonly object limits, at_rest
    cdef readonly double alarm_s, warning_s, warning_chance
    cdef double _pass_m, _obstacle_m, _narrow_pass_m, _narrow_obstacle_m

    cdef (double, double) distances_m(self, int own_way, int target_way, bint is_narrowed) noexcept

@cython.final
cdef class Encounter:
    cdef const Leg[::1] legs
    cdef Ways ways
    cdef Rules rules
    cdef Leg own, target
    cdef readonly Py_ssize_t own_row, target_row
    cdef readonly double time_s, clearance_m, full_m, speed_m_s, girth_m, gap_m, pass_s
    cdef readonly double complex own_velocity, velocity, offset_m, between_centres_m
    cdef double complex _between_fixes_m
    cdef double _radius_m, _run_m, _clear_m

    cpdef int place(self, Py_ssize_t own, Py_ssize_t target, double time_s, int lines) except -1
    @cython.locals(lines=int)
    cpdef int place_ahead(self, Py_ssize_t own, Py_ssize_t target, double time_s) except -1
    cdef void put_on(self, int lines) noexcept
    cdef bint is_judged_on(self, int lines) noexcept
    cpdef bint is_brisk(self) noexcept
    cpdef bint is_watched(self) noexcept
    cdef double nearest_on_line_m(self, double within_s) noexcept
    cdef double tcpa_s(self) noexcept
    cdef double inside_s(self, double clearance_m) noexcept
    cdef void _measure_passing(self) noexcept

cdef double complex _taken_up_m(Leg leg, double complex into_frame) noexcept
cpdef double closest_share(double complex start_m, double complex step_m) noexcept
@cython.locals(starts_m="const double complex[::1]", steps_m="const double complex[::1]", shares="double[::1]")
cpdef closest(start_m, step_m)
cdef double _time_of_closest(double complex start_m, double complex velocity) noexcept
