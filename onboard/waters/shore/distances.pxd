cimport cython

cdef Py_ssize_t SIDE, MARGIN, REACH
cdef const signed char[::1] _LEVEL

@cython.locals(
    across="short[:, ::1]", levels="signed char[:, ::1]", squared="short[::1]", least="short[::1]", beside=short,
    side=Py_ssize_t, reach=Py_ssize_t, margin=Py_ssize_t,
)
cpdef distances(const unsigned char[:, ::1] land)
@cython.locals(across="short[:, ::1]", side=Py_ssize_t, reach=short, differs="unsigned char")
cdef short[:, ::1] _cells_across(const unsigned char[:, ::1] land)
