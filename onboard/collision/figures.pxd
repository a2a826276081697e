cimport cython

from onboard.collision.encounters cimport Encounter, Rules
from onboard.collision.floor cimport is_collision_course, is_expected_to_turn, line_verdict
from onboard.collision.foreseen cimport Foreseen
from onboard.scalar cimport degrees, isnan, phase, towards
from onboard.structs cimport Figures, Leg

cdef double nan, TINY, ABAFT_THE_BEAM_DEG, NEARLY_RECIPROCAL_DEG, SLIGHTEST_CROSSING
cdef int AS_REPORTED, LINE_PAIRS, MAKING_WAY

@cython.locals(records=Figures[::1], is_weighed="const unsigned char[::1]")
cpdef figures_of(
    legs, Rules rules, const Py_ssize_t[:] own, const Py_ssize_t[:] target, const double[:] time_s, is_minor=*,
)
@cython.locals(raises=int, holds=int, hull_m=double, miss_m="double complex", ahead_s=double, silent_s=double)
cdef Figures _filled(Figures figures, Encounter lines, Foreseen foreseen)
@cython.locals(raises=int, holds=int, miss_m=double, highest=int, nearest_m=double)
cdef (int, int, double, double) _put_on_worst(Encounter encounter)
cdef (double, double) _where_m(
    Encounter lines, double complex miss_m, double ahead_s, double complex velocity, double complex course,
) noexcept
cdef double _silent_s(Leg leg, double time_s) noexcept
cdef _meeting(Encounter lines)
cdef double _apart_deg(double complex one, double complex other) noexcept
