"""From a window on an image to a head: looks, looks again where that helps, and blends."""

from libc.math cimport M_PI, NAN, cos, exp, log, pow, sin, sqrt
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from .cpu cimport allocate_aligned
from .pose_network cimport FACE_LOGIT, HIDDEN, LOG_ERROR, POSITIONS, SIDE
from .resample cimport view_pixels
from .rotation cimport make_rotation, matrix_to_angles, multiply, twist_of
from .window cimport (
    cut_window, make_window, ray_rotation, tight_box, window_margin, window_round,
)

import numpy as np

cdef enum:
    MAX_RECROPS = 2
    FEATURES = 9 + HIDDEN + 1  # what an adapted model's correction reads: matrix, hidden, one

FEATURE_COUNT = FEATURES

# How far a face may lie from where training mostly put it before it is cropped again.
cdef double MAX_SHIFT = 0.16, MAX_LOG_ZOOM = 0.2, MAX_TWIST = 28 * M_PI / 180
cdef double HOPELESS_LOGIT = -5  # such a window's nodes lead nowhere
cdef double LEAST_COS_YAW = 0.15


cdef Lens as_lens(object intrinsics) except *:
    fx, fy, cx, cy = (0, 0, 0, 0) if intrinsics is None else intrinsics
    return Lens(fx, fy, cx + 0.5, cy + 0.5)


cdef Workspace* new_workspace(void** to_free) except NULL:
    cdef Workspace* work = <Workspace*>allocate_aligned(sizeof(Workspace), to_free)
    if to_free[0] == NULL:
        raise MemoryError()
    return work


