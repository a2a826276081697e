cimport cython

@cython.locals(
    crowded="unsigned char[::1]", earlier="Py_ssize_t[::1]", begun=Py_ssize_t, present=Py_ssize_t, stay=Py_ssize_t,
    latest=dict,
)
cpdef are_crowded(
    const long long[:] basin, const double[:] time_s, const unsigned char[:] most, const long long[:] stay_in,
    const double[:] from_s, const double[:] until_s,
)
