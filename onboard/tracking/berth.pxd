cimport cython

cdef double NOISE_M_S, STEADY_SHARE, STEADY_RUN_M, ADRIFT_M, LAP_S, SWINGING_CIRCLE_M, NEW_GROUND, REMEMBERED_S
cdef int STILL, CREEPING, DRIFTING, MAKING_WAY

@cython.final
cdef class Berth:
    cdef public double slow_since_s, since_s, time_s, spread_m2
    cdef public double complex centre, run_from, run_velocity
    cdef public (double complex, double complex, double) laps
    cdef public int way

    cdef void follow(
        self, double time_s, double complex place, double complex velocity, double complex made_good, double length_m,
    ) noexcept
