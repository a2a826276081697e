cimport cython

from onboard.scalar cimport isnan, metres_between
from onboard.tracking.table cimport FixTable

cdef double TRUTH_GAP_S
cdef const double[::1] _HORIZONS_S

@cython.locals(
    track="const long long[:]", time_s="const double[:]", position="const double complex[:]",
    is_open="unsigned char[:, :]", checks="Py_ssize_t[:, ::1]", actual_m="float complex[::1]", count=Py_ssize_t,
    finished=Py_ssize_t, waits=bint,
)
cdef Py_ssize_t _check(waiting, FixTable table, double now_s, learn) except -1
