cdef extern from "<math.h>":
    """
    /* So that abs() of a complex number is a plain square root, which is several times as fast. */
    #undef HAVE_HYPOT
    """
    cpdef double atan2(double y, double x) noexcept
    cpdef double ceil(double x) noexcept
    cpdef double cos(double x) noexcept
    cpdef double erfc(double x) noexcept
    cpdef double exp(double x) noexcept
    cpdef double floor(double x) noexcept
    cpdef double log(double x) noexcept
    cpdef double log1p(double x) noexcept
    cpdef double sin(double x) noexcept
    cpdef double sqrt(double x) noexcept
    cpdef double tanh(double x) noexcept

cdef double METRES_PER_DEGREE, _RADIANS_PER_DEGREE

cpdef bint isnan(double value) noexcept
cpdef double clipped(double value, double least, double most) noexcept
cpdef double degrees(double angle_rad) noexcept
cpdef double radians(double angle_deg) noexcept
cpdef double wrapped(double angle_deg) noexcept
cpdef double phase(double complex vector) noexcept
cpdef double complex towards(double bearing_deg) noexcept
cpdef double dot(double complex one, double complex other) noexcept
cpdef double complex metres_between(double complex start, double complex end) noexcept
