cimport cython

from onboard.collision.encounters cimport Encounter, closest_share
from onboard.collision.ways cimport place_among_knots
from onboard.waters.shore.shore cimport Vicinity

cdef double LEAST_ODDS, SOUNDING_M, UNCHARTED_M
cdef int AS_REPORTED, FIRST_BRANCH, WAYS

@cython.locals(paths_m="double complex[:, :, ::1]")
cdef _paths_m(Encounter encounter, Py_ssize_t own_row, const Py_ssize_t[:] rows, double now_s, const double[:] ahead_s)
@cython.locals(
    closest_m="double[:, ::1]", closest_s="double[:, ::1]", fastest_m_s=double, nearest_m=double, apart_m=double,
)
cdef _closest(
    const double complex[:, :, ::1] paths_m, const double[:] ahead_s, const double complex[:] velocities,
    const double[:] ample_m,
)
@cython.locals(range_m=double)
cdef double _run_to_shore_m(Vicinity vicinity, double complex direction, double reach_m)
