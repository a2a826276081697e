cimport cython

cdef double nan
cdef int _LAT, _LON, _SPEED, _COURSE, _HEADING, _TURN, _MMSI, _STATUS, _SECOND
cdef const long long[:, :, ::1] _LAYOUTS
cdef const long long[:, ::1] _FIRST_UNAVAILABLE
cdef const double[:, ::1] _STEPS_PER_UNIT

@cython.locals(kind=int)
cpdef decode_position(bytes payload)
cdef double _measure(bytes payload, int kind, int field)
@cython.locals(start=int, width=int, least=cython.longlong, bits=cython.longlong, code=int)
cdef long long _field(bytes payload, int kind, int field)
