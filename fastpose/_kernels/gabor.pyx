"""The Gabor transform: the loops over the rows of a plane and over scales."""

from libc.stdlib cimport free
from libc.string cimport memcpy

from .cpu cimport allocate_aligned, target, whole_vectors

MAX_RADIUS = GABOR_MAX_RADIUS


cdef int view_bank(const float[::1] taps, int orientations, GaborBank* bank) except -1:
    """Describe a result of `features.gabor.gabor_taps`, which the caller keeps alive."""
    cdef Py_ssize_t pairs = orientations // 2 + 1
    cdef Py_ssize_t radius = taps.shape[0] // max(4 * pairs, 1) - 1
    if (
        orientations < 2 or orientations % 2 or not 1 <= radius <= GABOR_MAX_RADIUS
        or taps.shape[0] != pairs * (4 * radius + 5)
    ):
        raise ValueError("the Gabor taps do not fit the number of orientations")
    bank[0] = GaborBank(&taps[0], radius, orientations)
    return 0


cdef inline void size_scan(
    GaborScan* scan, const GaborBank* bank, int width, int height, int stride
) noexcept nogil:
    scan.bank = bank[0]
    scan.stride, scan.plane_height = stride, height
    scan.width = whole_vectors((width + stride - 1) // stride)
    scan.height = (height + stride - 1) // stride
    scan.padded_stride = scan.width * stride + 2 * whole_vectors(bank.radius)
    scan.filtered_stride = <ptrdiff_t>(bank.orientations + 2) * scan.width


cdef size_t scan_scratch_size(
    const GaborBank* bank, int width, int height, int stride
) noexcept nogil:
    """How many floats `start_scan` needs: a whole number of vectors."""
    cdef GaborScan scan
    size_scan(&scan, bank, width, height, stride)
    return scan.padded_stride * height + (2 * bank.radius + 3) * scan.filtered_stride


cdef void start_scan(
    GaborScan* scan, const GaborBank* bank, const float* plane, ptrdiff_t plane_stride,
    int width, int height, int stride, float* scratch,
) noexcept nogil:
    """Prepare to filter at every stride-th (1, 2 or 4) pixel from the first. Edges repeat."""
    size_scan(scan, bank, width, height, stride)
    scan.next_row = scan.rows_filtered = 0
    scan.padded = scratch + whole_vectors(bank.radius)
    scan.filtered = scratch + scan.padded_stride * height
    scan.responses = scan.filtered + (2 * bank.radius + 1) * scan.filtered_stride

    cdef int x, y, radius = bank.radius, end = scan.width * stride + bank.radius
    cdef float first, last
    cdef float* row
    for y in range(height):
        row = scan.padded + y * scan.padded_stride
        first, last = plane[y * plane_stride], plane[y * plane_stride + width - 1]
        memcpy(row, plane + y * plane_stride, width * sizeof(float))
        for x in range(-radius, 0):
            row[x] = first
        for x in range(width, end):
            row[x] = last


cdef const float* next_responses(GaborScan* scan) noexcept nogil:
    """The next output row: `scan.width` real parts for each orientation, then imaginary parts."""
    cdef const float* rows[2 * GABOR_MAX_RADIUS + 1]
    cdef int radius = scan.bank.radius, ring = 2 * radius + 1
    cdef int centre = scan.next_row * scan.stride, last = scan.plane_height - 1
    cdef int y, slot

    while scan.rows_filtered <= min(centre + radius, last):
        y = scan.rows_filtered
        gabor_filter_row[target](
            &scan.bank, scan.padded + y * scan.padded_stride, scan.stride, scan.width,
            scan.filtered + y % ring * scan.filtered_stride,
        )
        scan.rows_filtered += 1

    slot = max(centre - radius, 0) % ring
    for y in range(centre - radius, centre + radius + 1):
        rows[y - centre + radius] = scan.filtered + slot * scan.filtered_stride
        if 0 <= y < last:
            slot = slot + 1 if slot + 1 < ring else 0
    gabor_filter_columns[target](&scan.bank, rows, scan.width, scan.responses)
    scan.next_row += 1
    return scan.responses


def magnitudes(const float[:, ::1] plane, const float[::1] taps, int stride, float[:, :, ::1] out):
    """Fill `out` (orientations, rows, columns rounded up to whole vectors) for one scale."""
    cdef int height = plane.shape[0], width = plane.shape[1], y
    cdef GaborBank bank
    cdef GaborScan scan
    cdef void* memory
    view_bank(taps, out.shape[0], &bank)
    cdef float* scratch = <float*>allocate_aligned(
        scan_scratch_size(&bank, width, height, stride) * sizeof(float), &memory
    )
    if memory == NULL:
        raise MemoryError()
    with nogil:
        start_scan(&scan, &bank, &plane[0, 0], width, width, height, stride, scratch)
        for y in range(scan.height):
            gabor_magnitudes[target](
                next_responses(&scan), bank.orientations, scan.width, &out[0, y, 0],
                out.shape[1] * out.shape[2],
            )
    free(memory)
