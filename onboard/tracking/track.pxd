cimport cython

from onboard.scalar cimport isnan, metres_between
from onboard.tracking.berth cimport Berth
from onboard.tracking.manoeuvre cimport Mark

cdef double inf, LEG_S, BERTHED_AFTER_S, SHORTEST_CHORD_S, SLIP_M, SLIP_FADES_S, JUMP_M, BEYOND_JUMP_M, STAMP_SLACK_S
cdef double CLEAR_CHORD_M, JITTER_M, LEAVING_M_S, MAKING_WAY_M_S
cdef double complex _UNKNOWN
cdef int MAKING_WAY

@cython.final
cdef class Track:
    cdef public long long number, mmsi
    cdef public int twin
    cdef public bint coarse
    cdef public double began_s, time_s, lat, lon, slack_m, moved_s, kept_s, apart_s, frozen_s
    cdef public double complex place, velocity, made_good, slip_m
    cdef public (Mark, Mark, Mark) marks
    cdef public Berth berth
    cdef public object began_at, fixes, contact

    cpdef double complex step_to(self, double lat, double lon) noexcept
    cdef double complex chord_velocity(self, double time_s, double complex step_m) noexcept
    @cython.locals(earlier=Mark, miss_m="double complex", run_m=double, missed_m=double)
    cdef double complex _contradicting_velocity(
        self, double time_s, double complex step_m, double complex reported,
    ) noexcept
    cdef double complex _drift_velocity(self, double since_s) noexcept
    cdef int advance(
        self, double time_s, double complex position, double complex step_m, double complex velocity, bint reported,
        double length_m,
    ) except -1
    cdef bint is_berthed(self) noexcept
    cpdef forget_before(self, time_s)

cpdef bint is_position(double lat, double lon) noexcept
