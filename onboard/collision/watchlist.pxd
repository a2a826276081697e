cimport cython

from onboard.collision.encounters cimport Encounter, Rules
from onboard.collision.floor cimport line_verdict, may_matter
from onboard.collision.prospects cimport Prospect
from onboard.scalar cimport ceil, floor
from onboard.structs cimport Entry, Leg, Sighting

cdef double HOLD_DISTANCE, LINE_EVERY_S, FORECAST_EVERY_S, JUST_AFTER_S
cdef int AS_REPORTED, LINE_PAIRS, BY_FORECAST

@cython.final
cdef class Watchlist:
    cdef readonly Rules rules
    cdef object _legs, _entry_table, _sighting_table
    cdef bint _of_pairs
    cdef Encounter _encounter
    cdef Prospect _prospect
    cdef Entry[::1] _entries
    cdef Sighting[::1] _sightings
    cdef Py_ssize_t _listed, _sighted

    cpdef renumber(self, const Py_ssize_t[:] rows)
    cpdef consider(
        self, const Py_ssize_t[:] own, const Py_ssize_t[:] target, const double[:] start_s, const double[:] until_s,
        const double[:] foresight_m,
    )
    @cython.locals(number=double, time_s=double)
    cpdef sightings(self, double from_s, double until_s)
    cdef void _consider_lines(self, double until_s)
    cdef void _consider_forecasts(self, double until_s)
    cdef void _judge(self, Entry entry, double time_s)
    cdef int _list(self, Py_ssize_t own, Py_ssize_t target, double start_s, double until_s, int lines) except -1
    cdef void _sight(self, (int, int, double, double) verdict, bint by_line)

cdef double _doubt_m(Leg leg, double time_s) noexcept
cdef bint _brings_nothing(Leg leg, Py_ssize_t row, double time_s) noexcept
