"""The window that the pose model sees: where it lies in an image, and its pixels."""

from libc.math cimport cos, sin, sqrt
from libc.stdlib cimport free

from .cpu cimport allocate_aligned, target, whole_vectors
from .pose_network cimport NODES, SIDE
from .resample cimport Region, resample_sparsely, warp_plane
from .rotation cimport quaternion_to_matrix


cdef Window make_window(
    double x, double y, double half_side, double roll, const Lens* lens
) noexcept nogil:
    """A window that undoes a roll, and the stretch that a lens gives a face away from its axis."""
    cdef double a = 0, b = 0, aspect = 1, secant, part = 0
    if lens.fx:
        a, b, aspect = (x - lens.cx) / lens.fx, (y - lens.cy) / lens.fy, lens.fy / lens.fx
        secant = sqrt(1 + a * a + b * b)
        # Under 2% the stretch is not worth a warp; past double it would only grow the crop.
        if secant > 1.02:
            part = (min(secant, 2.0) - 1) / (a * a + b * b)
    cdef double xx = 1 + part * a * a, xy = part * a * b, yy = 1 + part * b * b
    cdef double cosine = cos(roll), sine = sin(roll)
    cdef Window window
    window.x, window.y, window.half_side, window.roll = x, y, half_side, roll
    window.axes[:] = [
        xx * cosine + xy * sine, xy * cosine - xx * sine,
        aspect * (xy * cosine + yy * sine), aspect * (yy * cosine - xy * sine),
    ]
    return window


cdef void tight_box(const double* nodes, double* box) noexcept nogil:
    """The box from brows to chin: round every node but the first, the forehead."""
    cdef int node, axis
    for axis in range(2):
        box[axis] = box[axis + 2] = nodes[2 + axis]
        for node in range(2, NODES):
            box[axis] = min(box[axis], nodes[2 * node + axis])
            box[axis + 2] = max(box[axis + 2], nodes[2 * node + axis])


cdef Window window_round(const double* nodes, double roll, const Lens* lens) noexcept nogil:
    """The window, at a given roll, that fits a graph. Nodes count from the first pixel's centre."""
    cdef double seen[2 * NODES]
    cdef double box[4]
    cdef int node
    tight_box(nodes, box)
    cdef Window window = make_window((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, 0, roll, lens)
    cdef const double* m = &window.axes[0]
    cdef double x, y, inverse = 1 / (m[0] * m[3] - m[1] * m[2])
    for node in range(NODES):
        x, y = nodes[2 * node] + 0.5 - window.x, nodes[2 * node + 1] + 0.5 - window.y
        seen[2 * node] = (m[3] * x - m[1] * y) * inverse
        seen[2 * node + 1] = (m[0] * y - m[2] * x) * inverse
    tight_box(seen, box)
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    window.x += m[0] * x + m[1] * y
    window.y += m[2] * x + m[3] * y
    window.half_side = window_margin() * (box[2] - box[0] + box[3] - box[1]) / 4
    return window


cdef inline int cut_square(
    const Pixels* image, const Window* window, float* out, int side
) except -1 nogil:
    cdef double reach = window.half_side * side / SIDE
    cdef Region region = Region(
        window.x - reach, window.y - reach, window.x + reach, window.y + reach
    )
    return resample_sparsely(image, region, out, side, side, side)


cdef int cut_window(const Pixels* image, const Window* window, float* crop) except -1 nogil:
    cdef const double* m = &window.axes[0]
    if m[0] == 1 and m[1] == 0 and m[2] == 0 and m[3] == 1:
        return cut_square(image, window, crop, SIDE)

    # Average first and warp after, so that a large face is not aliased.
    cdef double extent = max(abs(m[0]) + abs(m[1]), abs(m[2]) + abs(m[3]))
    if not (extent < 8 and abs(m[0]) + abs(m[1]) < 8):
        raise ValueError("a face's window is not finite")
    cdef int side = whole_vectors(<int>(extent * (SIDE - 1)) + 4)
    cdef float[4] matrix = [m[0], m[1], m[2], m[3]]
    cdef void* memory
    cdef float* plane = <float*>allocate_aligned(side * side * sizeof(float), &memory)
    if memory == NULL:
        raise MemoryError()
    try:
        cut_square(image, window, plane, side)
        warp_plane[target](plane, side, matrix, crop, SIDE)
    finally:
        free(memory)
    return 0


cdef void ray_rotation(double a, double b, double* rotation) noexcept nogil:
    """The least rotation that takes the optical axis to the ray (a, b, 1)."""
    cdef double w = 1 + sqrt(1 + a * a + b * b)
    cdef double length = sqrt(a * a + b * b + w * w)
    cdef double[4] quaternion = [-b / length, a / length, 0, w / length]
    quaternion_to_matrix(quaternion, rotation)
