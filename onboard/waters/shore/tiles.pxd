cimport cython

from onboard.scalar cimport clipped

cdef int SIDE_BITS, SIDE

@cython.final
cdef class Tiles:
    cdef object _coastline, _free, _slots, _earlier_slots
    cdef signed char[::1] _atlas
    cdef int[::1] _listed_keys, _listed_slots
    cdef int _look_ups_left

    cdef int level(self, int zoom, int row, int column) except -128
    cdef int _list(self, int entry, int key, int zoom, int row, int column) except -1

cdef int _cross(
    const short[:] north, const short[:] east, const int[:] following, const double[::1] parallels,
    const double[::1] meridians, unsigned char[:, ::1] flips,
) except -1
@cython.locals(count=Py_ssize_t)
cdef Py_ssize_t _below(const double[::1] rising, double value) except -1