cdef double[:, ::1] new_records(Py_ssize_t count):
    return np.empty((count, sizeof(Record) // sizeof(double)))


cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return min(value, high) if value > low else low


cdef void blend(Look* found, const Look* other) noexcept nogil:
    """Average in another look's rotation, by the certainty of each."""
    cdef double weight = 1 / (found.error * found.error)
    cdef double part = 1 / (other.error * other.error * max(other.misfit, 1.0))
    cdef int i
    part /= weight + part
    for i in range(9):
        found.matrix[i] += part * (other.matrix[i] - found.matrix[i])
    found.error += part * (other.error - found.error)


cdef Window window_after(const Look* found, const Lens* lens) noexcept nogil:
    """Where to look next. A slight twist costs the model less than the blur of a warp would."""
    cdef double twist = twist_of(found.matrix)
    return window_round(found.nodes, twist if abs(twist) > MAX_TWIST / 2 else 0, lens)


cdef class PoseModel:
    def __cinit__(self, file, taps):
        self.network = PoseNetwork(file, taps)
        self.shape = file.array("shape", np.float64, (NODES, 3))
        order = file.array("mirror_order", np.int64, (NODES,))
        if sorted(order) != list(range(NODES)):
            raise file.damaged("'mirror_order' is not an order of the nodes")
        self.mirror_order = order.view(np.longlong)
        self.correction = (
            file.array("correction", np.float64, (9, FEATURES))
            if "correction" in file.arrays else None
        )
        if self.correction is not None:
            self.needs_camera = file.array("needs_camera", np.bool_, ()).item()
        calibration = file.array("calibration", np.float64, (5,))
        for name in "shape", "calibration", "correction":
            if abs(file.arrays.get(name, calibration)).max() > 1e6:
                raise file.damaged(f"{name!r} is out of range")
        (
            self.logit_gain, self.logit_offset, self.error_power, self.error_gain,
            self.doubtful_error,
        ) = calibration
        if not (self.error_gain > 0 and abs(self.error_power) < 10):
            raise file.damaged("'calibration' is out of range")

    cdef int look(
        self, const Pixels* image, const Window* window, bint mirrored, Workspace* work, Look* out
    ) except -1 nogil:
        cdef int i, x
        cdef float* row
        cut_window(image, window, work.crop)
        for i in range(SIDE if mirrored else 0):
            row = &work.crop[i * SIDE]
            for x in range(SIDE // 2):
                row[x], row[SIDE - 1 - x] = row[SIDE - 1 - x], row[x]
        self.network.run(work)

        cdef const float* estimate = work.estimate
        cdef const float* position
        cdef double seen[2 * NODES]
        cdef double sign = -1 if mirrored else 1
        for i in range(9):
            out.matrix[i] = estimate[i] * (sign if (i < 3) != (i % 3 == 0) else 1)
        make_rotation(out.matrix)
        for i in range(NODES):
            position = estimate + POSITIONS + 2 * (self.mirror_order[i] if mirrored else i)
            seen[2 * i] = clamp(sign * position[0], -2, 2)
            seen[2 * i + 1] = clamp(position[1], -2, 2)
        out.logit = 4 * estimate[FACE_LOGIT]
        out.error = exp(clamp(estimate[LOG_ERROR], -2, 4.5))

        cdef double box[4]
        tight_box(seen, box)
        cdef double size = (box[2] - box[0] + box[3] - box[1]) / 2 + 1e-6
        out.misfit = max(
            max(abs(box[0] + box[2]), abs(box[1] + box[3])) / (2 * size * MAX_SHIFT),
            abs(log(size * window_margin() / 2)) / MAX_LOG_ZOOM,
            abs(twist_of(out.matrix)) / MAX_TWIST,
        )

        # The scale at which the mean shape, whose centroid is its origin, best fits the nodes.
        cdef double along = 0, squares = 1e-9, projected
        for i in range(NODES):
            for x in range(2):
                projected = (
                    out.matrix[3 * x] * self.shape[i, 0] + out.matrix[3 * x + 1] * self.shape[i, 1]
                    + out.matrix[3 * x + 2] * self.shape[i, 2]
                )
                along += projected * seen[2 * i + x]
                squares += projected * projected
        out.millimetre = window.half_side * max(along / squares, 1e-4)

        cdef double cosine = cos(window.roll), sine = sin(window.roll)
        cdef double[9] roll = [cosine, -sine, 0, sine, cosine, 0, 0, 0, 1]
        cdef const double* m = &window.axes[0]
        multiply(roll, out.matrix, out.matrix)
        for i in range(0, 2 * NODES, 2):
            out.nodes[i] = window.x - 0.5 + window.half_side * (m[0] * seen[i] + m[1] * seen[i + 1])
            out.nodes[i + 1] = (
                window.y - 0.5 + window.half_side * (m[2] * seen[i] + m[3] * seen[i + 1])
            )
        return 0

    cdef int fit(
        self, const Pixels* image, Window window, const Lens* lens, bint thorough, Workspace* work,
        Record* head, double* features,
    ) except -1 nogil:
        """Fill a record, with its confidence still a logit, and `features` unless it is NULL."""
        cdef Look found, other
        cdef double own_features[FEATURES]
        cdef int i
        self.look(image, &window, False, work, &found)
        for _ in range(MAX_RECROPS):
            if found.misfit <= 1 or found.logit < HOPELESS_LOGIT:
                break
            other = found
            window = window_after(&found, lens)
            self.look(image, &window, False, work, &found)
            blend(&found, &other)

        if features == NULL and self.correction is not None:
            features = own_features
        for i in range(HIDDEN if features != NULL else 0):
            features[9 + i] = work.hidden[i] / 127.0

        if thorough and found.error > self.doubtful_error and found.logit >= HOPELESS_LOGIT:
            window = window_after(&found, lens)
            self.look(image, &window, True, work, &other)
            blend(&found, &other)
            found.logit = (found.logit + other.logit) / 2

        self.finish(&found, features, lens, head)
        return 0

    cdef void finish(
        self, const Look* found, double* features, const Lens* lens, Record* head
    ) noexcept nogil:
        cdef double* rotation = head.rotation
        cdef double ray[9]
        cdef double x = 0.5, y = 0.5, across, down, depth
        cdef int i, j
        memcpy(rotation, found.matrix, sizeof(found.matrix))
        make_rotation(rotation)
        memcpy(head.nodes, found.nodes, sizeof(found.nodes))
        tight_box(head.nodes, head.box)
        for i in range(4):
            head.box[i] += 0.5

        head.twist = twist_of(rotation)
        head.sight[:] = [0, 0]
        head.position[:] = [NAN, NAN, NAN]
        if lens.fx:
            for i in range(NODES):
                x += found.nodes[2 * i] / NODES
                y += found.nodes[2 * i + 1] / NODES
            across, down = (x - lens.cx) / lens.fx, (y - lens.cy) / lens.fy
            depth = lens.fx / found.millimetre
            head.position[:] = [depth * across, depth * down, depth]
            # A correction learnt without a camera already leads to its labels' frame.
            if self.correction is None or self.needs_camera:
                ray_rotation(across, down, ray)
                multiply(ray, rotation, rotation)
                head.sight[:] = [across, down]

        if features != NULL:
            memcpy(features, rotation, sizeof(ray))
            features[FEATURES - 1] = 1
            if self.correction is not None:
                for j in range(FEATURES):
                    for i in range(9):
                        rotation[i] += self.correction[i, j] * features[j]
                make_rotation(rotation)

        matrix_to_angles(rotation, head.angles)
        # Towards profile, a small turn moves pitch and roll by more and more.
        cdef double cos_yaw = max(sqrt(max(1 - rotation[2] * rotation[2], 0.0)), LEAST_COS_YAW)
        head.uncertainty = min(
            self.error_gain * pow(found.error, self.error_power) * (1 + 2 / cos_yaw) / 3, 90.0
        )
        head.confidence = self.logit_gain * found.logit + self.logit_offset

    def estimate(
        self, list images, list lenses, const double[:, ::1] boxes,
        const Py_ssize_t[::1] image_index=None, double[:, ::1] features=None,
    ):
        """Records of the faces in `boxes`, which they keep. Without boxes, each image is a crop.

        `image_index` gives each face's image and lens; without it, all are in the first.
        """
        cdef Py_ssize_t i, owner, image_count = len(images), last = len(images) - 1
        cdef Py_ssize_t count = image_count if boxes is None else boxes.shape[0]
        if (
            image_count == 0 or len(lenses) != image_count
            or boxes is not None and boxes.shape[1] != 4
            or image_index is not None and image_index.shape[0] != count
            or features is not None and (features.shape[0], features.shape[1]) != (count, FEATURES)
        ):
            raise ValueError("the images, lenses, boxes and features do not match")
        cdef double[:, ::1] records = new_records(count)
        cdef void* memory = NULL
        cdef Pixels* views = <Pixels*>malloc(image_count * (sizeof(Pixels) + sizeof(Lens)))
        if views == NULL:
            raise MemoryError()
        cdef Lens* lens_of = <Lens*>(views + image_count)
        cdef Workspace* work
        cdef Record* head
        cdef const double* box
        cdef Pixels* image
        cdef Lens* lens
        cdef Window window
        try:
            for i in range(image_count):
                view_pixels(images[i], views + i)
                lens_of[i] = as_lens(lenses[i])
            work = new_workspace(&memory)
            with nogil:
                for i in range(count):
                    owner = 0 if image_index is None else min(max(image_index[i], 0), last)
                    image, lens = views + owner, lens_of + owner
                    head = <Record*>&records[i, 0]
                    if boxes is None:
                        window = make_window(
                            image.width / 2.0, image.height / 2.0,
                            (image.width + image.height) / 4.0, 0, lens,
                        )
                    else:
                        box = &boxes[i, 0]
                        window = make_window(
                            (box[0] + box[2]) / 2, (box[1] + box[3]) / 2,
                            window_margin() * (box[2] - box[0] + box[3] - box[1]) / 4, 0, lens,
                        )
                    self.fit(
                        image, window, lens, True, work, head,
                        NULL if features is None else &features[i, 0],
                    )
                    head.confidence = 1 / (1 + exp(-head.confidence))
                    if boxes is not None:
                        memcpy(head.box, box, sizeof(head.box))
        finally:
            free(memory)
            free(views)
        return records.base

    def follow(self, pixels, intrinsics, const double[:, ::1] previous):
        """Records of the faces that were at `previous` records a moment ago, cropped upright."""
        if previous.shape[1] * sizeof(double) != sizeof(Record):
            raise ValueError("these are not records of heads")
        cdef double[:, ::1] records = new_records(previous.shape[0])
        cdef Lens lens = as_lens(intrinsics)
        cdef Pixels image
        cdef const Record* before
        cdef Record* head
        cdef Window window
        cdef void* memory
        cdef Py_ssize_t i
        view_pixels(pixels, &image)
        cdef Workspace* work = new_workspace(&memory)
        try:
            with nogil:
                for i in range(previous.shape[0]):
                    before, head = <const Record*>&previous[i, 0], <Record*>&records[i, 0]
                    window = window_round(before.nodes, before.twist, &lens)
                    self.fit(&image, window, &lens, False, work, head, NULL)
                    head.confidence = 1 / (1 + exp(-head.confidence))
        finally:
            free(memory)
        return records.base
