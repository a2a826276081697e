cimport cython

from onboard.models.route_features cimport Columns
from onboard.scalar cimport clipped, dot, log, log1p, metres_between, sqrt
from onboard.structs cimport Fix
from onboard.waters.shore.shore cimport Shore

cdef double SPEED_FLOOR_M_S, FARTHEST_CLEARANCE_M, LONGEST_RAY_M, UNCHARTED_M, NEIGHBOURHOOD_M, SHORTEST_RAY_M
cdef double _LOG_OF_SHORTEST, _FARTHEST_S
cdef const double complex[::1] _RAYS

@cython.locals(features="float[:, ::1]")
cpdef shore(Shore chart, const double complex[:] position, const double complex[:] velocity)
@cython.locals(scale="const float complex[:, :]", line="const float[:, :]", taken=Py_ssize_t)
cdef _neighbours(const Fix[:] fixes, const unsigned char[:, :] found, const Fix[:] others, frame)
