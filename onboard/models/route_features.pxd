cimport cython

from onboard.scalar cimport clipped, exp, floor, isnan, log, log1p, sqrt, towards
from onboard.structs cimport Fix
from onboard.waters.recall cimport Recalled

cdef double POINT_INTERVAL_S, SAME_ROUTE, OLD_MIN
cdef Py_ssize_t FORK_HORIZON, OWN_PATHS, _AGREEMENT_COLUMNS
cdef const double[::1] AGO_S, _MINUTES, _CARRIED, _JOINED
cdef const Py_ssize_t[::1] CHORDS, TIMED_SHOWN, PACED_SHOWN, _COMPARED
cdef const float[:, ::1] TYPE_FLAGS

@cython.final
cdef class Columns:
    cdef object _array
    cdef float[::1] _flat
    cdef Py_ssize_t _width, _rows, _next

    cdef void begin(self, Py_ssize_t vessel, Py_ssize_t row, Py_ssize_t column) noexcept
    cdef int scalar(self, double value) except -1
    cdef int vector(self, double complex vector) except -1
    cdef int ship_type(self, Py_ssize_t code) except -1

@cython.final
cdef class _Encoder:
    cdef const float complex[:] _scales
    cdef const float[:] _lines
    cdef const Fix[:] _history
    cdef const Py_ssize_t[:] _rows
    cdef const double complex[:, ::1] _offset_m, _velocity
    cdef const double[:, ::1] _ago_s
    cdef const Py_ssize_t[:, ::1] _next_row
    cdef Recalled _recalled
    cdef double _utc_offset_s, _line
    cdef Columns _steps, _ship, _passages
    cdef float complex[:, :, ::1] _paths
    cdef double[::1] _votes, _backing
    cdef Py_ssize_t _vessel
    cdef double complex _scale, _scale_by_minute

    cpdef encode(self)
    cdef double complex _departure(self, double complex velocity) noexcept
    cdef double complex _chord(self, Py_ssize_t edge)
    cdef double complex _heading(self, Py_ssize_t row)
    cdef int _describe_steps(self) except -1
    cdef int _describe_ship(self) except -1
    cdef inline double complex _moved(self, double minutes)
    cdef int _describe_passage(self, Py_ssize_t number) except -1
    @cython.locals(leader=Py_ssize_t)
    cdef int _describe_agreement(self, Py_ssize_t count) except -1
    cdef inline double complex _apart(self, Py_ssize_t one, Py_ssize_t other)
