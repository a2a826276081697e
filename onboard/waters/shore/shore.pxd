cimport cython

from onboard.scalar cimport clipped, cos, log, radians, sin
from onboard.waters.shore.tiles cimport Tiles

cdef double pi, EARTH_RADIUS_M, HIGHEST_LATITUDE, LEVELS_PER_CELL
cdef int ZOOMS_PER_CHART, _LAST_ON_FINEST
cdef const double[::1] _RANGES_M

@cython.final
@cython.no_gc
cdef class Vicinity:
    cdef Tiles _tiles
    cdef int _zoom
    cdef float _row, _column  # places on the chart are in single precision, as the bundled model was fitted with
    cdef double _cell_m, _swelling

    cdef void _centre_on(self, double complex position)
    cpdef double clearance_m(self, double complex offset_m, int chart)
    @cython.locals(first=Py_ssize_t, last=Py_ssize_t)
    cpdef double ray_m(self, double complex direction)
    cdef inline double _clear_to_m(self, Py_ssize_t sounding, int level, int chart)
    @cython.locals(north=float, east=float, row=int, column=int)
    cdef inline int _level(self, double complex cells, int chart) except -128

cdef class Shore:
    cdef readonly Tiles tiles

    cpdef Vicinity around(self, double complex position)
