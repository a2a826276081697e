cimport cython

from onboard.scalar cimport tanh

@cython.final
cdef class Calibrator:
    cdef double[::1] features, _values
    cdef const double[::1] _weights
    cdef const Py_ssize_t[::1] _widths

    @cython.locals(first=Py_ssize_t, weight=Py_ssize_t, outputs=Py_ssize_t)
    cdef double chance(self)
