"""Local binary patterns of an image, and of a batch of crops as planes to correlate."""

from libc.stddef cimport ptrdiff_t
from libc.stdint cimport uint8_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy

from .cpu cimport target, whole_vectors
from .resample cimport Pixels, Region, resample, view_pixels


cdef extern from "lbp.h" nogil:
    enum:
        BYTE_LANES

    void (*code_pixels[])(const uint8_t*, ptrdiff_t, ptrdiff_t, int, uint8_t*) noexcept
    float (*stretch_to_bytes[])(float*, int, float, uint8_t*) noexcept
    void (*spread_codes[])(const uint8_t*, int, int, float*) noexcept


cdef enum:
    STRIP_ROWS = 32
    LARGEST_BATCH = 64

MAX_BATCH = LARGEST_BATCH


cdef int code_image(
    const uint8_t* grey, ptrdiff_t width, ptrdiff_t height, int margin, uint8_t* codes
) except -1 nogil:
    """A strip, copied inside a border, is one long row: narrow images fill the vectors too."""
    cdef ptrdiff_t stride = width + 2, top = 0, rows, row
    cdef size_t size = (min(<ptrdiff_t>STRIP_ROWS, height) + 2) * stride + BYTE_LANES + 2
    cdef uint8_t* strip = <uint8_t*>calloc(2, size)
    if strip == NULL:
        raise MemoryError()
    cdef uint8_t* coded = strip + size
    cdef uint8_t* line
    cdef const uint8_t* source
    while top < height:
        rows = min(<ptrdiff_t>STRIP_ROWS, height - top)
        for row in range(rows + 2):
            source = grey + min(max(top + row - 1, 0), height - 1) * width
            line = strip + row * stride
            line[0], line[width + 1] = source[0], source[width - 1]
            memcpy(line + 1, source, width)
        code_pixels[target](strip + stride + 1, stride, rows * stride, margin, coded)
        for row in range(rows):
            memcpy(codes + (top + row) * width, coded + row * stride, width)
        top += rows
    free(strip)
    return 0


def fill_codes(grey, int margin, codes):
    """Write the codes of a contiguous grey uint8 image to another of its shape."""
    cdef Pixels image, out
    view_pixels(grey, &image)
    view_pixels(codes, &out)
    with nogil:
        code_image(image.data, image.width, image.height, margin, <uint8_t*>out.data)


def fill_planes(crops, float margin, float flat, float[:, :, :, ::1] planes):
    """Resize and code uint8 crops into `planes`, which is (crops or more, 1 or 8, height, width).

    The margin is in deviations of a crop's grey. Returns how many crops were done: it stops at one
    whose levels span less than `flat`.
    """
    cdef Pixels images[LARGEST_BATCH]
    cdef int count = len(crops), done = 0, number, levels
    cdef int channels = planes.shape[1], height = planes.shape[2], width = planes.shape[3]
    cdef int size = height * width
    cdef float deviation
    if count > min(<Py_ssize_t>LARGEST_BATCH, planes.shape[0]) or channels not in (1, 8):
        raise ValueError("the planes do not suit these crops")
    for number in range(count):
        view_pixels(crops[number], images + number)

    cdef float* grey = <float*>calloc(whole_vectors(size), sizeof(float) + 2)
    if grey == NULL:
        raise MemoryError()
    cdef uint8_t* stretched = <uint8_t*>(grey + whole_vectors(size))
    cdef uint8_t* codes = stretched + whole_vectors(size)
    try:
        with nogil:
            while done < count:
                resample(
                    images + done, Region(0, 0, images[done].width, images[done].height),
                    grey, width, width, height,
                )
                deviation = stretch_to_bytes[target](grey, size, flat, stretched)
                if deviation == 0:
                    break
                levels = <int>min(max(margin * deviation + 0.5, 1), 255) if margin > 0 else 0
                code_image(stretched, width, height, levels, codes)
                spread_codes[target](codes, size, channels, &planes[done, 0, 0, 0])
                done += 1
    finally:
        free(grey)
    return done
