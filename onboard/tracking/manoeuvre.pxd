cimport cython

from onboard.scalar cimport phase

ctypedef (double, double complex) Mark

cdef double JITTER_M
cdef int _STEADY, _DECELERATING, _ACCELERATING, _WEAK_PORT, _STRONG_PORT

@cython.final
cdef class ManoeuvreRule:
    cdef double _weak_rad_s, _strong_rad_s, _speed_change_m_s2

    cpdef int label(self, Mark first, Mark second, Mark third) noexcept
