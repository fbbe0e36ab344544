"""Turns the detector's proposals into heads: the pose model checks each, and each comes once."""

from libc.math cimport exp
from libc.stdlib cimport free

from .pose cimport PoseModel, Record, as_lens, new_records, new_workspace
from .pose_network cimport Workspace
from .resample cimport Pixels, view_pixels
from .window cimport Lens, make_window, window_margin

cdef double SAME_FACE = 0.5  # of the smaller box, shared with the other
cdef double LEAST_ROLL = 0.35  # radians; under it a plain crop is as good, and quicker


cdef inline double shared_part(const double* a, const double* b) noexcept nogil:
    cdef double width = min(a[2], b[2]) - max(a[0], b[0])
    cdef double height = min(a[3], b[3]) - max(a[1], b[1])
    if width <= 0 or height <= 0:
        return 0
    return width * height / min((a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1]))


cdef bint is_known(
    const double* box, const double[:, ::1] known, const Record* heads, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(known.shape[0]):
        if shared_part(box, &known[i, 0]) > SAME_FACE:
            return True
    for i in range(count):
        if shared_part(box, heads[i].box) > SAME_FACE:
            return True
    return False


def verify(
    PoseModel model not None, pixels, intrinsics, const double[:, ::1] proposals not None,
    const double[:, ::1] known not None, double pose_weight, double least_logit, double least_size,
):
    """Records of the proposals, best first, that are faces and not in the `known` boxes.

    A proposal is a logit, x, y, size and roll. Its logit and the pose model's, times
    `pose_weight`, add up to the head's.
    """
    if proposals.shape[1] != 5 or known.shape[1] != 4:
        raise ValueError("proposals must have five columns, and known boxes four")
    cdef double[:, ::1] records = new_records(proposals.shape[0] + 1)
    cdef Record* heads = <Record*>&records[0, 0]
    cdef Lens lens = as_lens(intrinsics)
    cdef Pixels image
    cdef Py_ssize_t i, count = 0
    cdef double x, y, half, roll, logit
    cdef double box[4]
    cdef void* memory
    view_pixels(pixels, &image)
    cdef Workspace* work = new_workspace(&memory)
    try:
        with nogil:
            for i in range(proposals.shape[0]):
                x, y, half = proposals[i, 1], proposals[i, 2], proposals[i, 3] / 2
                roll = proposals[i, 4] if abs(proposals[i, 4]) > LEAST_ROLL else 0
                box[:] = [x - half, y - half, x + half, y + half]
                if is_known(box, known, heads, count):
                    continue
                model.fit(
                    &image, make_window(x, y, window_margin() * half, roll, &lens), &lens, True,
                    work, heads + count, NULL,
                )
                logit = proposals[i, 0] + pose_weight * heads[count].confidence
                box = heads[count].box
                if (
                    logit >= least_logit and box[2] - box[0] + box[3] - box[1] >= 2 * least_size
                    and not is_known(box, known, heads, count)
                ):
                    heads[count].confidence = 1 / (1 + exp(-logit))
                    count += 1
    finally:
        free(memory)
    return records.base[:count]
