from .resample cimport Pixels


cdef struct Lens:
    # A pinhole camera, in pixels from the image's corner. Without a camera, fx is 0.
    double fx, fy, cx, cy


cdef struct Window:
    # The point p of a crop, from -1 to 1 each way, lies at (x, y) + half_side * axes * p.
    double x, y, half_side, roll
    double axes[4]


cdef Window make_window(
    double x, double y, double half_side, double roll, const Lens* lens
) noexcept nogil

cdef Window window_round(const double* nodes, double roll, const Lens* lens) noexcept nogil

cdef void tight_box(const double* nodes, double* box) noexcept nogil

cdef int cut_window(const Pixels* image, const Window* window, float* crop) except -1 nogil

cdef void ray_rotation(double a, double b, double* rotation) noexcept nogil


cdef inline double window_margin() noexcept nogil:
    """A window's side, in sizes of the tight box. A box's size is the mean of its sides."""
    return 1.3
