from .pose_network cimport NODES, PoseNetwork, Workspace
from .resample cimport Pixels
from .window cimport Lens, Window


cdef struct Record:
    # One row of `Heads`; estimation/heads.py names the same columns.
    double angles[3]
    double rotation[9]
    double box[4]
    double nodes[2 * NODES]
    double confidence, uncertainty
    double position[3]
    double twist  # in the image, whatever frame the rotation is in
    double sight[2]  # x / z and y / z of the line of sight, in the rotation's frame


cdef struct Look:
    # What the model says of one window, in the image's frame.
    double matrix[9]
    double nodes[2 * NODES]
    double logit, error, millimetre
    double misfit  # above 1, the face lies too badly in the window to trust the rest


cdef class PoseModel:
    cdef PoseNetwork network
    cdef const double[:, ::1] shape
    cdef const long long[::1] mirror_order
    cdef const double[:, ::1] correction
    cdef readonly bint needs_camera
    cdef double logit_gain, logit_offset, error_power, error_gain, doubtful_error

    cdef int look(
        self, const Pixels* image, const Window* window, bint mirrored, Workspace* work, Look* out
    ) except -1 nogil

    cdef int fit(
        self, const Pixels* image, Window window, const Lens* lens, bint thorough, Workspace* work,
        Record* head, double* features,
    ) except -1 nogil

    cdef void finish(
        self, const Look* found, double* features, const Lens* lens, Record* head
    ) noexcept nogil


cdef Lens as_lens(object intrinsics) except *
cdef Workspace* new_workspace(void** to_free) except NULL
cdef double[:, ::1] new_records(Py_ssize_t count)
