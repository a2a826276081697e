cimport cython

cdef int DEGREE_DECIMALS
cdef double _LARGEST
cdef const double[::1] _HORIZONS_S

@cython.final
cdef class _Numbers:
    cdef object _text
    cdef unsigned char[::1] _codes
    cdef Py_ssize_t _start

    cdef inline int put_first(self, unsigned char code) except -1
    @cython.locals(size=double, steps=cython.ulonglong, digit=int)
    cdef int put_number_first(self, double value, int decimals) except -1
    cdef take(self)

@cython.locals(
    path="const double complex[:, :]", major_m="const float[:, :]", minor_m="const float[:, :]",
    bearing_deg="const float[:, :]", numbers=_Numbers,
)
cpdef _encode(forecasts, utc_offset_s, names)
