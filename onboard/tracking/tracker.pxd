cimport cython

from onboard.scalar cimport isnan, towards
from onboard.structs cimport Contact
from onboard.tracking.manoeuvre cimport ManoeuvreRule
from onboard.tracking.track cimport Track, is_position

cdef double inf, nan, KNOT_M_S, COARSE_SLACK_M, PRECISE_HOLD_S, OWN_INTERVAL_S, STAMP_SLACK_S, FROZEN_M
cdef double ECHO_M, ECHO_M_S, ECHO_AGAIN_S, OTHER_HULL_M, LEAVING_M_S, _NEVER_ROUNDED_DOWN
cdef double complex _UNKNOWN
cdef int OWN, OTHER_PLACE, _LONG_RANGE, _STAYING

cdef class Tracker:
    cdef public object settings, rejections, tracks_started, roster, own
    cdef ManoeuvreRule _rule
    cdef double _idle_m_s, _max_speed_m_s, _max_speed_kn, _idle_kn, _min_interval_s, _max_gap_s, _jump_slack_m
    cdef object _accepted, _contacts, _bytes, _fix_bytes
    cdef Contact[::1] _made
    cdef set _forecast_tracks

    cpdef bint add(self, report, double heard_s) except -1
    @cython.locals(track=Track, other=Track)
    cpdef bint add_own(self, fix, heard_s) except -1
    cdef double complex _velocity(self, double sog_kn, double cog_deg) except *
    @cython.locals(lat=double, lon=double, heading_deg=double)
    cdef Contact _as_heard(self, tuple report, double heard_s)
    @cython.locals(build=tuple)
    cdef bint _extend(self, Track track, double complex step_m, bint is_doubted, Contact contact) except -1
    @cython.locals(own_velocity="double complex", own_s=double)
    cdef bint _seems_aboard(self, Track track) except -1
    @cython.locals(coarse=bint, track=Track, best=Track)
    cdef bint _follow(self, mmsi, Contact contact) except -1
    @cython.locals(track=Track)
    cpdef forget_old(self, double now_s)
    cdef double _reach_m(self, Track track, double complex velocity, double elapsed_s) noexcept
