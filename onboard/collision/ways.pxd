cimport cython

from onboard.scalar cimport dot, metres_between, towards
from onboard.structs cimport Forecast

cdef Py_ssize_t HOLDING_ON, BEST_GUESS, FIRST_BRANCH, WAYS, SOUTH_WEST, NORTH_EAST
cdef double inf, SIGMAS_PER_HALF_AXIS, POSITION_ERROR_M, ERROR_PER_METRE_RUN
cdef const double[::1] KNOTS_S

@cython.final
cdef class Ways:
    cdef readonly object forecasts
    cdef object _departures
    cdef const Forecast[::1] _forecasts
    cdef float complex[:, :, :] _departure_m
    cdef float[:, :] _stray_m
    cdef Py_ssize_t _count

    cdef double stray_m(self, Py_ssize_t row, double age_s)
    @cython.locals(knot=Py_ssize_t, before_m="double complex", after_m="double complex")
    cdef double complex departure_m(self, Py_ssize_t row, Py_ssize_t way, double place)
    cdef (double complex, double complex) box_m(self, Py_ssize_t row, double age_s)
    cdef double branch_odds(self, Py_ssize_t row, Py_ssize_t way)
    cdef int support(self, Py_ssize_t row)
    cdef double complex variance_m2(
        self, Py_ssize_t row, Py_ssize_t way, double age_s, double speed_m_s, double complex direction,
    )
    @cython.locals(
        offset_m="double complex", departure_m="double complex", stray_m=double, south_m=double, north_m=double,
        west_m=double, east_m=double,
    )
    cdef int _lay_out(self, Py_ssize_t row) except -1

@cython.locals(knot=Py_ssize_t)
cpdef Py_ssize_t knot_after(double age_s) noexcept
cpdef double place_among_knots(double age_s) noexcept
