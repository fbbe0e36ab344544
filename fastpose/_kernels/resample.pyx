"""Crops and scales in one step, by area averaging, reading only the pixels under the crop."""

from cpython.buffer cimport PyBUF_RECORDS_RO, PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport isnan
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

from .cpu cimport LANES, allocate_aligned, target, whole_vectors

cdef enum:
    LONGEST_SIDE = 1 << 20  # keeps the integer sums of a column, and all indices, in 32 bits

MAX_SIDE = LONGEST_SIDE


cdef int view_pixels(object array, Pixels* image) except -1:
    """Describe a uint8 array, which the caller keeps alive. Far cheaper than a memoryview."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_RECORDS_RO)
    try:
        if not (
            view.format[0] == b"B"
            and (view.ndim == 2 or view.ndim == 3 and view.shape[2] in (1, 3, 4))
            and 0 < view.shape[0] <= LONGEST_SIDE
            and 0 < view.shape[1] <= LONGEST_SIDE
        ):
            raise ValueError(
                f"an image must be uint8 with 1, 3 or 4 channels and 1 to {MAX_SIDE} pixels a side"
            )
        image.data = <const uint8_t*>view.buf
        image.height, image.width = view.shape[0], view.shape[1]
        image.row_stride, image.pixel_stride = view.strides[0], view.strides[1]
        image.channels = view.shape[2] if view.ndim == 3 else 1
        image.channel_stride = view.strides[2] if view.ndim == 3 else 0
    finally:
        PyBuffer_Release(&view)
    if image.channels > 1 and image.channel_stride == -1:
        # Grey is the same in either order, so a BGR view of RGB can take the vector path.
        image.data -= 2
        image.channel_stride = 1
        image.channels = 3
    return 0


cdef inline int pixel_at(double position, int size) noexcept nogil:
    """Written so that NaN, too, lands inside the image."""
    return <int>min(position, size - 1.0) if position > 0 else 0


cdef void plan_spans(double start, double stop, int size, Span* spans, int count) noexcept nogil:
    """Cut [start, stop) into spans. The outer pixels reach to infinity: that repeats the edges."""
    cdef double step = (stop - start) / count
    cdef double reach = max(step, 1.0)  # a span one pixel wide interpolates linearly
    cdef double weight = 1 / reach, low
    cdef int i, first, last
    start += (step - reach) / 2
    for i in range(count):
        low = start + i * step
        first, last = pixel_at(low, size), pixel_at(low + reach - 1e-7, size)
        if last > first:
            spans[i] = Span(
                first, last - first + 1, (first + 1 - low) * weight, weight,
                (low + reach - last) * weight,
            )
        else:
            spans[i] = Span(first, 1, 1, 0, 0)


cdef int resample(
    const Pixels* image, Region region, float* out, ptrdiff_t out_stride, int width, int height
) except -1 nogil:
    """Write the grey (0 to 255) of a region, which may overhang the image, as width x height."""
    cdef double margin = 1 + 1e-9 * (abs(region.left) + abs(region.right))
    cdef int left = pixel_at(region.left - margin, image.width)
    cdef int columns = pixel_at(region.right + margin, image.width) - left + 1
    if not (region.left <= region.right and region.top <= region.bottom and margin < 1e4):
        raise ValueError("a box must be finite, with x1 <= x2 and y1 <= y2")

    cdef ptrdiff_t stride = whole_vectors(columns)
    cdef void* memory
    cdef float* strip = <float*>allocate_aligned(
        2 * LANES * stride * sizeof(float) + (<size_t>width + height) * sizeof(Span), &memory
    )
    if memory == NULL:
        raise MemoryError()
    cdef float* scratch = strip + LANES * stride
    cdef Span* across = <Span*>(scratch + LANES * stride)
    cdef Span* down = across + width
    cdef int band, top, rows

    plan_spans(region.left, region.right, image.width, across, width)
    plan_spans(region.top, region.bottom, image.height, down, height)
    if height < LANES:
        memset(strip, 0, LANES * stride * sizeof(float))  # stale denormals would be slow
    for band in range(whole_vectors(height) // LANES):
        top = band * LANES
        rows = min(<int>LANES, height - top)
        blend_rows[target](image, down + top, rows, left, columns, strip, stride)
        blend_columns[target](
            strip, stride, left, across, width, rows, scratch, out + top * out_stride, out_stride
        )
    free(memory)
    return 0


cdef int resample_sparsely(
    const Pixels* image, Region region, float* out, ptrdiff_t out_stride, int width, int height
) except -1 nogil:
    """As `resample`, but under tall output pixels only three or so evenly spaced rows are read.

    Reading memory is the whole cost of a large face, and every column is still averaged.
    """
    cdef double step = (region.bottom - region.top) / height
    cdef int skip = pixel_at(step / 2.5, image.height)
    if skip < 2:
        return resample(image, region, out, out_stride, width, height)
    cdef Pixels rows = image[0]
    rows.data += skip // 2 * image.row_stride
    rows.row_stride *= skip
    rows.height = (image.height - 1 - skip // 2) // skip + 1
    region.top = (region.top - skip // 2 - 0.5) / skip + 0.5
    region.bottom = region.top + height * step / skip
    return resample(&rows, region, out, out_stride, width, height)


def crop(pixels, double left, double top, double right, double bottom, float[:, ::1] out):
    """Fill `out`, which is not empty, with the grey of a region of a uint8 image."""
    cdef Pixels image
    view_pixels(pixels, &image)
    with nogil:
        resample(
            &image, Region(left, top, right, bottom), &out[0, 0], out.shape[1], out.shape[1],
            out.shape[0],
        )


def check_boxes(boxes):
    """Raise unless each row of a contiguous (N, 4) float64 array is a usable box."""
    cdef Py_buffer view
    cdef Py_ssize_t i
    cdef Region box
    cdef double reach
    PyObject_GetBuffer(boxes, &view, PyBUF_SIMPLE)
    try:
        for i in range(view.len // <Py_ssize_t>sizeof(Region)):
            memcpy(&box, <char*>view.buf + i * sizeof(Region), sizeof(Region))
            reach = max(abs(box.left), abs(box.top), abs(box.right), abs(box.bottom))
            if not reach <= 1e9 or isnan(box.left + box.top + box.right + box.bottom):
                raise ValueError(
                    f"box {i}, {boxes[i].tolist()}, must be finite and within a billion pixels"
                )
            if box.right <= box.left or box.bottom <= box.top:
                raise ValueError(
                    f"box {i}, {boxes[i].tolist()}, is empty or inverted: boxes are "
                    "x1, y1, x2, y2. Is this one x, y, width, height?"
                )
            if reach < 1.5 and min(box.right - box.left, box.bottom - box.top) < 1:
                raise ValueError(
                    f"box {i}, {boxes[i].tolist()}, is less than a pixel: boxes are in pixels. "
                    "Is this one in fractions of the image's size?"
                )
    finally:
        PyBuffer_Release(&view)
