cimport cython

from onboard.scalar cimport metres_between, wrapped

cdef double inf
cdef double complex _UNKNOWN

@cython.final
cdef class FixTable:
    cdef readonly object fixes, time_s, track, position, velocity
    cdef const double[:] _time_s
    cdef const long long[:] _track
    cdef const double complex[:] _position, _velocity
    cdef Py_ssize_t _first, _stop

    @cython.locals(tracks="const long long[::1]", times_s="const double[::1]", rows="Py_ssize_t[::1]")
    cpdef rows_at(self, track, time_s)
    @cython.locals(
        offset_m="double complex[:, ::1]", velocity="double complex[:, ::1]", cut_ago_s="double[:, ::1]",
        next_row="Py_ssize_t[:, ::1]",
    )
    cpdef window(self, const Py_ssize_t[:] rows, const double[:] ago_s)
    @cython.locals(tracks="const long long[::1]", times_s="const double[::1]", positions="double complex[::1]")
    cpdef positions_at(self, track, time_s, double max_gap_s=*)
    @cython.locals(positions="double complex[::1]")
    cpdef between(self, const Py_ssize_t[:] before, const Py_ssize_t[:] after, const double[:] time_s)
    cdef Py_ssize_t _row_at(self, long long track, double time_s, Py_ssize_t first, Py_ssize_t stop) except -1
    @cython.locals(steady="unsigned char[::1]", before=Py_ssize_t, after=Py_ssize_t, share=double, _=double)
    cpdef is_steady(self, const Py_ssize_t[:] rows, const double[:] ago_s, double within)
    cdef double complex position_at(self, long long track, double time_s, double max_gap_s)
    cdef Py_ssize_t _first_row(self, Py_ssize_t row) except -1
    cdef (Py_ssize_t, Py_ssize_t, double, double) _bracket(self, Py_ssize_t first, Py_ssize_t row, double ago_s)
    cdef double complex _velocity_part_way(self, Py_ssize_t before, Py_ssize_t after, double share)
    cdef double _share(self, Py_ssize_t before, Py_ssize_t after, double time_s)
    cdef double complex _part_way(self, Py_ssize_t before, Py_ssize_t after, double share)
